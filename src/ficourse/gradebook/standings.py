"""Where each student stands now: the gradebook's marks, the engine's findings, and lateness."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from nbgrader.api import (
    BaseCell,
    Comment,
    Grade,
    Gradebook,
    Notebook,
    Student,
    SubmittedAssignment,
    SubmittedNotebook,
)
from nbgrader.preprocessors import AssignLatePenalties
from sqlalchemy import select, update

from ..course import Course, log
from ..deadlines import parse_utc
from ..engine.model import (
    GRADED,
    MISSING,
    NEEDS_A_LOOK,
    REPAIRED,
    UNREADABLE,
    Master,
    NotebookResult,
    Result,
    Verdict,
)
from ..errors import CourseError
from ..lms.origins import Origin, load_origins
from . import store
from .items import Item, items_of


@dataclass
class Mark:
    item: Item
    # None until somebody has marked it.
    score: float | None
    mistake: str
    sentence: str
    # Why the score waits for a person, for staff to read.
    held: str = ""

    @property
    def is_final(self) -> bool:
        return self.score is not None and not self.held

    @property
    def is_not_started(self) -> bool:
        return self.mistake.endswith(".not_started")


@dataclass
class Standing:
    student: str
    name: str
    origin: Origin | None = None
    submitted: bool = False
    digest: str = ""
    autograded_digest: str = ""
    marks: list[Mark] = field(default_factory=list)
    comments: dict[str, dict[str, str]] = field(default_factory=dict)
    repairs: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    penalty: float = 0.0
    seconds_late: float = 0.0

    @property
    def status(self) -> str:
        if not self.submitted:
            return MISSING
        if self.unreadable and not self.is_final:
            return UNREADABLE
        return NEEDS_A_LOOK if self.doubts or self.unreadable else REPAIRED if self.repairs else GRADED

    @property
    def has_score(self) -> bool:
        return self.status not in (MISSING, UNREADABLE)

    @property
    def is_final(self) -> bool:
        return bool(self.marks) and all(mark.is_final for mark in self.marks)

    def final_score(self, automatic_only: bool) -> float | None:
        """None for a score that is not final, so that it cannot be uploaded as if it were."""
        if not automatic_only:
            return self.score if self.is_final else None
        are_tests_final = all(mark.is_final for mark in self.marks if mark.item.automatic)
        return self.automatic_score if self.has_score and are_tests_final else None

    @property
    def raw_score(self) -> float:
        return sum(mark.score or 0 for mark in self.marks)

    @property
    def score(self) -> float:
        return self.raw_score - self.penalty

    @property
    def raw_automatic_score(self) -> float:
        return sum(mark.score or 0 for mark in self.marks if mark.item.automatic)

    @property
    def automatic_score(self) -> float:
        """With its share of the late penalty taken off."""
        automatic = self.raw_automatic_score
        return automatic * self.score / self.raw_score if self.penalty else automatic

    @property
    def notes(self) -> list[str]:
        untouched = bool(self.marks) and all(m.is_not_started for m in self.marks if m.item.automatic)
        late = [f"{self.seconds_late / 3600:.1f} hours late, penalty {self.penalty:g}."] if self.seconds_late else []
        blank = ["No exercise was started."] if untouched and not self.raw_score else []
        return self.unreadable + self.doubts + late + blank + self.repairs


def standings(course: Course, assignment: str, masters: list[Master]) -> list[Standing]:
    """Also brings the gradebook's timestamps and penalties up to date, since marks and due dates change."""
    origins, items = load_origins(course, assignment), items_of(masters)
    policy = AssignLatePenalties(config=course.config).plugin_class(config=course.config, log=log.getChild("nbgrader"))
    with course.gradebook() as gradebook:
        results = store.load_results(gradebook, assignment)
        book = _Book(gradebook, assignment)
        everyone = []
        for student, first, last in gradebook.db.execute(
            select(Student.id, Student.first_name, Student.last_name)
        ).all():
            # A platform's students of another assignment are not missing from this one.
            if student in results or student in origins or not origins:
                standing = Standing(student, " ".join(filter(None, (first, last))), origins.get(student))
                if student in results:
                    _add_result(standing, *results[student], items, book)
                    _add_lateness(standing, _timestamp(course, assignment, standing, book), book, policy)
                everyone.append(standing)
        gradebook.db.commit()
    return sorted(everyone, key=lambda standing: standing.student)


class _Book:
    """One assignment's rows, fetched with one query for each table."""

    def __init__(self, gradebook: Gradebook, assignment: str) -> None:
        found = gradebook.find_assignment(assignment)
        self.session, self.duedate = gradebook.db, found.duedate
        self.submissions = {row.student_id: row for row in found.submissions}

        def rows(*columns: Any, table: Any = None) -> Any:
            query = select(SubmittedAssignment.student_id, Notebook.name, *columns).select_from(SubmittedAssignment)
            query = query.join(SubmittedAssignment.notebooks).join(SubmittedNotebook.notebook)
            if table is not None:
                query = query.join(table, table.notebook_id == SubmittedNotebook.id).join(
                    BaseCell, BaseCell.id == table.cell_id
                )
            return self.session.execute(query.where(SubmittedAssignment.assignment_id == found.id))

        scores = rows(BaseCell.name, Grade.auto_score, Grade.manual_score, Grade.extra_credit, table=Grade)
        self.grades = {tuple(row[:3]): row[3:] for row in scores}
        self.penalties = {
            tuple(row[:2]): row[2:] for row in rows(SubmittedNotebook.id, SubmittedNotebook.late_submission_penalty)
        }
        self.comments: dict[str, dict[str, dict[str, str]]] = defaultdict(dict)
        for student, notebook, key, comment in rows(BaseCell.name, Comment.manual_comment, table=Comment):
            if comment:
                self.comments[student].setdefault(notebook, {})[key] = comment


def _add_result(standing: Standing, digest: str, result: Result, items: list[Item], book: _Book) -> None:
    standing.submitted, standing.digest, standing.autograded_digest = True, digest, result.autograded_digest
    standing.repairs, standing.doubts, standing.unreadable = result.repairs, [*result.doubts], result.unreadable
    if result.unreadable and standing.origin and standing.origin.seen[1:]:
        standing.doubts.append("Another version of it is kept under imports/.")
    standing.comments = book.comments[standing.student]
    for item in items:
        notebook = result.notebooks.get(item.notebook, NotebookResult())
        auto, manual, extra = book.grades[standing.student, item.notebook, item.key]
        score = auto if manual is None else manual
        if manual is not None and manual > item.points:
            standing.doubts.append(f"`{item.key}` is marked {manual:g}, above its {item.points:g}. Mark it again.")
            score = None
        verdict = notebook.verdicts.get(item.key, Verdict(0))
        sentence = "No response." if item.key in notebook.blank_answers and manual is None else verdict.sentence
        held = notebook.held.get(item.key, "") if manual is None else ""
        if held:
            standing.doubts.append(f"`{item.key}` waits for a mark: {held}")
        total = None if score is None else score + (extra or 0)
        standing.marks.append(Mark(item, total, verdict.mistake, sentence, held))
        if item.key in notebook.reopened and manual is None:
            standing.doubts.append(
                f"`{item.key}` has changed, so its mark of {notebook.reopened[item.key]:g} was reopened."
            )


def _timestamp(course: Course, assignment: str, standing: Standing, book: _Book) -> datetime | None:
    folder = course.folder("submitted", assignment, standing.student)
    path, origin = folder / "timestamp.txt", standing.origin
    if not folder.is_dir():
        return book.submissions[standing.student].timestamp
    if path.is_file() and not path.is_symlink():
        try:
            with path.open(encoding="utf-8", errors="replace") as file:
                return parse_utc(file.read(100))
        except CourseError as error:
            standing.doubts.append(f"Lateness is unknown. In timestamp.txt: {error}")
    elif origin and origin.late:
        standing.doubts.append("Canvas says LATE, but not by how much. No penalty was applied.")
    elif origin and book.duedate and origin.platform in ("Moodle", "Blackboard"):
        need = "give Moodle's worksheet with --sheet, in English, and " * (origin.platform == "Moodle")
        standing.doubts.append(f"Lateness is unknown: {need}set c.Grading.timezone.")
    return None


def _add_lateness(standing: Standing, timestamp: datetime | None, book: _Book, policy: Any) -> None:
    submission = book.submissions[standing.student]
    submission.timestamp = timestamp
    standing.seconds_late = submission.total_seconds_late if book.duedate else 0
    for notebook in dict.fromkeys(mark.item.notebook for mark in standing.marks):
        score = sum(mark.score or 0 for mark in standing.marks if mark.item.notebook == notebook)
        asked = (
            policy.late_submission_penalty(standing.student, score, standing.seconds_late)
            if standing.seconds_late
            else None
        )
        penalty = None if asked is None else round(min(max(asked, 0), score), 4)
        standing.penalty += penalty or 0
        row, recorded = book.penalties[standing.student, notebook]
        if recorded != penalty:
            book.session.execute(update(SubmittedNotebook).filter_by(id=row).values(late_submission_penalty=penalty))
