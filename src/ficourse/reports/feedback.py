"""One self-contained page for each graded notebook."""

import json
from pathlib import Path

from ..course import Course
from ..engine.model import Master
from ..files import digest, write_whole
from ..gradebook.autograding import autograded_digest, copy_bookkeeping
from ..gradebook.standings import Standing
from .pages import render


def stamp(standing: Standing) -> str:
    """Changes whenever the page would."""
    marks = [(mark.score, mark.sentence) for mark in standing.marks]
    return digest(standing.digest, standing.name, marks, standing.comments, standing.notes)


def page_path(course: Course, assignment: str, student: str, notebook: str) -> Path:
    return course.folder("feedback", assignment, student) / f"{notebook}.html"


def write_feedback(
    course: Course, assignment: str, masters: list[Master], standing: Standing, force: bool = False
) -> None:
    opening = f"<!DOCTYPE html><!-- {stamp(standing)} -->\n"
    for master in masters:
        path = page_path(course, assignment, standing.student, master.name)
        if path.exists() and not force:
            with path.open(encoding="utf-8") as file:
                if file.readline() == opening:
                    continue
        notebook = course.folder("autograded", assignment, standing.student) / f"{master.name}.ipynb"
        is_ours = standing.autograded_digest == autograded_digest(course, assignment, standing.student)
        cells = json.loads(notebook.read_bytes())["cells"] if is_ours and not standing.unreadable else []
        marks = {mark.item.key: mark for mark in standing.marks if mark.item.notebook == master.name}
        comments = standing.comments.get(master.name, {})
        page = render(
            "feedback.html", title=master.name, standing=standing, cells=cells, marks=marks, comments=comments
        )
        write_whole(path, opening + page)
    copy_bookkeeping(course, assignment, standing.student, "feedback")
