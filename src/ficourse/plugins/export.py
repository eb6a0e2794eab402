"""`nbgrader export`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nbgrader.api import Gradebook
from nbgrader.plugins import CsvExportPlugin

from ..course import Course
from ..engine.model import GRADED, MISSING, UNREADABLE
from ..files import csv_text, write_whole
from ..gradebook import store
from ..gradebook.standings import standings

NOT_GRADED = "not graded"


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
        unfinished = {standing.student for standing in found if not standing.is_final}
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
            is_open = not has_score or student.id in unfinished or submissions[student.id].needs_manual_grade
            final = "no" if is_open else "yes"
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
