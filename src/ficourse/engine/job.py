"""Grade one submission: read, rebuild, test, and run once more for the figures. Each job has a fresh process."""

import contextlib
import os
import time
import traceback
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from ..errors import CourseError
from ..files import digest, files_below
from .grader import Graded, Job
from .judge.scoring import run_tests
from .model import ANSWERS, RUN_ONCE, Master, NotebookResult, Notes, Step, Unreadable, Verdict
from .reading import Submitted, read_submission
from .rendering import graded_notebook
from .repair.rebuild import Rebuilt, rebuild
from .run.runner import Casualties, Runner, Workplace
from .sandbox import confinement

if TYPE_CHECKING:
    from .run.preloading import Preloaded

DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".md", ".txt", ".jpg", ".jpeg")


def serve(connection: Connection, preloaded: "Preloaded", job: Job) -> None:
    confinement.limit_resources(replace(job.sandbox.limits, disk_mb=max(1000, job.sandbox.limits.disk_mb)))
    try:
        connection.send(grade(job, preloaded))
    except CourseError as error:
        connection.send(error)
    except Exception:
        connection.send(traceback.format_exc())


def grade(job: Job, preloaded: "Preloaded") -> Graded:
    graded = Graded()
    try:
        submitted = read_submission(job.folder, job.sandbox.limits)
    except (Unreadable, OSError) as error:
        submitted = Submitted(broken=[str(error)])
    choices = {master.name: _choose(master, submitted, job.masters, graded) for master in job.masters}
    # Beside a broken file, a blank copy says nothing about the student's work.
    are_answered = all(choice and choice[1].answers for choice in choices.values())
    if not any(choices.values()) or (submitted.broken and not are_answered):
        others = [f"{name} is not this assignment's notebook." for name in submitted.notebooks]
        files = ", ".join(map(str, list(submitted.other_files)[:3])) or "nothing"
        graded.result.unreadable = submitted.broken[:5] or others[:5] or [f"There is no notebook. Found: {files}."]
        for master in job.masters:
            note = Step("markdown", "**This submission is unreadable.** " + " ".join(graded.result.unreadable))
            graded.notebooks[master.name] = graded_notebook(
                master, [note, *rebuild(master, []).steps], {}, {}, job.sandbox.limits
            )
        return graded
    graded.result.doubts += submitted.broken[:5]
    graded.result.repairs += submitted.repairs
    for master in job.masters:
        if choices[master.name] is None:
            graded.result.doubts.append(f"{master.name}.ipynb was not handed in, and counts as blank.")
        path, rebuilt = choices[master.name] or (PurePosixPath(), replace(rebuild(master, []), notes=Notes()))
        graded.result.repairs += rebuilt.notes.repairs
        graded.result.doubts += rebuilt.notes.doubts
        _grade_notebook(job, preloaded, master, rebuilt.steps, _students_files(submitted, path), graded)
    return graded


def _choose(
    master: Master, submitted: Submitted, masters: list[Master], graded: Graded
) -> tuple[PurePosixPath, Rebuilt] | None:
    """The copy with the most answers; among equals the one with the released name, and then the last by name."""
    expected = f"{master.name}.ipynb"
    siblings = {f"{other.name}.ipynb" for other in masters} - {expected}
    copies = {path: rebuild(master, cells) for path, cells in submitted.notebooks.items() if path.name not in siblings}
    copies = {path: rebuilt for path, rebuilt in copies.items() if rebuilt.is_this_notebook}
    if not copies:
        return None
    best = max(copies, key=lambda path: (len(copies[path].answers), str(path) == expected, str(path)))
    if str(best) != expected:
        graded.result.repairs.append(f"Graded {best} as {expected}.")
    rivals = [str(path) for path, rebuilt in copies.items() if rebuilt.answers.items() - copies[best].answers.items()]
    if rivals:
        graded.result.doubts.append(
            f"Graded {best}, by the rule of most answers, but {', '.join(rivals[:3])} has other answers."
        )
    return best, copies[best]


def _students_files(submitted: Submitted, notebook: PurePosixPath) -> dict[str, bytes]:
    beside = [path for path in submitted.other_files if path.is_relative_to(notebook.parent)]
    return {str(path.relative_to(notebook.parent)): submitted.other_files[path] for path in beside}


def _grade_notebook(
    job: Job, preloaded: "Preloaded", master: Master, steps: list[Step], own_files: dict[str, bytes], graded: Graded
) -> None:
    folder = job.sandbox.released_files
    released = {path.relative_to(folder).as_posix(): path for path in files_below(folder)}
    # The helper package is imported from the shared, read-only copy.
    shipped = {name: path.read_bytes() for name, path in released.items() if not name.startswith("course_assets/")}
    files = {name: data for name, data in own_files.items() if not name.startswith("course_assets/")}
    files |= {name: data for name, data in shipped.items() if name not in files or name not in master.editable_files}
    place = Workplace(job.sandbox, files)
    casualties = Casualties(time.monotonic() + job.sandbox.limits.notebook_seconds)
    # The tests get the released files alone.
    with (
        job.sandbox.scratch(shipped) as scratch,
        contextlib.closing(Runner(place, master.name, steps, casualties)) as runner,
    ):
        os.chdir(scratch)
        run = run_tests(runner, preloaded)
        os.chdir(folder)
    casualties.cpu_seconds, casualties.deadline = 0, time.monotonic() + job.sandbox.limits.notebook_seconds
    with contextlib.closing(Runner(place, master.name, steps, casualties)) as runner:
        outputs = {index: runner.run(index) for index, step in enumerate(steps) if step.cell_type == "code"}

    for index, stop in list(casualties.causes.items())[:5]:
        cell = steps[index].master
        graded.result.doubts.append(f"Stopped in {f'`{cell.key}`' if cell else 'an added cell'}: {stop.sentence}")
    graded.result.notebooks[master.name] = result = _notebook_result(steps, run.verdicts)
    documents = [name for name in files if name not in shipped and name.lower().endswith(DOCUMENTS)]
    if documents and set(result.blank_answers) & set(result.answer_digests):
        graded.result.doubts.append(f"An answer is blank, but may be in {documents[0]}, so it is left to the marker.")
        result.blank_answers = [key for key in result.blank_answers if key not in result.answer_digests]
    graded.notebooks[master.name] = graded_notebook(master, steps, outputs, run.verdicts, job.sandbox.limits)
    graded.used_objects[master.name] = run.used_objects
    graded.errors[master.name] = run.errors | {
        cell.key: output["evalue"]
        for cell in master.cells
        if RUN_ONCE in cell.tags
        for output in preloaded.done[master.name, cell.key][0]
        if output["output_type"] == "error"
    }


def _notebook_result(steps: list[Step], verdicts: dict[str, Verdict]) -> NotebookResult:
    """A mark is for the answer at or above its cell; a task's mark is for all the student's work."""
    result, latest_answer = NotebookResult(verdicts), ""
    for step in steps:
        if cell := step.master:
            if cell.role in ANSWERS:
                latest_answer = digest(step.source.split())
                result.blank_answers += [] if step.is_edited else [cell.key]
            if cell.nbgrader.get("task"):
                result.answer_digests[cell.key] = digest([other.source for other in steps if other.is_students])
            elif cell.nbgrader.get("grade"):
                result.answer_digests[cell.key] = latest_answer
    return result
