"""A course folder: its nbgrader configuration, its paths and its gradebook."""

import contextlib
import glob
import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass, fields
from fnmatch import fnmatchcase
from pathlib import Path

import filelock
from nbgrader.api import Gradebook
from nbgrader.coursedir import CourseDirectory
from sqlalchemy.exc import DatabaseError
from traitlets.config import Config

from .engine.model import Limits
from .errors import CourseError
from .gradebook import store

log = logging.getLogger("ficourse")


@dataclass(frozen=True)
class Settings:
    """What `c.Grading` sets, besides the limits."""

    jobs: int = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    allow_unconfined: bool = False
    timezone: str = ""


class Course:
    def __init__(self, config: Config, directory: CourseDirectory) -> None:
        self.config, self.directory = config, directory
        self.root = Path(directory.root)
        given = dict(config.Grading)
        limits = {field.name: given.pop(field.name) for field in fields(Limits) if field.name in given}
        if unknown := given.keys() - {field.name for field in fields(Settings)}:
            raise CourseError(f"c.Grading.{min(unknown)} is not a setting; docs/grading.md lists them.")
        if wrong := [name for name, value in limits.items() if not isinstance(value, int) or value <= 0]:
            raise CourseError(f"c.Grading.{wrong[0]} must be a whole number above 0; correct it in nbgrader_config.py.")
        self.limits, self.settings = Limits(**limits), Settings(**given)

    @classmethod
    def load(cls, root: Path) -> "Course":
        from nbgrader.apps.baseapp import NbGrader

        if not (root / "nbgrader_config.py").exists():
            raise CourseError(
                f"{root} is not a course; go to your course folder, or make one with `ficourse init DIR`."
            )
        app = NbGrader(raise_config_file_errors=True, log_level=logging.ERROR)
        try:
            with contextlib.chdir(root):
                app.load_config_file()
                return cls(app.config, CourseDirectory(config=app.config))
        except CourseError:
            raise
        except Exception as error:
            raise CourseError(
                f"nbgrader_config.py does not load ({type(error).__name__}: {error}); correct it."
            ) from None

    def folder(self, step: str, assignment: str, student: str = ".") -> Path:
        return Path(self.directory.format_path(getattr(self.directory, f"{step}_directory"), student, assignment))

    def assignments(self) -> list[str]:
        return _names_in(str(self.folder("source", "\0")), "/*.ipynb")

    def require(self, assignment: str) -> None:
        if assignment not in (known := self.assignments()):
            raise CourseError(f"There is no assignment {assignment!r}; choose one of: {', '.join(known)}.")

    def submitters(self, assignment: str) -> list[str]:
        return _names_in(str(self.folder("submitted", assignment, "\0")), "/")

    def selected(self, students: list[str]) -> list[str]:
        """Those whom nbgrader's --student and student_id_exclude leave."""
        excluded = self.directory.student_id_exclude.split(",")
        return [name for name in students if matches(name, self.directory.student_id) and name not in excluded]

    def has_submissions(self, assignment: str) -> bool:
        inbound = Path(self.config.Exchange.get("root", ""), self.directory.course_id, "inbound")
        with self.gradebook() as gradebook:
            graded = gradebook.assignment_submissions(assignment)
        return bool(graded or self.submitters(assignment) or any(inbound.glob(f"*+{assignment}+*")))

    def secret_folders(self) -> list[Path]:
        exchanges = [Path(self.config.Exchange.get("root", self.root)), Path("/usr/local/share/nbgrader")]
        steps = [
            self.root / getattr(self.directory, f"{step}_directory") for step in ("source", "submitted", "autograded")
        ]
        return [self.root, *steps, *exchanges, Path(self.directory.db_url.removeprefix("sqlite:///"))]

    @contextlib.contextmanager
    def gradebook(self) -> Iterator[Gradebook]:
        try:
            with Gradebook(self.directory.db_url, self.directory.course_id) as gradebook:
                store.TABLES.create_all(gradebook.engine)
                yield gradebook
        except DatabaseError as error:
            raise CourseError(f"The gradebook failed ({error.orig}); close what is using it, or restore it.") from None

    @contextlib.contextmanager
    def lock(self) -> Iterator[None]:
        """One grader for each course. The system releases the lock however the process ends."""
        lock = filelock.FileLock(self.root / ".grading.lock", timeout=0, is_singleton=True)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise CourseError("Another grader is already running in this course; try again when it is done.") from None
        try:
            yield
        finally:
            lock.release()


def matches(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name, pattern)


def _names_in(template: str, below: str) -> list[str]:
    """The names that can stand for the NUL in a path, given that `below` exists under that path."""
    before, after = template.split("\0")
    found = glob.glob(f"{glob.escape(before)}*{glob.escape(after)}{below}")
    return sorted({os.path.dirname(path).removeprefix(before).removesuffix(after) for path in found})
