"""Take in a download, a sheet and a list of groups. Everything is checked before anything is written."""

import time
from argparse import Namespace
from dataclasses import dataclass, fields, replace
from datetime import datetime
from pathlib import Path

from ..course import Course, log
from ..deadlines import A_TERM, to_utc
from ..errors import CourseError
from ..files import parse_table, read_text, shown_path, write_whole
from ..gradebook.people import FOLDER, Account
from . import class_list, moodle
from .downloads import Download, Version, open_download
from .hand_ins import Clues
from .origins import BLACKBOARD, MOODLE, Listed, Origin, imports_folder, scope_of
from .roll import Roll, SheetFile, load_roll, parse_sheet, save_roll
from .versions import History, scratch_folder

NAMES_SHOWN = 10


@dataclass(frozen=True)
class ImportOptions:
    download: Path | None = None
    sheet: Path | None = None
    column: str | None = None
    groups: Path | None = None
    platform: str | None = None
    title: str | None = None
    replace: bool = False
    anyway: bool = False

    @classmethod
    def from_arguments(cls, arguments: Namespace) -> "ImportOptions":
        return cls(**{field.name: getattr(arguments, field.name) for field in fields(cls)})


def import_class(course: Course, assignment: str, options: ImportOptions) -> Roll:
    """The caller holds the course's lock."""
    roll = load_roll(course, assignment)
    if not (options.download or options.sheet or options.groups or roll.submitters):
        raise CourseError(
            f"There are no submissions of {assignment}; give a download with --from, or run `nbgrader collect`."
        )
    generated_stamps = _stamps_of_format_1(course, roll)
    _take_lists(roll, options)
    if options.download:
        _import_download(course, roll, options.download, options, generated_stamps)
    else:
        _require_fitting_sheet(roll, list(roll.origins.values()), options)
        _remove(generated_stamps)
    if options.sheet:
        for origin in roll.origins.values():
            # The latest, so that an older worksheet cannot make late work punctual.
            origin.time = max(origin.time, roll.time_in_sheet(origin))
    save_roll(course, roll)
    if not roll.submitters:
        log.info(f"{len(roll.groups)} people are listed for {assignment}. Nobody's work has been imported yet.")
    return roll


def some_of(names: list[str], separator: str = ", ") -> str:
    others = [f"and {len(names) - NAMES_SHOWN:,} more"] if len(names) > NAMES_SHOWN else []
    return separator.join(names[:NAMES_SHOWN] + others)


def _stamps_of_format_1(course: Course, roll: Roll) -> list[Path]:
    """Format 1 wrote the platform's time into timestamp.txt, where it would now pass for the instructor's."""
    stamps = []
    for student, origin in roll.origins.items():
        path = course.folder("submitted", roll.assignment, student) / "timestamp.txt"
        if origin.time_is_in_file and origin.time and course.settings.timezone and path.is_file():
            written = f"{to_utc(datetime.fromisoformat(origin.time), course.settings.timezone)} UTC"
            if path.read_bytes() == written.encode():
                stamps.append(path)
        origin.time_is_in_file = False
    return stamps


def _remove(paths: list[Path]) -> None:
    for path in paths:
        path.unlink()


def _take_lists(roll: Roll, options: ImportOptions) -> None:
    people: list[Listed] = []
    groups: list[Listed] = []
    if options.sheet:
        people = _take_sheet(roll, options.sheet.name, read_text(options.sheet), options.column)
    elif options.column and roll.sheet_file:
        _take_sheet(roll, "The sheet", roll.sheet_file.text, options.column)
    if options.groups:
        groups = _read_list(options.groups.name, read_text(options.groups))
        if not any(line.group for line in groups):
            raise CourseError(f"{options.groups.name} names no group; it needs a column group_name or group.")
    # A class list's groups may be tutorials, whose members must not share a grade.
    roll.imports.class_list = [line.account for line in people] or roll.imports.class_list
    roll.imports.groups = groups or roll.imports.groups
    if options.sheet or options.groups:
        roll.enrol(is_latest=True)
        roll.link()
    for line in people + groups:
        _require_one_person(roll, line.account)


def _take_sheet(roll: Roll, name: str, text: str, column: str | None) -> list[Listed]:
    """A sheet that cannot be filled in can still be a class list, and is then returned."""
    earlier = roll.sheet_file
    try:
        sheet = parse_sheet(text, roll.assignment, column)
    except CourseError as error:
        # The column that was named for the last sheet still holds for a newer export.
        if earlier and earlier.column and not column:
            return _take_sheet(roll, name, text, earlier.column)
        raise CourseError(f"{name} cannot be filled in: {error}.") from None
    if sheet is None:
        return _read_list(name, text)
    if sheet.platform == MOODLE:
        # Participants of an earlier worksheet that are not in this one, and have no work, were never this class's.
        kept = {*sheet.rows, *(origin.key for origin in roll.origins.values())}
        for account in list(roll.people.accounts.values()):
            if account.scope == scope_of(MOODLE, roll.assignment) and account.key not in kept:
                roll.people.forget(account.id)
    roll.sheet, roll.sheet_file = sheet, SheetFile(text, column or sheet.column_title)
    return []


def _read_list(name: str, text: str) -> list[Listed]:
    table = parse_table(text, class_list.find_header)
    if table is None:
        raise CourseError(
            f"{name} is neither a Canvas gradebook (Student, ID), a Moodle grading worksheet, nor a list of people "
            "with a column such as email, username or id; docs/platforms.md shows each."
        )
    try:
        return class_list.read_list(table)
    except CourseError as error:
        raise CourseError(f"{name} cannot be used: {error}.") from None


def _require_one_person(roll: Roll, account: Account) -> None:
    if rivals := roll.people.by_account[account.id].rivals:
        raise CourseError(
            f"{account.key!r} fits {' and '.join(map(str, rivals[:5]))}. Put one of these ids in its place."
        )


def _require_fitting_sheet(roll: Roll, origins: list[Origin], options: ImportOptions) -> None:
    """`origins` are of all the work, including what is about to be imported."""
    if roll.sheet is None or not (options.sheet or options.download):
        return
    if roll.sheet.platform == MOODLE:
        groups: dict[str, str] = {}
        for origin in (origin for origin in origins if origin.platform == MOODLE):
            if not origin.group:
                moodle.require_same_person(origin, roll.sheet)
            elif groups.setdefault(origin.group, origin.key) != origin.key:
                raise CourseError(f"Two groups are called {origin.group}; rename one in Moodle and download again.")
    accounts = [account for origin in origins for account in roll.accounts_in(origin)]
    people = [roll.people.by_account[account.id] for account in accounts]
    people += [person for student in roll.submitters for person in roll.owners(student)]
    has_group_in_it = any(origin.group in roll.groups.values() for origin in origins if origin.group)
    if options.sheet and people and not has_group_in_it and not any(map(roll.row_of, people)):
        raise CourseError(
            f"{options.sheet.name} cannot be filled in: none of those who submitted has a row in it; "
            "give this class's sheet for this assignment."
        )


def _import_download(course: Course, roll: Roll, path: Path, options: ImportOptions, stale: list[Path]) -> None:
    if path.resolve().is_relative_to(course.root / course.directory.submitted_directory):
        raise CourseError("What is in submitted/ needs no importing; leave out --from.")
    clues = _clues(course, roll, options.title)
    with open_download(path, clues, options.platform) as download, scratch_folder(course) as scratch:
        if options.title and download.platform == BLACKBOARD and clues.title != options.title:
            raise CourseError(f"The names in {path.name} begin with {clues.title!r}, not {options.title!r}.")
        work = _assign(roll, download)
        newest = {student: versions[-1].origin for student, versions in work.items()}
        _require_fitting_sheet(roll, list((roll.origins | newest).values()), options)
        for student, origin in newest.items():
            # The stored worksheet knows nothing of work that was handed in again since.
            if origin.platform == MOODLE and (options.sheet or student not in roll.origins):
                origin.time = roll.time_in_sheet(origin)
        if not options.anyway:
            _refuse_another_assignments(course, roll.assignment, download)
            _refuse_another_terms(course, roll, newest)
        histories = {student: History(course, roll.assignment, student, roll.origins.get(student)) for student in work}
        unpacked = {
            student: [
                histories[student].unpack(version, Path(scratch, f"{number}-{student}"))
                for number, version in enumerate(versions)
            ]
            for student, versions in work.items()
        }
        _remove(stale)
        roll.imports.title = clues.title
        before = {student: origin.current for student, origin in roll.origins.items()}
        try:
            for student, history in histories.items():
                roll.origins[student] = history.add(unpacked[student], go_back=options.replace)
        except BaseException:
            # What was moved into place before the disk filled, or before Ctrl-C, must keep its owner.
            save_roll(course, roll)
            raise
    roll.submitters = course.submitters(roll.assignment)
    roll.link()
    changed = [student for student in work if roll.origins[student].current != before.get(student)]
    older = [student for student in work if roll.origins[student].current != unpacked[student][-1].name]
    resubmitted = [student for student in changed if student in before]
    _tell(course, roll.assignment, download, len(work), changed, older, resubmitted)


def _clues(course: Course, roll: Roll, title: str | None) -> Clues:
    return Clues(
        roll.assignment,
        _notebooks(course, roll.assignment),
        roll.people,
        roll.groups,
        list(roll.origins.values()),
        title or roll.imports.title,
        # A name such as "a" or "ps1" could be part of a student's.
        [name for other in course.assignments() for name in (other, *_notebooks(course, other)) if len(name) > 5],
    )


def _notebooks(course: Course, assignment: str) -> list[str]:
    return [path.stem for path in course.source_notebooks(assignment)]


def _assign(roll: Roll, download: Download) -> dict[str, list[Version]]:
    """Each one's versions, by the student under whom they are kept."""
    origins = [version.origin for versions in download.students.values() for version in versions]
    for origin in origins:
        origin.group = roll.group_of(origin)
        for account in roll.accounts_in(origin):
            roll.people.meet(replace(account))
    roll.link()
    students = {_identity(roll, origin): student for student, origin in roll.origins.items()}
    by_key = {(origin.platform, origin.key, bool(origin.group)): student for student, origin in roll.origins.items()}
    taken = {*roll.origins, *roll.submitters}
    work: dict[str, list[Version]] = {}
    for versions in download.students.values():
        origin = versions[-1].origin
        origin.group = roll.group_of(origin)
        if origin.platform == FOLDER:
            _require_one_person(roll, origin.account(roll.assignment))
        identity = _identity(roll, origin)
        student = by_key.get((origin.platform, origin.key, bool(origin.group))) or students.get(identity)
        student = student or _new_student(roll, origin, taken)
        students[identity] = student
        taken.add(student)
        work[student] = _in_order(work[student], versions) if student in work else versions
    return work


def _identity(roll: Roll, origin: Origin) -> tuple[str, str]:
    if origin.group:
        return "group", origin.group
    return "person", roll.people.by_account[origin.account(roll.assignment).id].id


def _new_student(roll: Roll, origin: Origin, taken: set[str]) -> str:
    account = origin.account(roll.assignment)
    if origin.group:
        student = roll.people.new_id(Account("group", origin.key if origin.platform == MOODLE else "", origin.group))
        roll.people.groups.add(student)
        return student
    person = roll.people.by_account[account.id]
    # Work that came through the exchange, or was put in by hand, has no origin.
    for student in roll.work_of(person):
        if student not in roll.origins:
            return student
    if person.id not in taken:
        return person.id
    roll.people.accounts[account.id].student = roll.people.new_id(account)
    return roll.people.accounts[account.id].student


def _in_order(first: list[Version], second: list[Version]) -> list[Version]:
    """Two members of a group, or two names for one person, have both handed in."""
    one, other = first[-1].origin, second[-1].origin
    if not one.order or not other.order:
        raise CourseError(
            f"{one.key!r} and {other.key!r} are the same student or group, and nothing says whose work is the later. "
            "Put their files into one folder, or take one of them out."
        )
    return sorted(first + second, key=lambda version: version.origin.order)


def _refuse_another_assignments(course: Course, assignment: str, download: Download) -> None:
    names = [file.name.lower() for versions in download.students.values() for file in versions[-1].files.values()]

    def named_for(candidate: str) -> int:
        stems = [stem.lower() for stem in _notebooks(course, candidate)]
        return sum(any(stem in name for stem in stems) for name in names if ".ipynb" in name)

    likeliest = max(course.assignments(), key=named_for)
    if named_for(likeliest) > max(named_for(assignment), len(download.students) / 2):
        raise CourseError(
            f"This download's notebooks are named for {likeliest}; grade that assignment, or add --anyway."
        )


def _refuse_another_terms(course: Course, roll: Roll, newest: dict[str, Origin]) -> None:
    """It is another term's if all its work is a term later than the due date, or than a class of other people."""
    with course.gradebook() as gradebook:
        due = next((known.duedate for known in gradebook.assignments if known.name == roll.assignment), None)
    first = min((datetime.fromisoformat(origin.time) for origin in newest.values() if origin.time), default=None)
    last = max((datetime.fromisoformat(origin.time) for origin in roll.origins.values() if origin.time), default=None)
    if first and last:
        is_much_later = first - last > A_TERM
    else:
        changes = [course.folder("submitted", roll.assignment, student).stat().st_mtime for student in roll.submitters]
        is_much_later = time.time() - max(changes, default=time.time()) > A_TERM.total_seconds()
    are_strangers = 2 * len(newest.keys() & set(roll.submitters)) < len(newest)
    if (first and due and first - due > A_TERM) or (is_much_later and are_strangers):
        raise CourseError(
            f"This download is more than {A_TERM.days} days later than the due date or the other work of "
            f'{roll.assignment}. For a new class, follow "Start a new term" in docs/class.md; otherwise add --anyway.'
        )


def _tell(
    course: Course,
    assignment: str,
    download: Download,
    count: int,
    changed: list[str],
    older: list[str],
    resubmitted: list[str],
) -> None:
    kind = {FOLDER: "a plain folder", "ILIAS": "an ILIAS download"}.get(
        download.platform, f"a {download.platform} download"
    )
    log.info(f"Read as {kind} (--platform overrules this): {count} student(s), {len(changed)} of them new or changed.")
    if older:
        log.warning(
            f"This download holds an earlier version for {some_of(older)}, so the later one stays "
            "(--replace goes back)."
        )
    timed = [name for name in resubmitted if (course.folder("submitted", assignment, name) / "timestamp.txt").exists()]
    if timed:
        log.warning(f"There is new work by {some_of(timed)}. The time in their timestamp.txt still counts.")
    if download.unplaced:
        lines = [f"Could not place {len(download.unplaced):,} file(s):", some_of(download.unplaced, "\n  ")]
        if len(download.unplaced) > NAMES_SHOWN:
            path = imports_folder(course, assignment) / "unplaced.txt"
            write_whole(path, "\n".join(download.unplaced) + "\n")
            lines[-1] += f", all listed in {shown_path(path)}"
        log.warning("\n  ".join(lines))
