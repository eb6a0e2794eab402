"""`ficourse grade`: import, grade, and write feedback and exports."""

from argparse import Namespace
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from ..course import Course, log
from ..engine.model import GRADED
from ..engine.sandbox.launcher import Server
from ..errors import CourseError
from ..files import shown_path
from ..gradebook import store
from ..gradebook.autograding import current_release, grade
from ..gradebook.standings import Standing, items_of, standings
from ..lms.downloads import open_download
from ..lms.importing import import_download, update_roster
from ..lms.sheets import load_sheet
from ..reports.exports import export, exported_score
from ..reports.feedback import write_feedback

WHOLE_TABLE_UP_TO = 40


@dataclass(frozen=True)
class GradeOptions:
    download: Path | None = None
    sheet: Path | None = None
    column: str | None = None
    jobs: int | None = None
    force: bool = False
    automatic_only: bool = False


def grade_class(course: Course, assignment: str, options: GradeOptions, server: Server | None = None) -> None:
    course.require(assignment)
    with course.lock():
        with course.gradebook() as gradebook:
            earlier = store.load_release(gradebook, assignment)
        before = _scores(standings(course, assignment, earlier.masters)) if earlier else {}
        if options.download:
            if options.download.resolve().is_relative_to(course.root / course.directory.submitted_directory):
                raise CourseError("What is in submitted/ needs no importing; leave out --from.")
            notebooks = [path.stem for path in course.folder("source", assignment).glob("*.ipynb")]
            with open_download(options.download, [*notebooks, assignment]) as download:
                import_download(course, assignment, download, options.force)
        if not (students := course.submitters(assignment)):
            raise CourseError(
                f"There are no submissions of {assignment}; give a download with --from, or run `nbgrader collect`."
            )
        sheet = load_sheet(course, assignment, options.sheet, options.column)
        update_roster(course, assignment, sheet)
        current = current_release(course, assignment, regenerate=True)
        fresh = grade(course, assignment, current, students, options.force, options.jobs, server)
        everyone = standings(course, assignment, current.masters)
        for standing in everyone:
            if standing.submitted:
                write_feedback(course, assignment, current.masters, standing, options.force)
        folder, remarks = export(course, assignment, current.masters, everyone, sheet, options.automatic_only)

    log.info(_table(everyone, sum(item.points for item in items_of(current.masters))))
    counts = ", ".join(f"{count} {status}" for status, count in Counter(s.status for s in everyone).items())
    log.info(f"{assignment}: {counts}. Ran {len(fresh)}; {len(students) - len(fresh)} were up to date.")
    changes = [
        f"{name}: {before[name]} -> {now}" for name, now in _scores(everyone).items() if before.get(name, now) != now
    ]
    if changes or (options.force and before):
        log.info("\n  ".join(["Scores that changed:", *changes]) if changes else "No score changed.")
    if held := [s.student for s in everyone if s.submitted and exported_score(s, options.automatic_only) is None]:
        names = ", ".join(held[:WHOLE_TABLE_UP_TO]) + (
            " and others (see grades.csv)" if held[WHOLE_TABLE_UP_TO:] else ""
        )
        advice = "" if options.automatic_only else " Mark in Formgrader and run this again, or export with --auto-only."
        log.info(f"Not final, so left empty in the exports ({len(held)}): {names}.{advice}")
    for remark in remarks:
        log.warning(remark)
    log.info(f"In {shown_path(folder)}: {', '.join(sorted(path.name for path in folder.glob('[!.]*')))}")


def _scores(everyone: list[Standing]) -> dict[str, str]:
    return {s.student: f"{round(s.score, 2):g}" if s.has_score else "no score" for s in everyone if s.submitted}


def _table(everyone: list[Standing], most: float) -> str:
    listed = [s for s in everyone if s.status != GRADED or len(everyone) <= WHOLE_TABLE_UP_TO]
    width = max(len(standing.student) for standing in everyone)
    lines = [f"\n{'student':<{width}}  {f'of {most:g}':>6}  status"]
    for standing in listed:
        score = f"{round(standing.score, 2):g}{' ' if standing.is_final else '*'}" if standing.has_score else "- "
        lines.append(
            f"{standing.student:<{width}}  {score:>6}  {standing.status:<12}  {' '.join(standing.notes)}".rstrip()
        )
    if others := [s.score for s in everyone if s.status == GRADED and len(everyone) > WHOLE_TABLE_UP_TO]:
        lines.append(f"and {len(others)} graded as they came, with a mean of {sum(others) / len(others):.1f}")
    if any(standing.has_score and not standing.is_final for standing in listed):
        lines.append("* a written answer is still to be marked")
    return "\n".join(lines) + "\n"


def run(arguments: Namespace) -> None:
    options = GradeOptions(
        arguments.download, arguments.sheet, arguments.column, arguments.jobs, arguments.force, arguments.auto_only
    )
    grade_class(Course.load(Path.cwd()), arguments.assignment.rstrip("/"), options, arguments.server)
