"""Canvas: `{name}_[LATE_]{user id}_{attachment id}_{file}`, and the gradebook export."""

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from ..engine.reading import CHECKPOINTS
from ..errors import CourseError
from ..files import Table, parse_number, plain
from ..gradebook.people import Account
from .folder import COURSEWORK_WORDS, owner_of_file
from .hand_ins import Clues, HandIn, Member, is_notebook, letters, squashed
from .origins import ANONYMOUS, CANVAS, Origin
from .sheets import HEADER_WITHIN, Row, Sheet, by_key, cell, column_of, whole_number

IDS_AND_FILE = re.compile(r"(?P<key>[1-9]\d*)_(?:(?P<attachment>[1-9]\d*)_(?P<file>.+)|(?P<entry>(?:text|link)\.html))")
ANONYMOUS_NAME = re.compile(r"(?P<late>LATE_)?anon_(?P<token>[A-Za-z0-9]+)_(?P<attachment>\d+)_(?P<file>.+)")
IDENTITY_TITLES = ("student", "lastname", "firstname", "id", "sis user id", "sis login id", "integration id")
TOTALS = re.compile(r"(current|final|override) (score|points|grade|status)( \(.*\))?$")


@dataclass(frozen=True)
class Reading:
    """One way to split a file's name. Both the student's name and the file's can hold numbers."""

    name: str
    key: str
    attachment: int
    file: str
    late: bool


def readings(file_name: str) -> list[Reading]:
    if match := ANONYMOUS_NAME.fullmatch(file_name):
        return [Reading("", ANONYMOUS + match["token"], int(match["attachment"]), match["file"], bool(match["late"]))]
    found: list[Reading] = []
    for underscore in re.finditer("_", file_name):
        name = file_name[: underscore.start()]
        if not (match := IDS_AND_FILE.fullmatch(file_name, underscore.end())):
            continue
        late = name.upper().endswith("_LATE")
        file = match["file"] or match["entry"]
        reading = Reading(name[:-5] if late else name, match["key"], int(match["attachment"] or 0), file, late)
        # Canvas writes names in lower case and without spaces, so anything else is part of the file's own name.
        if not found or re.fullmatch(r"\w*", reading.name) and reading.name == reading.name.lower():
            found.append(reading)
    return [reading for reading in found if reading.late][:1] or found


def _candidates(members: list[Member]) -> list[tuple[Member, list[Reading]]]:
    """A checkpoint beside the files was left by opening them after the download."""
    named = [(member, readings(PurePosixPath(member.name).name)) for member in members]
    return [(member, found) for member, found in named if found and CHECKPOINTS not in member.name]


def recognises(members: list[Member], clues: Clues) -> bool:
    """People, too, give files names such as lab_2_1204411_car_gini.ipynb, so the pattern alone is not enough."""
    candidates = _candidates(members)
    notebooks = [member for member in members if is_notebook(member.name) and CHECKPOINTS not in member.name]
    work = [(member, found) for member, found in candidates if is_notebook(member.name)] or candidates
    folders = {PurePosixPath(member.name).parent for member, _ in candidates}
    if len(folders) != 1 or 2 * len(work) < len(notebooks):
        return False
    if any(_bears_known_name(reading, clues) for _, found in work for reading in found):
        return True
    sure = [found[0] for _, found in work if len(found) == 1]
    if _is_impossible(sure):
        return False
    has_known_id = any(f"{CANVAS}:{reading.key}" in clues.people.accounts for _, found in work for reading in found)
    owners = [owner_of_file(PurePosixPath(member.name).name, clues) for member, _ in work]
    if not has_known_id and all(map(clues.people.knows_folder, owners)):
        return False
    is_one_user = len({reading.key for reading in sure}) == 1
    has_unlike_files = len({re.sub(r"[\W\d]", "", reading.file) for reading in sure if reading.attachment}) > 1
    names = {squashed(reading.name).rstrip("0123456789") for reading in sure}
    has_no_persons_name = bool(names) and names <= {*COURSEWORK_WORDS, *map(squashed, clues.lessons)}
    if has_no_persons_name or (is_one_user and has_unlike_files and len(sure) > len(clues.notebooks)):
        raise CourseError(
            f"{work[0][0].name} can be Canvas's name for a file of user {sure[0].key}, or a name that a person chose. "
            "Say which with --platform canvas or --platform folder."
        )
    return True


def _is_impossible(sure: list[Reading]) -> bool:
    """Canvas has one name for a user and one id for a file, and renames a user's second file of the same name."""
    attachments = [reading.attachment for reading in sure if reading.attachment]
    users = {reading.key for reading in sure}
    repeats = [count for count in Counter((reading.key, reading.file) for reading in sure).values() if count > 1]
    return (
        len(set(attachments)) < len(attachments)
        or len({(reading.key, reading.name) for reading in sure}) > len(users)
        or 2 * sum(repeats) > len(sure) >= 2 * len(users)
    )


def is_name_of(label: str, name: str) -> bool:
    """Whether Canvas would write `name`, in either order and with or without its accents, as `label`."""
    spellings = (name, unicodedata.normalize("NFKD", name))
    if not letters(label):
        return sorted(squashed(label)) == sorted(squashed(name))
    return any(sorted(letters(label)) == sorted(letters(spelling)) for spelling in spellings)


def _bears_known_name(reading: Reading, clues: Clues) -> bool:
    person = clues.people.by_account.get(f"{CANVAS}:{reading.key}")
    if person is None:
        return False
    names = [account.name for account in person.accounts] + [clues.listed.get(person.id, "")]
    return any(is_name_of(reading.name, name) for name in names if name)


def _settle(member: Member, found: list[Reading], clues: Clues) -> Reading:
    def is_listed(reading: Reading) -> bool:
        person = clues.people.by_account.get(f"{CANVAS}:{reading.key}")
        return person is not None and person.id in clues.listed

    if len(found) == 1:
        return found[0]
    for fitting in ([r for r in found if _bears_known_name(r, clues)], [r for r in found if is_listed(r)]):
        if len(fitting) == 1:
            return fitting[0]
    users = " or ".join(f"user {reading.key}" for reading in found)
    missing = "the list of groups with --groups" if clues.listed else "Canvas's gradebook with --sheet"
    raise CourseError(
        f"{member.name} can be the work of Canvas's {users}. Give {missing}, "
        "or rename the file so that only the user's id and the attachment's are numbers between underscores."
    )


def read(members: list[Member], clues: Clues) -> list[HandIn]:
    hand_ins = []
    settled = {member: _settle(member, found, clues) for member, found in _candidates(members)}
    files: dict[str, set[str]] = defaultdict(set)
    for reading in settled.values():
        files[reading.key].add(reading.file)
    for member, reading in settled.items():
        canvas_name = PurePosixPath(member.name).name
        name = _without_resubmission_mark(reading.file, files[reading.key], clues)
        origin = Origin(CANVAS, reading.key, reading.name, canvas_name.removesuffix(reading.file), reading.late)
        origin.order, origin.attachments = reading.attachment, {name: canvas_name}
        hand_ins.append(HandIn(origin, name, member, reading.attachment))
    return hand_ins


def _without_resubmission_mark(file: str, own_files: set[str], clues: Clues) -> str:
    """Canvas adds -1, then -2, to a file that comes again. But part-1 and part-2 can also be two files."""
    match = re.fullmatch(r"(?P<stem>.+)-(?P<number>\d{1,2})(?P<ending>\.\w+)", file)
    if not match or PurePosixPath(file).stem in clues.notebooks:
        return file
    first = match["stem"] + match["ending"]
    earlier = {first, *(f"{match['stem']}-{number}{match['ending']}" for number in range(1, int(match["number"])))}
    return first if match["stem"] in clues.notebooks or earlier <= own_files else file


def feedback_name(origin: Origin, canvas_name: str) -> str:
    """Canvas takes the first two numbers between underscores for the ids, so a group's name must not hold one."""
    if not re.search(r"(^|_)\d+(_|$)", origin.name):
        return canvas_name
    return "group" + origin.name.replace("_", "") + canvas_name.removeprefix(origin.name)


def find_header(rows: list[list[str]]) -> int | None:
    for number, row in enumerate(rows[:HEADER_WITHIN]):
        titles = set(map(plain, row))
        if {"student", "id"} <= titles or {"lastname", "firstname", "id", "section"} <= titles:
            return number
    return None


def read_sheet(table: Table, assignment: str, column: str | None) -> Sheet:
    titles, body = table.titles, table.rows[table.header + 1 :]
    students = [cells for cells in body if cell(cells, titles.index("id"))]
    possible = next((cells for cells in body if "points possible" in map(plain, cells)), [])
    assignments = [
        index
        for index, title in enumerate(titles)
        if re.search(r"\(\d+\)$", title) and not TOTALS.search(title) and "read only" not in cell(possible, index)
    ]
    grade = _choose_column(table, assignments, students, column or assignment, is_asked_for=bool(column))
    maximum = parse_number(cell(possible, grade))
    if possible and not maximum:
        raise CourseError(
            f"Points Possible is {cell(possible, grade)!r}; give the assignment points in Canvas and export again"
        )
    rows = [Row(cells, _account(titles, cells), maximum) for cells in students]
    rows = [row for row in rows if not _is_student_view(row.account)]
    numbers = [cell(cells, index) for cells in (possible, *students) for index in (grade, *assignments)]
    return Sheet(CANVAS, table, by_key(rows), grade, numbers)


def _choose_column(
    table: Table, assignments: list[int], students: list[list[str]], wanted: str, is_asked_for: bool
) -> int:
    def words(title: str) -> set[str]:
        return set(re.findall(r"[^\W_]+", plain(title)))

    titles = {index: table.titles[index] for index in assignments}
    without_id = {index: title.rpartition("(")[0] for index, title in titles.items()}
    exact = [index for index in titles if words(wanted) in (words(without_id[index]), words(titles[index]))]
    named = [index for index in titles if words(wanted) <= words(without_id[index])]
    # A lone column of another name is taken only while it holds no grades, lest it be another assignment's.
    is_unused = not any(parse_number(cell(cells, index)) for cells in students for index in assignments)
    chosen = exact or named or (assignments if is_unused and not is_asked_for else [])
    if len(chosen) != 1:
        listed = ", ".join(repr(table.rows[table.header][index]) for index in assignments) or "none"
        raise CourseError(f"its assignment columns are {listed}; name the right one with --column")
    return chosen[0]


def _account(titles: list[str], cells: list[str]) -> Account:
    def value(title: str) -> str:
        return cell(cells, column_of(titles, title))

    name = value("student") or ", ".join(filter(None, (value("lastname"), value("firstname"))))
    logins = [value("sis login id"), value("sis user id"), value("integration id")]
    return Account(CANVAS, whole_number(value("id")), name, logins=list(filter(None, logins)))


def _is_student_view(account: Account) -> bool:
    """The stand-in that Canvas makes for its Student View. Its login is a hash of 40 digits, where one is shown."""
    has_own_login = any(not re.fullmatch(r"[0-9a-f]{40}", login) for login in account.logins)
    return account.name == "Student, Test" and not has_own_login


def upload(sheet: Sheet, filled: dict[str, list[str]]) -> Table:
    """Canvas takes each cell that differs from its present grade as a change, a blank too. So only ours go back."""
    table, titles = sheet.table, sheet.table.titles
    identity = [index for index, title in enumerate(titles) if title in (*IDENTITY_TITLES, "root account", "section")]
    possible = [cells for cells in table.rows[table.header + 1 :] if "points possible" in map(plain, cells)]
    kept = [table.rows[table.header], *possible[:1], *(filled[key] for key in sheet.rows if key in filled)]
    padding = [""] * len(titles)
    rows = [[(cells + padding)[index] for index in (*identity, sheet.grade)] for cells in kept]
    return replace(table, rows=rows, header=0, delimiter=";" if table.delimiter == ";" else ",")
