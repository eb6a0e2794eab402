"""Times with their zones, and the late policy."""

import functools
import itertools
import math
import re
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from dateutil import parser
from nbgrader.plugins import LateSubmissionPlugin
from traitlets import Float

from .errors import CourseError

# Work that is later than this is more likely another class's.
A_TERM = timedelta(days=150)
LANGUAGES = ("en", "de", "de_AT", "fr", "es", "it", "pt", "nl", "sv", "da", "nb", "pl", "cs", "tr", "ru")
# As 23:59, 23.59 or 11:59 p.m., and never a part of 1.03.2027.
CLOCK = re.compile(r"(?<![\d.])(?P<digits>\d\d?(:\d\d(:\d\d)?|\.\d\d(?![\d.])))\s*(?P<half>[AaPp]\.?\s?[Mm]\b)?")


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
    return to_utc(moment) if moment else None


def parse_time(moment: str, zone_name: str = "") -> datetime:
    """With the zone that the text gives, if any. Of abbreviations, those of the zone `zone_name` are known."""
    # dateutil gives UTC+1 the sign that it has in POSIX, which is the opposite of what people mean.
    text = re.sub(r" *(?:UTC|GMT) *(?=[+-]\d)", " ", moment.strip())
    match = re.fullmatch(r"(.*\d(?: *[AaPp][Mm])?) +(?![AaPp][Mm]$)([A-Za-z][\w/+-]*)", text)
    text, name = match.groups() if match else (text, "")

    def offset_of(abbreviation: str | None, offset: int | None) -> int | None:
        """dateutil would drop an abbreviation that it does not know, such as the PST in the output of `date`."""
        nonlocal name
        name = name or abbreviation or ""
        return offset

    try:
        if not re.match(r"\d{4}|.*\b[A-Za-z]{3,}\b.*\d{4}", text):
            raise ValueError("day and month could be either way round")
        parsed = parser.parse(text, default=datetime(2000, 1, 1), tzinfos=offset_of)
        parsed.utcoffset()  # raises for an offset of a day or more
        if parsed != parser.parse(text, default=datetime(2004, 3, 3), tzinfos=offset_of):
            raise ValueError("a part of the date is missing")
    except (ValueError, OverflowError):
        raise CourseError(f"{moment.strip()[:60]!r} is not a clear time; write it as 2027-03-01 23:59 +0100.") from None
    if parsed.tzinfo or not name:
        return parsed
    local = parsed.replace(tzinfo=zone(zone_name or "UTC"))
    if local.tzname() == name:
        return local
    return parsed.replace(tzinfo=zone("UTC" if name == "Z" else name))


def parse_written_time(text: str) -> str:
    """A platform's "Monday, 1 March 2027, 11:59 PM" or "Montag, 1. März 2027, 23:59" in ISO form, or "" if unclear."""
    clock = CLOCK.search(text)
    if clock is None:
        return ""
    half_of_day = re.sub(r"[.\s]", "", clock["half"] or "")
    try:
        day = _written_date(text[: clock.start()] + text[clock.end() :])
        time = parser.parse(clock["digits"].replace(".", ":") + half_of_day).time()
    except ValueError:
        return ""
    return datetime.combine(day, time).isoformat()


def _written_date(text: str) -> date:
    if iso := re.match(r"\d{4}-\d\d-\d\d", text):
        return date.fromisoformat(iso[0])
    month_names, day_names = _calendar_names()
    words = _words(text)
    # Listopada is November in Polish and October in Croatian, so the day's name must be a known one too.
    if any(len(word) > 3 and word not in month_names and word not in day_names for word in words):
        raise ValueError("it is in another language")
    months = [month_names[word] for word in words if word in month_names]
    day, year = sorted(re.findall(r"\d+", text), key=len)
    if not months or len(day) > 2 or len(year) != 4:
        raise ValueError("it is no whole date")
    # A day's name comes before the month's, and its short form can be a month's too.
    return date(int(year), months[-1], int(day))


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d]+", text.casefold())


@functools.cache
def _calendar_names() -> tuple[dict[str, int], set[str]]:
    """The months' numbers by their names, and the words for the days of the week."""
    from babel import Locale

    months: dict[str, int] = {}
    days: set[str] = set()
    for locale in map(Locale.parse, LANGUAGES):
        # Slavic months have one form in a date and another alone, and servers write either.
        for form, width in itertools.product(("format", "stand-alone"), ("wide", "abbreviated")):
            for number, name in locale.months[form][width].items():
                months.setdefault(name.casefold().rstrip("."), number)
            days.update(_words(" ".join(locale.days[form][width].values())))
    return months, days
