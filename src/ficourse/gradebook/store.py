"""Two tables beside nbgrader's own in gradebook.db, and the one transaction that records a submission."""

from dataclasses import dataclass
from typing import Any

from nbgrader.api import (
    Assignment,
    Comment,
    Grade,
    Gradebook,
    Student,
    SubmittedAssignment,
    SubmittedNotebook,
)
from sqlalchemy import JSON, Column, MetaData, String, Table, delete, insert, select
from sqlalchemy.orm import selectinload

from ..engine.model import Master, NotebookResult, Result
from ..records import from_stored, to_stored

TABLES = MetaData()
RELEASES, RESULTS = (
    Table(
        name,
        TABLES,
        Column("id", String(32), primary_key=True),
        Column("digest", String(32)),
        Column("content", JSON),
    )
    for name in ("ficourse_release", "ficourse_result")
)


@dataclass
class Release:
    source_digest: str
    masters: list[Master]


def _put(gradebook: Gradebook, table: Table, key: str, digest: str, content: Any) -> None:
    gradebook.db.execute(delete(table).where(table.c.id == key))
    gradebook.db.execute(insert(table).values(id=key, digest=digest, content=content))
    gradebook.db.commit()


def save_release(gradebook: Gradebook, assignment: str, release: Release) -> None:
    key = gradebook.find_assignment(assignment).id
    _put(gradebook, RELEASES, key, release.source_digest, to_stored(release.masters))


def load_release(gradebook: Gradebook, assignment: str) -> Release | None:
    query = select(RELEASES).join(Assignment, Assignment.id == RELEASES.c.id).where(Assignment.name == assignment)
    row = gradebook.db.execute(query).first()
    if row is None:
        return None
    return Release(row.digest, from_stored(row.content, list[Master]))


def load_results(gradebook: Gradebook, assignment: str) -> dict[str, tuple[str, Result]]:
    """By student: the digest of all that the result depends on, and the result."""
    query = (
        select(SubmittedAssignment.student_id, RESULTS.c.digest, RESULTS.c.content)
        .join(RESULTS, RESULTS.c.id == SubmittedAssignment.id)
        .join(Assignment, Assignment.id == SubmittedAssignment.assignment_id)
        .where(Assignment.name == assignment)
    )
    return {
        student: (digest, from_stored(content, Result, _result_from_format_1))
        for student, digest, content in gradebook.db.execute(query)
    }


def _result_from_format_1(fields: dict[str, Any]) -> dict[str, Any]:
    return fields | {"doubts": fields.get("looks", [])}


class Recorder:
    """nbgrader's own methods commit after every cell, which a kill would leave half done."""

    def __init__(self, gradebook: Gradebook, assignment: str) -> None:
        self.gradebook = gradebook
        found = gradebook.find_assignment(assignment)
        self.assignment_id = found.id
        self.notebooks = {notebook.id: notebook.name for notebook in found.notebooks}
        self.graded = {nb.id: [cell.id for cell in nb.grade_cells + nb.task_cells] for nb in found.notebooks}
        self.commented = {nb.id: [cell.id for cell in nb.solution_cells + nb.task_cells] for nb in found.notebooks}
        self.keys = {
            cell.id: cell.name for nb in found.notebooks for cell in nb.grade_cells + nb.solution_cells + nb.task_cells
        }

    def record(self, student: str, digest: str, result: Result, earlier: Result | None) -> None:
        submission = self._submission(student)
        for notebook in submission.notebooks:
            name = self.notebooks[notebook.notebook_id]
            before = (earlier and earlier.notebooks.get(name)) or NotebookResult()
            # An unreadable file says nothing about the answers, so their marks wait for a readable one.
            now = result.notebooks.setdefault(name, NotebookResult(answer_digests=before.answer_digests))
            for grade in notebook.grades:
                key = self.keys[grade.cell_id]
                blank_score = 0 if key in now.blank_answers else None
                grade.auto_score = now.verdicts[key].score if key in now.verdicts else blank_score
                changed = earlier and before.answer_digests.get(key) != now.answer_digests.get(key)
                if changed and grade.manual_score is not None:
                    now.reopened[key], grade.manual_score, grade.extra_credit = grade.manual_score, None, None
                elif key in before.reopened:
                    now.reopened[key] = before.reopened[key]
                is_open = grade.auto_score is None or key in now.held
                grade.needs_manual_grade = is_open and grade.manual_score is None
            for comment in notebook.comments:
                comment.auto_comment = "No response." if self.keys[comment.cell_id] in now.blank_answers else None
        self.gradebook.db.flush()
        _put(self.gradebook, RESULTS, submission.id, digest, to_stored(result))

    def _submission(self, student: str) -> SubmittedAssignment:
        session, notebooks = self.gradebook.db, selectinload(SubmittedAssignment.notebooks)
        query = select(SubmittedAssignment).filter_by(assignment_id=self.assignment_id, student_id=student)
        parts = (
            notebooks.selectinload(SubmittedNotebook.grades),
            notebooks.selectinload(SubmittedNotebook.comments),
        )
        if found := session.scalars(query.options(*parts)).first():
            return found
        if session.get(Student, student) is None:
            session.add(Student(id=student))
        submission = SubmittedAssignment(assignment_id=self.assignment_id, student_id=student)
        submission.notebooks = [
            SubmittedNotebook(
                notebook_id=notebook,
                grades=[Grade(cell_id=cell) for cell in self.graded[notebook]],
                comments=[Comment(cell_id=cell) for cell in self.commented[notebook]],
            )
            for notebook in self.notebooks
        ]
        session.add(submission)
        return submission
