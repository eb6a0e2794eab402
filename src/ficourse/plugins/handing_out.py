"""Search a release for leaks before it is copied to the exchange, where every student can read it."""

from typing import Any

from nbgrader.exchange import abc

from ..course import Course
from ..errors import CourseError
from ..gradebook import store
from ..release.clearing import cell_label, read_notebook
from ..release.leaks import refuse_leaks


def guard_exchange() -> None:
    """On the base class, so that it holds for every kind of exchange and for courses that name no plugin for it."""
    abc.ExchangeReleaseAssignment.start = _start


def _start(exchange: Any) -> None:
    try:
        _check(Course(exchange.config, exchange.coursedir), exchange.coursedir.assignment_id)
    except CourseError as error:
        exchange.fail(str(error))
    abc.Exchange.start(exchange)


def _check(course: Course, assignment: str) -> None:
    folder = course.folder("release", assignment)
    if not folder.is_dir():
        return
    if "*" in assignment or "?" in assignment:
        raise CourseError(f"The exchange would take the * or ? in {assignment!r} for a wildcard; rename the folder.")
    refuse_leaks(course, assignment, folder, f"release/{assignment}")
    with course.gradebook() as gradebook:
        release = store.load_release(gradebook, assignment)
    # An instructor who tries the students' copy in place leaves answers that need not be those of the source.
    for master in release.masters if release else []:
        path = folder / f"{master.name}.ipynb"
        generated = {_content(cell.released) for cell in master.cells}
        for index, cell in enumerate(read_notebook(path).cells if path.exists() else []):
            if cell.source.strip() and _content(cell) not in generated:
                raise CourseError(
                    f"release/{assignment}/{path.name} was edited or run after it was generated "
                    f"({cell_label(cell, index)}); generate it again, then release it."
                )


def _content(cell: Any) -> tuple[str, int]:
    return cell["source"], len(cell.get("outputs", []))
