"""Times with their zones, and the late policy."""

import functools
import math
import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from dateutil import parser
from nbgrader.plugins import LateSubmissionPlugin
from traitlets import Float

from .errors import CourseError

# Work that is later than this is more likely another class's.
A_TERM = timedelta(days=150)
MONTH_LANGUAGES = ("en", "de", "de_AT", "fr", "es", "it", "pt", "nl", "sv", "da", "nb", "pl", "cs", "tr", "ru")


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


def to_utc(moment: datetime, zone_name: str = "") -> datetime:
    """As nbgrader stores times: in UTC, and without a zone. A `moment` that has none is in `zone_name`."""
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=zone(zone_name or "UTC"))
    return moment.astimezone(UTC).replace(tzinfo=None)


def on_the_clock(moment: datetime, zone_name: str) -> datetime:
    """The reverse of `to_utc`."""
    return moment.replace(tzinfo=UTC).astimezone(zone(zone_name or "UTC"))


def parse_utc(moment: datetime | str | None, zone_name: str = "") -> datetime | None:
    """Stands in for nbgrader's own, which reads -0500 as 500 seconds and PST as UTC."""
    if isinstance(moment, str):
        return to_utc(parse_time(moment, zone_name), zone_name)
    return moment and to_utc(moment)


def parse_time(moment: str, zone_name: str = "") -> datetime:
    """With the zone that the text gives, if any. Of abbreviations, those of the zone `zone_name` are known."""
    # dateutil gives UTC+1 the sign that it has in POSIX, which is the opposite of what people mean.
    text = re.sub(r" *(?:UTC|GMT) *(?=[+-]\d)", " ", moment.strip())
    match = re.fullmatch(r"(.*\d(?: *[AaPp][Mm])?) +(?![AaPp][Mm]$)([A-Za-z][\w/+-]*)", text)
    text, name = match.groups() if match else (text, "")
    try:
        if not re.match(r"\d{4}|.*\b[A-Za-z]{3,}\b.*\d{4}", text) or re.search(r"\d[A-Z]{3,}$", text):
            raise ValueError("day and month could be either way round, or a zone is stuck to the time")
        parsed = parser.parse(text)
    except (ValueError, OverflowError):
        raise CourseError(f"{moment.strip()[:60]!r} is not a clear time; write it as 2027-03-01 23:59 +0100.") from None
    if parsed.tzinfo or not name:
        return parsed
    local = parsed.replace(tzinfo=zone(zone_name or "UTC"))
    return local if local.tzname() == name else parsed.replace(tzinfo=zone("UTC" if name == "Z" else name))


def parse_written_time(text: str) -> str:
    """A platform's "Monday, 1 March 2027, 11:59 PM" or "Montag, 1. März 2027, 23:59" in ISO form, or "" if unclear."""
    clock = re.search(r"(\d{1,2}:\d\d(?::\d\d)?)\s*([AaPp]\.?\s?[Mm]\b)?", text)
    if clock is None:
        return ""
    date = text[: clock.start()] + text[clock.end() :]
    if iso := re.match(r"\d{4}-\d\d-\d\d", date):
        date = iso[0]
    else:
        # A day's name comes before the month's, and its short form can be a month's too.
        months = [month for word in re.findall(r"[^\W\d]+", date.casefold()) if (month := _month(word))]
        numbers = sorted(re.findall(r"\d+", date), key=len)
        if not months or len(numbers) != 2 or len(numbers[1]) != 4:
            return ""
        date = f"{numbers[1]}-{months[-1]:02}-{int(numbers[0]):02}"
    half_of_day = re.sub(r"[.\s]", "", clock[2] or "")
    try:
        return datetime.combine(datetime.fromisoformat(date), parser.parse(clock[1] + half_of_day).time()).isoformat()
    except ValueError:
        return ""


@functools.cache
def _month(word: str) -> int | None:
    from babel.dates import get_month_names

    for language in MONTH_LANGUAGES:
        for width in ("wide", "abbreviated"):
            for number, name in get_month_names(width, locale=language).items():
                if word == name.casefold().rstrip("."):
                    return number
    return None
