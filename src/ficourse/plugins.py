"""What nbgrader_config.py names, so that nbgrader's own commands and buttons use ficourse."""

import functools
import glob
import logging
import os
import shutil
import sys
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from nbconvert.exporters import Exporter
from nbgrader import utils
from nbgrader.api import Gradebook
from nbgrader.converters import NbGraderException
from nbgrader.exchange.default import ExchangeCollect, ExchangeReleaseFeedback
from nbgrader.plugins import CsvExportPlugin

from . import deadlines, store
from .course import Course, log
from .engine.model import GRADED, MISSING, UNREADABLE
from .errors import CourseError
from .feedback import write_feedback
from .files import csv_text, write_whole
from .generating import generate
from .grading import current_release, grade
from .standings import standings

NOT_GRADED = "not graded"


def mend_nbgrader() -> None:
    """Two faults that nbgrader has no setting for."""
    utils.parse_utc = deadlines.parse_utc
    # A new gradebook runs `alembic` from PATH, which lacks it unless the environment is activated.
    programs = os.path.dirname(sys.executable)
    if programs not in os.environ.get("PATH", "").split(os.pathsep):
        os.environ["PATH"] = programs + os.pathsep + os.environ.get("PATH", "")


class _TakeOver(Exporter):
    """Replaces the loop of the converter that builds it.

    Preprocessors come too late: by then the converter has deleted old output, followed links, skipped
    half-graded students and parsed the notebook. The exporter is the one configurable class that it builds first.
    """

    def __init__(self, parent: Any, **keywords: Any) -> None:
        super().__init__(parent=parent, **keywords)
        parent.convert_notebooks = self._convert_notebooks

    def _convert_notebooks(self) -> None:
        converter: Any = self.parent
        relay = logging.Handler()
        relay.emit = lambda record: converter.log.log(record.levelno, "%s", record.getMessage())  # type: ignore[method-assign]
        log.addHandler(relay)
        log.setLevel(logging.INFO)
        log.propagate = False
        try:
            course = Course(converter.config, converter.coursedir)
            wanted = [name for name in course.assignments() if _matches(name, course.directory.assignment_id)]
            for assignment in wanted or [course.directory.assignment_id]:
                course.require(assignment)
                with course.lock():
                    self.convert(course, assignment, converter)
        except CourseError as error:
            converter.log.error("%s", error)
            raise NbGraderException(str(error)) from None
        finally:
            log.removeHandler(relay)

    def convert(self, course: Course, assignment: str, converter: Any) -> None:
        raise NotImplementedError


def _matches(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name, pattern)


def _selected(course: Course, students: list[str]) -> list[str]:
    excluded = course.directory.student_id_exclude.split(",")
    return [
        student for student in students if _matches(student, course.directory.student_id) and student not in excluded
    ]


class ProvenRelease(_TakeOver):
    def convert(self, course: Course, assignment: str, converter: Any) -> None:
        log.info(f"Generated {assignment}: {generate(course, assignment, converter)}.")


class ConfinedGrading(_TakeOver):
    def convert(self, course: Course, assignment: str, converter: Any) -> None:
        students = _selected(course, course.submitters(assignment))
        if not converter.create_student:
            with course.gradebook() as gradebook:
                if strangers := set(students) - {student.id for student in gradebook.students}:
                    raise CourseError(
                        f"{min(strangers)} is not in the gradebook; add them with `nbgrader db student add`."
                    )
        release = current_release(course, assignment, regenerate=False)
        fresh = set(grade(course, assignment, release, students, converter.force))
        for standing in standings(course, assignment, release.masters):
            if standing.student in fresh:
                score = f", {standing.score:g} points" if standing.has_score else ""
                level = logging.WARNING if standing.looks or standing.unreadable else logging.INFO
                log.log(level, " ".join([f"{standing.student}: {standing.status}{score}.", *standing.notes]))
        log.info(f"Graded {len(fresh)}; {len(students) - len(fresh)} were up to date.")


class SafeFeedback(_TakeOver):
    def convert(self, course: Course, assignment: str, converter: Any) -> None:
        release = current_release(course, assignment, regenerate=False)
        with course.gradebook() as gradebook:
            students = _selected(course, list(store.load_results(gradebook, assignment)))
        if not students:
            raise CourseError(f"Nothing of {assignment} has been graded; run `nbgrader autograde {assignment}` first.")
        grade(course, assignment, release, sorted(set(students) & set(course.submitters(assignment))))
        for standing in standings(course, assignment, release.masters):
            if standing.student in students:
                write_feedback(course, assignment, release.masters, standing, converter.force)
        log.info(f"The feedback of {len(students)} student(s) is up to date.")


class GradesCsv(CsvExportPlugin):
    """nbgrader's columns, properly quoted, and two more. An unreadable submission has no score."""

    def export(self, gradebook: Gradebook) -> None:
        course = Course(self.config, self.parent.coursedir)
        titles = "assignment duedate timestamp student_id last_name first_name email raw_score late_submission_penalty"
        rows: list[list[Any]] = [[*titles.split(), "score", "max_score", "status", "final"]]
        for name in [assignment.name for assignment in gradebook.assignments]:
            if not self.assignment or name in map(str, self.assignment):
                rows += self._rows(course, gradebook, name)
        self.log.info("Exporting grades to %s", self.to or "grades.csv")
        write_whole(Path(self.to or "grades.csv"), csv_text(rows))

    def _rows(self, course: Course, gradebook: Gradebook, name: str) -> Iterator[list[Any]]:
        release = store.load_release(gradebook, name)
        found = standings(course, name, release.masters) if release else []
        statuses = dict.fromkeys(course.submitters(name), NOT_GRADED) | {
            s.student: s.status for s in found if s.submitted
        }
        gradebook.db.expire_all()
        assignment = gradebook.find_assignment(name)
        submissions = {submission.student_id: submission for submission in assignment.submissions}
        for student in gradebook.students:
            if self.student and student.id not in map(str, self.student):
                continue
            submission, status = submissions.get(student.id), statuses.get(student.id, MISSING)
            if submission and not release:
                status = GRADED  # by stock nbgrader, before this configuration was in place
            scores: list[Any] = [0.0 if status == MISSING else None] * 3
            if has_score := status not in (MISSING, NOT_GRADED, UNREADABLE):
                raw, penalty = submissions[student.id].score, submissions[student.id].late_submission_penalty
                scores = [raw, penalty, max(0.0, raw - penalty)]
            who = [student.id, student.last_name, student.first_name, student.email]
            final = "yes" if has_score and not submissions[student.id].needs_manual_grade else "no"
            yield [
                name,
                assignment.duedate,
                submission and submission.timestamp,
                *who,
                *scores,
                assignment.max_score,
                status,
                final,
            ]


class CollectLinksAsLinks(ExchangeCollect):
    """nbgrader would follow a student's link with the instructor's rights, and collect the solution."""

    def do_copy(self, src: str, dest: str, log: Any = None) -> None:
        course = self.coursedir
        if os.path.islink(src):
            return os.symlink(os.readlink(src), dest)
        ignore = utils.ignore_patterns(course.ignore, course.include, course.max_file_size, self.log)
        shutil.copytree(src, dest, symlinks=True, ignore=ignore)


class ReleaseToExchangeUsers(ExchangeReleaseFeedback):
    """nbgrader stops at the first student whose work did not come through the exchange."""

    def copy_files(self) -> None:
        course, assignment = Course(self.config, self.coursedir), self.coursedir.assignment_id
        folder = functools.partial(course.folder, "feedback", assignment)
        for student in _selected(course, course.submitters(assignment)):
            if (folder(student) / "submission_secret.txt").exists():
                self.src_path = glob.escape(
                    self.coursedir.format_path(self.coursedir.feedback_directory, student, assignment)
                )
                super().copy_files()
            else:
                self.log.warning("%s has no feedback, or did not submit through the exchange; skipped.", student)
