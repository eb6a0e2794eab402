"""The instructor's own Canvas or Moodle sheet: find its grade column, and change nothing else."""

import contextlib
import functools
import json
import re
from dataclasses import dataclass
from pathlib import Path

from dateutil import parser

from ..course import Course
from ..errors import CourseError
from ..files import Table, parse_number, parse_table, plain, read_text, write_whole
from .origins import Origin, imports_folder, load_origins

PARTICIPANT = re.compile(r"\D+?(\d+)")


@dataclass
class Sheet:
    platform: str
    table: Table
    # By the platform's id for the student: their row, and the most that they can be given.
    rows: dict[str, list[str]]
    maxima: dict[str, float]
    grade: int
    names: int | None
    times: int | None = None
    is_new: bool = False

    def name(self, key: str) -> str:
        return _cell(self.rows[key], self.names)

    def submitted_at(self, key: str) -> str:
        """Moodle's "Monday, 1 March 2027, 11:59 PM" in ISO form, or nothing if it is not clear."""
        text = _cell(self.rows[key], self.times)
        with contextlib.suppress(ValueError, OverflowError):
            if re.search(r"\d:\d\d", text) and re.search(r"^\d{4}-|[A-Za-z]{3}.*\d{4}", text):
                return parser.parse(text, ignoretz=True).isoformat()
        return ""

    def fill(self, scores: dict[str, float | None], most: float, origins: dict[str, Origin | None]) -> list[str]:
        """Scale from `most` to the sheet's maximum, if it states one. Returns what the instructor should know."""
        cells = [cell.strip() for row in self.table.rows for cell in row]
        decimal_comma = any(re.fullmatch(r"\d+,\d+", cell) for cell in cells) or (
            self.table.delimiter == ";" and not any(re.fullmatch(r"\d+\.\d+", cell) for cell in cells)
        )
        scale = f"{max(self.maxima.values()):g}" if self.maxima else f"{most:g}, since it states no maximum"
        remarks = [
            f"The sheet's column {self.table.rows[self.table.header][self.grade]!r} is filled in out of {scale}."
        ]
        for student, score in scores.items():
            if (key := self.key_of(student, origins[student])) is None:
                remarks.append(f"{student} has no row in the sheet.")
                continue
            row = self.rows[key]
            present = _cell(row, self.grade)
            if present.upper() == "EX":
                remarks.append(f"{student} is excused in the sheet, and stays so.")
            elif score is not None:
                text = f"{score * self.maxima.get(key, most) / (most or 1):.2f}"
                if parse_number(present) not in (None, float(text)):
                    remarks.append(f"{student} had {present} in the sheet, and now has {text}.")
                row.extend([""] * (self.grade + 1 - len(row)))
                row[self.grade] = text.replace(".", ",") if decimal_comma else text
            elif present:
                remarks.append(
                    f"{student} has no final score; the {present} that the sheet already had was left there."
                )
        return remarks

    def key_of(self, student: str, origin: Origin | None) -> str | None:
        """Work that came another way than this platform is matched by the whole of a login, id or address."""
        if origin and origin.platform == self.platform:
            return origin.key if origin.key in self.rows else None
        return self._logins.get((origin.key if origin else student).casefold())

    @functools.cached_property
    def _logins(self) -> dict[str, str]:
        titles = ("id", "sis user id", "sis login id", "email address", "username", "id number")
        columns = [index for index, title in enumerate(self.table.titles) if title in titles]
        return {_cell(row, index).casefold(): key for key, row in self.rows.items() for index in columns}


def load_sheet(course: Course, assignment: str, path: Path | None, column: str | None) -> Sheet | None:
    """The sheet given now, or else the one that was given last. A new one is kept only if it fits the class."""
    kept = imports_folder(course, assignment) / "sheet.json"
    stored = json.loads(kept.read_bytes()) if kept.exists() and not path else {}
    if not path and not stored:
        return None
    text, column = read_text(path) if path else stored["text"], column or stored.get("column")
    origins = load_origins(course, assignment)
    try:
        sheet = parse_sheet(text, assignment, column)
        if path and not any(sheet.key_of(student, origins.get(student)) for student in course.submitters(assignment)):
            raise CourseError("none of those who submitted has a row in it; give this class's sheet")
    except CourseError as error:
        raise CourseError(f"{path.name if path else 'The sheet'} cannot be filled in: {error}.") from None
    write_whole(kept, json.dumps({"text": text, "column": column}))
    sheet.is_new = path is not None
    return sheet


def parse_sheet(text: str, assignment: str, column: str | None = None) -> Sheet:
    if table := parse_table(text, _canvas_header):
        return _canvas(table, assignment, column)
    if table := parse_table(text, _moodle_header):
        return _moodle(table, column)
    raise CourseError(
        "it is neither a Canvas gradebook (Student, ID) nor a Moodle grading worksheet; download one of these"
    )


def _cell(row: list[str], index: int | None) -> str:
    return row[index].strip() if index is not None and index < len(row) else ""


def _keyed(rows: list[tuple[str, list[str]]]) -> dict[str, list[str]]:
    keyed: dict[str, list[str]] = {}
    for key, row in rows:
        if keyed.setdefault(key, row) is not row:
            raise CourseError(f"the id {key} has two rows; remove one")
    if not keyed:
        raise CourseError("it lists no student; download it again")
    return keyed


def _canvas_header(rows: list[list[str]]) -> int | None:
    return next((number for number, row in enumerate(rows[:50]) if {"student", "id"} <= set(map(plain, row))), None)


def _canvas(table: Table, assignment: str, column: str | None) -> Sheet:
    titles, body = table.titles, table.rows[table.header + 1 :]
    candidates = [index for index, title in enumerate(titles) if re.search(r"\(\d+\)$", title)]
    words = set(re.findall(r"[^\W_]+", (column or assignment).casefold()))
    named = [index for index in candidates if words <= set(re.findall(r"[^\W_]+", titles[index]))]
    # A lone column of another name is taken only while it holds no grades, lest it be another assignment's.
    students = [row for row in body if _cell(row, titles.index("id"))]
    is_unused = not any(parse_number(_cell(row, index)) for row in students for index in candidates)
    chosen = named or (candidates if is_unused and not column else [])
    if len(chosen) != 1:
        listed = ", ".join(repr(table.rows[table.header][index]) for index in candidates) or "none"
        raise CourseError(f"its assignment columns are {listed}; name the right one with --column")
    grade, names = chosen[0], titles.index("student")
    possible = [_cell(row, grade) for row in body if plain(_cell(row, names)) == "points possible"]
    maximum = parse_number(possible[0]) if possible else None
    if possible and not maximum:
        raise CourseError(f"Points Possible is {possible[0]!r}; give the assignment points in Canvas and export again")
    keyed = _keyed([(_whole_number(_cell(row, titles.index("id"))), row) for row in students])
    return Sheet("Canvas", table, keyed, dict.fromkeys(keyed, maximum) if maximum else {}, grade, names)


def _whole_number(text: str) -> str:
    """An id, also after a spreadsheet has given it thousands marks or decimals."""
    if not (match := re.fullmatch(r"(\d+)(?:[.,]0{1,2})?", re.sub(r"(?<=\d)[ ,.'\xa0](?=\d{3})", "", text))):
        raise CourseError(f"the ID {text!r} is not a whole number; export the sheet again")
    return str(int(match[1]))


def _moodle_header(rows: list[list[str]]) -> int | None:
    """The titles are localised, so failing the English ones, the header is the row above the first participant."""
    filled = [(number, row) for number, row in enumerate(rows[:50]) if sum(bool(cell.strip()) for cell in row) >= 2]
    for number, row in filled:
        if {"identifier", "grade"} <= set(map(plain, row)):
            return number
    for (number, _), (_, row) in zip(filled, filled[1:], strict=False):
        if len(row) >= 5 and PARTICIPANT.fullmatch(next(cell for cell in row if cell.strip()).strip()):
            return number
    return None


def _moodle(table: Table, column: str | None) -> Sheet:
    titles = table.titles

    def find(title: str) -> int | None:
        return titles.index(title) if title in titles else None

    identifier = find("identifier") or next(index for index, title in enumerate(titles) if title)
    matches = [(PARTICIPANT.fullmatch(_cell(row, identifier)), row) for row in table.rows[table.header + 1 :]]
    rows = _keyed([(match[1], row) for match, row in matches if match])
    grade, maximum, names, times = (
        find(plain(column or "grade")),
        find("maximum grade"),
        find("full name"),
        find("last modified (submission)"),
    )
    if "identifier" not in titles:
        # In every language the grade comes just before the maximum: the last column with one number for all.
        constant = [
            i
            for i in range(len(titles))
            if len(values := {parse_number(_cell(row, i)) for row in rows.values()}) == 1 and all(values)
        ]
        maximum, names = constant[-1] if constant else None, identifier + 1
        grade = maximum - 1 if maximum and not column else grade
    if grade is None or "scale" in titles:
        raise CourseError(
            "it has no column for a grade in points; name it with --column, or grade the assignment in points"
        )
    maxima = {key: parse_number(_cell(row, maximum)) or 0 for key, row in rows.items()} if maximum is not None else {}
    if not all(maxima.values()):
        raise CourseError("a Maximum Grade is not a number; download the worksheet again")
    return Sheet("Moodle", table, rows, maxima, grade, names, times)
