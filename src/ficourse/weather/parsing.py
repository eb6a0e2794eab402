"""Read a GeoSphere reply or a table of daily values into unbroken days, or say what is wrong with it."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, timedelta
from typing import Any

import pandas as pd
from dateutil import parser

from ..errors import CourseError
from ..files import parse_number, parse_table, plain

# Wide enough for any inhabited place; narrow enough to catch codes such as -999 and lost decimal marks.
RANGES = {
    "tlmax": (-60, 60),
    "tlmin": (-60, 60),
    "p_mittel": (500, 1100),
    "rf_mittel": (0, 100),
    "so_h": (0, 24),
    "rr": (-1, 1000),
}
COLUMNS = list(RANGES)
UNITS = {"tlmax": "°C", "tlmin": "°C", "p_mittel": "hPa", "rf_mittel": "%", "so_h": "hours", "rr": "mm"}
MIN_DAYS, MAX_DAYS = 90, 40_000
DATE_TITLES = ("time", "date", "datum", "timestamp", "day")
DAY_AND_MONTH = re.compile(r"(\d\d?)[./-] ?(\d\d?)[./-]")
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
    is_json = text.lstrip("\ufeff \t\r\n").startswith(("{", "["))
    file = _from_json(text) if is_json else _from_csv(text)
    if len(file.stations) > 1:
        raise CourseError(f"it holds several stations ({_some(sorted(file.stations))}); export just one")
    if missing := [column for column in COLUMNS if column not in file.values]:
        raise CourseError(f"it has no column {', '.join(missing)}; it needs all of {', '.join(COLUMNS)}")
    if len(file.dates) > MAX_DAYS:
        raise CourseError(f"it has more than {MAX_DAYS} rows; export daily values for fewer years")
    days = _days(file.dates)
    columns = {name: [_value(name, *pair) for pair in zip(days, file.values[name], strict=True)] for name in COLUMNS}
    weather = pd.DataFrame(columns, pd.DatetimeIndex(days, name="date"), dtype=float).sort_index()
    _require_unbroken(weather)
    _require_usable(weather)
    station = "".join(file.stations).removesuffix(".0")
    if not station.isdecimal():
        return Observations(weather, "", from_geosphere=False)
    return Observations(weather, station, from_geosphere=file.has_archive_layout)


def _from_json(text: str) -> _Columns:
    try:
        reply = json.loads(text.lstrip("\ufeff"))
        stations = {str(feature["properties"].get("station", "")) for feature in reply["features"]}
        parameters = reply["features"][0]["properties"]["parameters"]
        values = {name.lower(): list(parameter["data"]) for name, parameter in parameters.items()}
        dates = [str(stamp) for stamp in reply["timestamps"]]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise CourseError(
            f"it is not a whole GeoSphere reply ({type(error).__name__}: {error}); get it again"
        ) from None
    if uneven := [name for name in COLUMNS if len(values.get(name, dates)) != len(dates)]:
        raise CourseError(f"{uneven[0]} does not have one value for each day; get it again")
    return _Columns(dates, values, stations, has_archive_layout=True)


def _from_csv(text: str) -> _Columns:
    known = {plain(name) for name in (*COLUMNS, *DATE_TITLES)}

    def find_header(rows: list[list[str]]) -> int | None:
        return next((number for number, row in enumerate(rows) if len(known & set(map(_title, row))) >= 2), None)

    table = parse_table(text, find_header)
    titles = [_title(title) for title in table.rows[table.header]] if table else []
    date_titles = [title for title in DATE_TITLES if title in titles]
    if table is None or not date_titles:
        raise CourseError(
            f"no row names the columns date, {', '.join(COLUMNS)}; "
            "give your columns these names, or give a GeoSphere CSV or JSON file"
        )
    if twice := [name for name in COLUMNS if titles.count(plain(name)) > 1]:
        raise CourseError(f"it has two columns called {twice[0]}; remove one")
    rows = []
    for number, row in enumerate(table.rows[table.header + 1 :], table.header + 2):
        if any(cell.strip() for cell in row[len(titles) :]):
            raise CourseError(f"row {number} has more values than the header; save it with semicolons between values")
        cells = dict(zip(titles, (cell.strip().strip('"') for cell in row), strict=False))
        day = cells.get(date_titles[0], "")
        has_values = any(parse_number(cells.get(plain(name), "")) is not None for name in COLUMNS)
        # Empty rows, a repeated header, totals and a remark below the table hold no day.
        if day[:1].isdigit() or (has_values and not SUMMARY.match(day)):
            rows.append(cells)
    values = {name: [row.get(plain(name), "") for row in rows] for name in COLUMNS if plain(name) in titles}
    dates = [row.get(date_titles[0], "") for row in rows]
    stations = {row.get("station", "") for row in rows}
    return _Columns(dates, values, stations, has_archive_layout="time" in titles and "station" in titles)


def _title(text: str) -> str:
    """A column's name, without a unit in brackets after it."""
    return plain(re.split(r"[(\[]", text)[0])


def _days(texts: list[str]) -> list[date]:
    """Any 90 days in a row include a 13th, which tells day-first from month-first."""
    pairs = [match for text in texts if (match := DAY_AND_MONTH.match(text))]
    day_first = not any(int(match[2]) > 12 for match in pairs)
    days = []
    for text in texts:
        try:
            days.append(_day(text, day_first))
        except (ValueError, OverflowError):
            raise CourseError(f"{text[:40]!r} is not a date like the others; write dates as 2024-01-31") from None
    return days


def _day(text: str, day_first: bool) -> date:
    if re.fullmatch(r"\d{5}([.,]0*)?", text):
        return date(1899, 12, 30) + timedelta(int(text[:5]))  # a spreadsheet's day number
    if len(re.findall(r"\d+|[^\W\d]{3,}", text)) < 3 and not re.fullmatch(r"\d{8}", text):
        raise ValueError("a part is missing, and dateutil would take it from today")
    pair = DAY_AND_MONTH.match(text)
    moment = parser.parse(text, dayfirst=bool(pair) and day_first)
    if pair and int(pair[2 if day_first else 1]) != moment.month:
        raise ValueError("dateutil swapped day and month to make it fit")
    if moment.utcoffset():
        # The archive's days start at midnight UTC, in whatever zone that is written.
        moment = moment.astimezone(UTC) + timedelta(hours=12)
    return moment.date()


def _value(column: str, day: date, raw: Any) -> float | None:
    if str(raw).lower() in GAPS:
        return None
    value, (low, high) = parse_number(str(raw)), RANGES[column]
    if column == "p_mittel" and re.fullmatch(r"1[.,]\d{3}", str(raw)):
        value = parse_number(re.sub(r"\D", "", str(raw)))  # only a thousands mark makes a pressure of this
    if value is None or not low <= value <= high:
        raise CourseError(
            f"{column} on {day} is {str(raw)[:40]!r}, not a number from {low} to {high} {UNITS[column]}; "
            "correct it, or convert the column to that unit"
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
    if len(jumps := days[:-1][(days[1:] - days[:-1]).days > 1]):
        raise CourseError(
            f"there is a gap at {_some(day + timedelta(1) for day in jumps.date)}; choose days with no gap"
        )
    if len(days) < MIN_DAYS:
        raise CourseError(f"it has {len(days)} days; the lesson needs at least {MIN_DAYS} in a row")


def _require_usable(weather: pd.DataFrame) -> None:
    if weather["tlmin"].mean() > weather["tlmax"].mean():
        raise CourseError("its minimum, tlmin, is above its maximum, tlmax; swap the two columns' names")
    clean = weather.assign(rr=weather["rr"].clip(lower=0))
    for column in COLUMNS:
        if clean[column].iloc[1:-2].nunique() == 1:
            raise CourseError(f"{column} never changes, so it cannot be standardised; choose another station or period")


def _some(items: Iterable[Any]) -> str:
    listed = [str(item)[:40] for item in items]
    return ", ".join(listed[:4]) + (f" and {len(listed) - 4} more" if len(listed) > 4 else "")
