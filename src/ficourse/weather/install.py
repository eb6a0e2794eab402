"""Put a record beside a weather lesson, and keep the one that a class holds."""

import zipfile
from pathlib import Path

from ..course import Course, log
from ..errors import CourseError
from ..files import write_whole
from .record import PRACTICE, Record, RecordFile, practice_record, record_from_archive

FILE_NAME = "weather.csv"


def is_weather_lesson(course: Course, assignment: str) -> bool:
    """A lesson that loads the record, under whatever name. Another assignment's weather.csv is its own affair."""
    notebooks = [_text(path) for path in course.source_notebooks(assignment)]
    return any("course_assets" in notebook and "load_record()" in notebook for notebook in notebooks)


def installed_name(course: Course, assignment: str) -> str:
    return RecordFile.of(_text(_source(course, assignment))).name


def install(course: Course, assignment: str, record: Record, replace: bool = False) -> None:
    _undo_change_by_git(course, assignment)
    text = record.to_csv()
    before = RecordFile.of(_text(_source(course, assignment)))
    changes_days = before.days not in ("", RecordFile.of(text).days)
    if changes_days and not replace and course.has_submissions(assignment):
        raise CourseError(
            f"Students have submitted work on {before.name} in {assignment}; to change the record all the same, "
            "run `ficourse weather` with --replace."
        )
    write_whole(_spare_copy(course, assignment), text)
    write_whole(_source(course, assignment), text)
    log.info("\n".join([f"Installed in {assignment}: {record.name}, {len(record.weather)} days.", *record.remarks]))
    if changes_days and _handed_out(course, assignment):
        log.info(f"Students who already have {assignment} still see {before.name}. Their answers score the same.")


def choose_record(course: Course, assignment: str, practice: bool) -> None:
    """What `ficourse release` installs: Krems or the practice record, unless a real record or a class is there."""
    if not is_weather_lesson(course, assignment):
        return
    _undo_change_by_git(course, assignment)
    name = installed_name(course, assignment)
    has_class = _in_exchange(course, assignment).exists() or course.has_submissions(assignment)
    if name == PRACTICE and has_class:
        return
    if practice:
        # The zip may have been posted, and may hold the practice record of an earlier version.
        if name != PRACTICE or not _handed_out(course, assignment):
            install(course, assignment, practice_record())
    elif name in ("", PRACTICE):
        install(course, assignment, record_from_archive())


def confirm_record(course: Course, assignment: str) -> None:
    """Before a lesson is generated: see that it has the course's record, and say which that is."""
    if not is_weather_lesson(course, assignment):
        return
    _undo_change_by_git(course, assignment)
    name = installed_name(course, assignment)
    if not name:
        raise CourseError(f"{assignment} has no usable {FILE_NAME}; install a record with `ficourse weather`.")
    write_whole(_spare_copy(course, assignment), _text(_source(course, assignment)))
    if name == PRACTICE:
        log.warning(f"{assignment} runs on: {name}. For real observations, run `ficourse weather`.")
    else:
        log.info(f"{assignment} runs on: {name}.")


def _undo_change_by_git(course: Course, assignment: str) -> None:
    """In a clone the record is a tracked file. A pull or a checkout leaves the shipped one there, or a conflict."""
    found = _text(_source(course, assignment))
    if RecordFile.of(found).name and found != practice_record().to_csv():
        return
    own = _text(_spare_copy(course, assignment)) or _handed_out(course, assignment)
    own_record = RecordFile.of(own)
    if own_record.name and own_record != RecordFile.of(found):
        write_whole(_source(course, assignment), own)
        log.warning(
            f"The {FILE_NAME} of {assignment} had been replaced, perhaps by git, so the course's own was put back: "
            f"{own_record.name}. To change it, run `ficourse weather`."
        )


def _handed_out(course: Course, assignment: str) -> str:
    """The record in the newer of the exchange's copy and the zip for upload. Git touches neither."""
    in_exchange, upload = _in_exchange(course, assignment), course.root / "uploads" / f"{assignment}.zip"
    if not zipfile.is_zipfile(upload):
        return _text(in_exchange)
    if in_exchange.exists() and in_exchange.stat().st_ctime > upload.stat().st_ctime:
        return _text(in_exchange)
    with zipfile.ZipFile(upload) as archive:
        return _text(zipfile.Path(archive, f"{assignment}/{FILE_NAME}"))


def _source(course: Course, assignment: str) -> Path:
    return course.folder("source", assignment) / FILE_NAME


def _spare_copy(course: Course, assignment: str) -> Path:
    """The record that was last installed or generated, where git ignores it."""
    return course.root / f".weather-{assignment}.csv"


def _in_exchange(course: Course, assignment: str) -> Path:
    exchange = course.config.Exchange.get("root", "")
    return Path(exchange, course.directory.course_id, "outbound", assignment, FILE_NAME)


def _text(path: Path | zipfile.Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
