"""Times with their zones, and the late policy."""

import math
import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from dateutil import parser
from nbgrader.plugins import LateSubmissionPlugin
from traitlets import Float

from .errors import CourseError


class LatePolicy(LateSubmissionPlugin):
    percent_per_day = Float(0, min=0, help="Percent of the score lost for each day, or part of one, late").tag(
        config=True
    )

    def late_submission_penalty(self, student_id: str, score: float, total_seconds_late: float) -> float | None:
        if self.penalty_method == "zero":
            return score
        return score * self.percent_per_day / 100 * math.ceil(total_seconds_late / 86400)


def zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise CourseError(
            f"The time zone {name!r} is unknown or ambiguous; give an offset such as -0800, "
            "or a name such as America/Los_Angeles."
        ) from None


def parse_utc(moment: datetime | str | None) -> datetime | None:
    """Stands in for nbgrader's own, which reads -0500 as 500 seconds and PST as UTC. No zone means UTC."""
    parsed = _parse(moment.strip()) if isinstance(moment, str) else moment
    return parsed.astimezone(UTC).replace(tzinfo=None) if parsed and parsed.tzinfo else parsed


def _parse(moment: str) -> datetime:
    # dateutil gives UTC+1 the sign that it has in POSIX, which is the opposite of what people mean.
    text = re.sub(r" *(?:UTC|GMT) *(?=[+-]\d)", " ", moment)
    match = re.fullmatch(r"(.*\d(?: *[AaPp][Mm])?) +(?![AaPp][Mm]$)([A-Za-z][\w/+-]*)", text)
    text, name = match.groups() if match else (text, "")
    try:
        if not re.match(r"\d{4}|.*\b[A-Za-z]{3,}\b.*\d{4}", text) or re.search(r"\d[A-Z]{3,}$", text):
            raise ValueError("day and month could be either way round, or a zone is stuck to the time")
        parsed = parser.parse(text)
    except (ValueError, OverflowError):
        raise CourseError(f"{moment[:60]!r} is not a clear time; write it as 2027-03-01 23:59 +0100.") from None
    return parsed.replace(tzinfo=zone(name)) if name and name != "Z" and not parsed.tzinfo else parsed
