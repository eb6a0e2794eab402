"""`ficourse weather`: install a weather record."""

from argparse import Namespace
from pathlib import Path

from ..course import Course, log
from ..weather import install


def install_weather(course: Course, file: Path | None, practice: bool, replace: bool = False) -> None:
    course.require(install.LESSON)
    if practice:
        record = install.practice_record()
    else:
        record = install.record_from_file(file) if file else install.record_from_archive()
    install.install(course, record, replace)
    log.info("\n".join([f"Installed: {record.name}, {len(record.weather)} days.", *record.remarks]))


def run(arguments: Namespace) -> None:
    install_weather(Course.load(Path.cwd()), arguments.file, arguments.practice, arguments.replace)
    command = "ficourse release --practice" if arguments.practice else "ficourse release"
    log.info(f"Run `{command}` to put it into the students' copy.")
