"""`ficourse slides`: write each lesson's talk as one page."""

from argparse import Namespace
from pathlib import Path

from ..course import Course, log
from ..errors import CourseError
from ..files import shown_path, write_whole
from ..slides.deck import deck_html, read_slides
from ..slides.figures import run_figures
from ..weather.install import confirm_record


def _talk(course: Course, assignment: str) -> Path:
    return course.root / "talks" / f"{assignment}.md"


def write_deck(course: Course, assignment: str) -> Path:
    course.require(assignment)
    talk = _talk(course, assignment)
    slides = read_slides(talk.read_text(encoding="utf-8-sig", errors="replace")) if talk.is_file() else []
    if not slides:
        raise CourseError(f"{assignment} has no talk; write one in {shown_path(talk)}, as docs/slides.md explains.")
    confirm_record(course, assignment)
    notebook = course.source_notebooks(assignment)[0]
    try:
        figures = run_figures(course.root, notebook, [slide.figure_code for slide in slides])
    except CourseError as error:
        raise CourseError(f"The slides of {assignment} were not written: {error}") from None
    path = course.root / "slides" / f"{assignment}.html"
    write_whole(path, deck_html(slides, figures))
    return path


def run(arguments: Namespace) -> None:
    course = Course.load(Path.cwd())
    assignments = arguments.assignments or [name for name in course.assignments() if _talk(course, name).is_file()]
    if not assignments:
        raise CourseError("No assignment has a talk; write one in talks/ASSIGNMENT.md, as docs/slides.md explains.")
    for assignment in assignments:
        log.info(f"Wrote {shown_path(write_deck(course, assignment))}. Open it in a browser, and use the arrow keys.")
