"""What the instructor takes away: grades, the platform's sheet, the feedback zip and the report."""

import zipfile
from pathlib import Path
from typing import Any

from ..course import Course
from ..engine.model import Master
from ..files import csv_text, digest, replacing, write_whole
from ..gradebook.standings import Item, Standing, items_of
from ..lms.sheets import Sheet
from .class_report import class_report
from .feedback import page_path, stamp


def exported_score(standing: Standing, automatic_only: bool) -> float | None:
    """None for a score that is not final, so that it cannot be uploaded as if it were."""
    if automatic_only:
        return standing.automatic_score if standing.has_score else None
    return standing.score if standing.is_final else None


def export(
    course: Course,
    assignment: str,
    masters: list[Master],
    everyone: list[Standing],
    sheet: Sheet | None,
    automatic_only: bool,
) -> tuple[Path, list[str]]:
    """Returns the folder, and what could not go into the sheet."""
    folder, items = course.root / "exports" / assignment, items_of(masters)
    most = sum(item.points for item in items if item.automatic or not automatic_only)
    # The mark lets Excel know that the names are UTF-8.
    write_whole(folder / "grades.csv", "\ufeff" + csv_text(_grade_rows(items, everyone, most, automatic_only)))
    write_whole(folder / "report.html", class_report(assignment, items, everyone))
    _write_feedback_zip(course, assignment, masters, [standing for standing in everyone if standing.submitted], folder)
    remarks = []
    if sheet:
        scores = {
            standing.student: exported_score(standing, automatic_only) for standing in everyone if standing.submitted
        }
        remarks = sheet.fill(scores, most, {standing.student: standing.origin for standing in everyone})
        write_whole(folder / f"{sheet.platform.lower()}.csv", sheet.table.to_bytes())
    return folder, remarks


def _grade_rows(items: list[Item], everyone: list[Standing], most: float, automatic_only: bool) -> list[list[Any]]:
    several = len({item.notebook for item in items}) > 1
    titles = [f"{item.notebook}/{item.key}" if several else item.key for item in items]
    rows: list[list[Any]] = [
        ["student_id", "name", "status", "score", "max_score", "automatic", "late_penalty", *titles, "notes"]
    ]
    for standing in everyone:
        numbers = [exported_score(standing, automatic_only), most, exported_score(standing, True)]
        numbers += (
            [standing.penalty, *(mark.score for mark in standing.marks)]
            if standing.has_score
            else [None] * (len(items) + 1)
        )
        cells = [None if number is None else round(float(number), 2) for number in numbers]
        waiting = ["Still to be marked."] if standing.has_score and not standing.is_final else []
        rows.append([standing.student, standing.name, standing.status, *cells, " ".join(standing.notes + waiting)])
    return rows


def _write_feedback_zip(
    course: Course, assignment: str, masters: list[Master], submitters: list[Standing], folder: Path
) -> None:
    members = {
        (standing.origin.feedback_prefix if standing.origin else f"{standing.student}_") + f"{master.name}.html": (
            page_path(course, assignment, standing.student, master.name)
        )
        for standing in submitters
        for master in masters
    }
    path, comment = (
        folder / "feedback.zip",
        digest(list(members), [stamp(standing) for standing in submitters]).encode(),
    )
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if archive.comment == comment:
                return
    # Stored, not deflated: the pages are mostly pictures.
    with replacing(path) as partial, zipfile.ZipFile(partial, "w", strict_timestamps=False) as archive:
        archive.comment = comment
        for name, page in members.items():
            archive.write(page, name)
