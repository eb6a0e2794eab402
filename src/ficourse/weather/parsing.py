"""Read a GeoSphere reply or a table of daily values into unbroken days, or say what is wrong with it."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, time, timedelta
from typing import Any

import pandas as pd
from dateutil import parser

from ..errors import CourseError
from ..files import BYTE_ORDER_MARK, parse_number, parse_table, plain


@dataclass(frozen=True)
class Quantity:
    # Wide enough for any inhabited place; narrow enough to catch codes such as 999 and lost decimal marks.
    low: int
    high: int
    unit: str
    # A pattern for the ways in which people write that unit.
    spellings: str

    def is_unit(self, text: str) -> bool:
        return bool(re.fullmatch(rf"(in )?\W*({self.spellings})( ?(/|per) ?(d|day))?\W*", plain(text)))


TEMPERATURE = Quantity(-60, 60, "°C", r"(o|deg\.?|degrees?|grad)? ?c(elsius)?")
COLUMNS = {
    "tlmax": TEMPERATURE,
    "tlmin": TEMPERATURE,
    "p_mittel": Quantity(500, 1100, "hPa", "hpa|mb|mbar|millibars?"),
    "rf_mittel": Quantity(0, 100, "%", "% ?(rh)?|pct|per ?cent|prozent"),
    "so_h": Quantity(0, 24, "hours", "h|hrs?|hours?|std|stunden"),
    "rr": Quantity(-1, 900, "mm", "mm|millimet(er|re)s?|(l|kg)/m2"),
}
MIN_DAYS, MAX_DAYS = 90, 40_000
# The likeliest first: beside a date, `time` is the time of day.
DATE_TITLES = ("date", "datum", "timestamp", "time", "day")
# The first two numbers of a date whose year comes last, wherever in the cell it stands.
DAY_AND_MONTH = re.compile(r"(?<![\d./:-])(\d\d?)[./ -] ?(\d\d?)[./ -] ?\d+(?![\d:])")
SUMMARY = re.compile(r"(?i)total|sum|mean|average|mittel|gesamt")
GAPS = ("", "na", "n/a", "nan", "null", "none", "-", "#n/a")


@dataclass
class Observations:
    weather: pd.DataFrame
    station: str
    from_geosphere: bool


@dataclass
class _Columns:
    """A file's contents, before any date or number has been read."""

    dates: list[str]
    values: dict[str, list[Any]]
    stations: set[str]
    has_archive_layout: bool


def parse(text: str) -> Observations:
    text = text.removeprefix(BYTE_ORDER_MARK)
    is_json = re.match(r"\s*(\{|\[\s*[\[{])", text)
    file = _from_json(text) if is_json else _from_csv(text)
    if len(file.stations) > 1:
        raise CourseError(f"it holds several stations ({_some(sorted(file.stations))}); export just one")
    if missing := [column for column in COLUMNS if column not in file.values]:
        raise CourseError(f"it has no column {', '.join(missing)}; it needs all of {', '.join(COLUMNS)}")
    if len(file.dates) > MAX_DAYS:
        raise CourseError(f"it has more than {MAX_DAYS} rows; export daily values for fewer years")
    days = _days(file.dates)
    columns = {}
    for name in COLUMNS:
        columns[name] = [_value(name, day, str(raw)) for day, raw in zip(days, file.values[name], strict=True)]
    weather = pd.DataFrame(columns, pd.DatetimeIndex(days, name="date"), dtype=float).sort_index()
    _require_unbroken(weather)
    _require_usable(weather)
    station = "".join(file.stations).removesuffix(".0")
    if not station.isdecimal():
        return Observations(weather, "", from_geosphere=False)
    return Observations(weather, station, from_geosphere=file.has_archive_layout)


def _from_json(text: str) -> _Columns:
    try:
        reply = json.loads(text)
        stations = {str(feature["properties"].get("station", "")) for feature in reply["features"]}
        parameters = reply["features"][0]["properties"]["parameters"]
        values = {name.lower(): list(parameter["data"]) for name, parameter in parameters.items()}
        dates = [str(stamp) for stamp in reply["timestamps"]]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise CourseError(
            f"it is not a whole GeoSphere reply ({type(error).__name__}: {error}); get it again, or give a CSV file"
        ) from None
    if uneven := [name for name in COLUMNS if len(values.get(name, dates)) != len(dates)]:
        raise CourseError(f"{uneven[0]} does not have one value for each day; get it again")
    return _Columns(dates, values, stations, has_archive_layout=True)


def _from_csv(text: str) -> _Columns:
    table = parse_table(text, _find_header)
    if table is None:
        raise CourseError(
            f"no row names the columns date, {', '.join(COLUMNS)}; give your columns these names, "
            "with commas, semicolons or tabs between them, or give a GeoSphere CSV or JSON file"
        )
    header = table.rows[table.header]
    titles = [_title(title) for title in header]
    date_title = next((title for title in DATE_TITLES if title in titles), None)
    if date_title is None:
        raise CourseError("it has no column date; give that name to the column that holds the days")
    present = [name for name in COLUMNS if name in titles]
    for name in present:
        if titles.count(name) > 1:
            raise CourseError(f"it has two columns called {name}; remove one")
        if bracket := re.search(r"[(\[](.+)[)\]]", header[titles.index(name)]):
            _require_unit(name, bracket[1])
    days = []
    for number, row in enumerate(table.rows[table.header + 1 :], table.header + 2):
        cells = dict.fromkeys(titles, "")
        cells.update(zip(titles, (cell.strip().strip('"') for cell in row), strict=False))
        if _holds_a_day(cells[date_title], [cells[name] for name in present]):
            if "".join(row[len(titles) :]).strip():
                raise CourseError(
                    f"row {number} has more values than the header; save it with semicolons between values"
                )
            days.append(cells)
        elif not days and any(COLUMNS[name].is_unit(cells[name]) for name in present):
            # The units have a row of their own.
            for name in present:
                _require_unit(name, cells[name])
    return _Columns(
        dates=[cells[date_title] for cells in days],
        values={name: [cells[name] for cells in days] for name in present},
        stations={cells["station"] for cells in days if cells.get("station")},
        has_archive_layout=date_title == "time",
    )


def _find_header(rows: list[list[str]]) -> int | None:
    for number, row in enumerate(rows):
        known = {title for title in map(_title, row) if title in COLUMNS or title in DATE_TITLES}
        if len(known) >= 2 and not known.isdisjoint(COLUMNS):
            return number
    return None


def _title(text: str) -> str:
    """A column's name, without a comment sign before it or a unit in brackets after it."""
    name = re.split(r"[(\[]", text.lstrip("# "))[0]
    return plain(name).replace(" ", "_")


def _require_unit(column: str, stated: str) -> None:
    """Inches of rain and mmHg lie within the ranges, so only the stated unit can show them."""
    if stated.strip(" -[]()") and not COLUMNS[column].is_unit(stated):
        raise CourseError(
            f"the unit of {column} is given as {stated[:40]!r}, not as {COLUMNS[column].unit}; "
            "convert the column to that unit, and correct its heading"
        )


def _holds_a_day(day: str, values: list[str]) -> bool:
    """Empty rows, a repeated header, totals and remarks do not. A day that is passed over shows as a gap."""
    return bool(re.search(r"\d", day) and re.search(r"\d", "".join(values)) and not SUMMARY.match(day))


def _days(texts: list[str]) -> list[date]:
    """Any 90 days in a row include a 13th, which tells day-first from month-first."""
    pairs = [match for text in texts if (match := DAY_AND_MONTH.search(text))]
    day_first = not any(int(match[2]) > 12 for match in pairs)
    days = []
    for text in texts:
        try:
            days.append(_day(text, day_first))
        except (ValueError, OverflowError):
            raise CourseError(f"{text[:40]!r} is not a date that can be read; write dates as 2024-01-31") from None
    return days


def _day(text: str, day_first: bool) -> date:
    if re.fullmatch(r"\d{5}([.,]0*)?", text):
        return date(1899, 12, 30) + timedelta(int(text[:5]))  # a spreadsheet's day number
    if len(re.findall(r"\d+|[^\W\d]{3,}", text)) < 3 and not re.fullmatch(r"\d{8}", text):
        raise ValueError("a part is missing, and dateutil would take it from today")
    pair = DAY_AND_MONTH.search(text)
    moment = parser.parse(text, dayfirst=bool(pair) and day_first)
    if pair and int(pair[2 if day_first else 1]) != moment.month:
        raise ValueError("dateutil swapped day and month to make it fit")
    # The archive's days start at midnight UTC, in whatever zone that is written.
    if moment.tzinfo and moment.astimezone(UTC).time() == time.min:
        return moment.astimezone(UTC).date()
    return moment.date()


def _value(column: str, day: date, text: str) -> float | None:
    if text.lower() in GAPS:
        return None
    quantity, number = COLUMNS[column], text
    if (split := re.fullmatch(r"(.*\d)(\D+)", text)) and quantity.is_unit(split[2]):
        number = split[1]
    if column == "p_mittel" and re.fullmatch(r"1[.,]\d{3}", number):
        number = re.sub(r"\D", "", number)  # only a thousands mark makes a pressure of this
    value = parse_number(number)
    if value is None or not quantity.low <= value <= quantity.high:
        raise CourseError(
            f"{column} on {day} is {text[:40]!r}, not a number from {quantity.low} to {quantity.high} {quantity.unit}; "
            "correct it, or convert the column to that unit. If it marks a missing value, choose days with no gap"
        )
    return value


def _require_unbroken(weather: pd.DataFrame) -> None:
    days = weather.index
    if days.has_duplicates:
        raise CourseError(f"{_some(days[days.duplicated()].date)} occurs twice; export one row per day")
    for column in COLUMNS:
        if weather[column].isna().any():
            raise CourseError(
                f"{column} has no value on {_some(days[weather[column].isna()].date)}; choose days with no gap"
            )
    before_gaps = days[:-1][(days[1:] - days[:-1]).days > 1]
    if len(before_gaps):
        gaps = _some(day + timedelta(1) for day in before_gaps.date)
        raise CourseError(
            f"its days run from {days[0]:%Y-%m-%d} to {days[-1]:%Y-%m-%d}, with a gap at {gaps}; "
            "choose days with no gap"
        )
    if len(days) < MIN_DAYS:
        raise CourseError(f"it has {len(days)} days; the lesson needs at least {MIN_DAYS} in a row")


def _require_usable(weather: pd.DataFrame) -> None:
    if weather["tlmin"].mean() > weather["tlmax"].mean():
        raise CourseError("its minimum, tlmin, is above its maximum, tlmax; swap the two columns' names")
    if weather["rf_mittel"].max() <= 1:
        raise CourseError("its humidity, rf_mittel, is never above 1; multiply it by 100 to get %")
    # These days are among the features both as today and as the day before.
    features = weather.assign(rr=weather["rr"].clip(lower=0)).iloc[1:-2]
    for column in COLUMNS:
        if features[column].nunique() == 1:
            raise CourseError(f"{column} never changes, so it cannot be standardised; choose another station or period")


def _some(items: Iterable[Any]) -> str:
    listed = [str(item)[:40] for item in items]
    more = f" and {len(listed) - 4} more" if len(listed) > 4 else ""
    return ", ".join(listed[:4]) + more
