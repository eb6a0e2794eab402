"""`ficourse release`: generate, prove and pack the assignments."""

from argparse import Namespace
from pathlib import Path

from ..course import Course, log
from ..files import shown_path
from ..release.building import generate, write_upload
from ..weather import install
from .weather import install_weather


def release(course: Course, practice: bool) -> None:
    if install.LESSON in course.assignments():
        if practice or install.installed_name(course) in ("", install.PRACTICE):
            install_weather(course, None, practice)
        log.info(f"The weather lesson runs on: {install.installed_name(course)}.")
    for assignment in course.assignments():
        proof = generate(course, assignment, blanks_must_fail=True)
        log.info(f"Released {assignment}: {proof}. Upload {shown_path(write_upload(course, assignment))}")


def run(arguments: Namespace) -> None:
    release(Course.load(Path.cwd()), arguments.practice)
