"""Grade one submission: read it, rebuild it, judge it and write it out. Each job has a fresh, trusted process."""

import hashlib
import os
import traceback
from collections import defaultdict
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from ..errors import CourseError
from ..files import digest, files_below
from . import names
from .copies import Chosen, choose
from .grader import Graded, Job
from .holding import Holding, is_unanswered
from .judge.notebook import Judge, Judged
from .judge.scoring import not_started
from .model import ANSWERS, RUN_ONCE, Master, MasterCell, NotebookResult, Notes, Step, Unreadable
from .reading import Submitted, read_submission
from .rendering import graded_notebook
from .repair.rebuild import rebuild
from .sandbox import confinement

if TYPE_CHECKING:
    from .run.preloading import Preloaded

# The helper package is imported from the shared, read-only copy.
HELPERS = "course_assets"
# These come with the zip, or are written by a run, and hold no answer.
NO_ANSWER_IN = ("README.md", "requirements.txt", "*.csv", "*.tsv", "*.pyc", "*.npy", "*.npz", "*.pkl", "*.log")
MOST_NOTES = 5


def serve(connection: Connection, preloaded: "Preloaded", job: Job) -> None:
    limits = job.sandbox.limits
    seconds = len(job.masters) * limits.notebook_seconds
    confinement.limit_resources(replace(limits, notebook_seconds=seconds, disk_mb=max(1000, limits.disk_mb)))
    try:
        connection.send(_Submission(job, preloaded).grade())
    except CourseError as error:
        connection.send(error)
    except Exception:
        connection.send(traceback.format_exc())


class _Submission:
    def __init__(self, job: Job, preloaded: "Preloaded") -> None:
        self.job = job
        self.preloaded = preloaded
        self.limits = job.sandbox.limits
        self.graded = Graded()
        self.result = self.graded.result
        try:
            self.submitted = read_submission(job.folder, self.limits)
        except (Unreadable, OSError) as error:
            self.submitted = Submitted(broken=[str(error)])
        folder = job.sandbox.released_files
        released = {
            path.relative_to(folder): path
            for path in files_below(folder)
            if HELPERS not in path.relative_to(folder).parts
        }
        self.shipped = {name.as_posix(): path.read_bytes() for name, path in released.items()}

    def grade(self) -> Graded:
        submitted, masters = self.submitted, self.job.masters
        choices = {master.name: choose(master, submitted, masters, self.result) for master in masters}
        # Beside a broken file, a blank copy says nothing about the student's work.
        are_answered = all(chosen and chosen.rebuilt.answers for chosen in choices.values())
        if not any(choices.values()) or (submitted.broken and not are_answered):
            return self._unreadable()
        self.result.doubts += submitted.broken[:MOST_NOTES]
        self.result.repairs += submitted.repairs
        stray_files = self._stray_files([chosen for chosen in choices.values() if chosen])
        for master in masters:
            chosen = choices[master.name]
            if chosen is None:
                self.result.doubt(f"{master.name}.ipynb was not handed in, and counts as blank.")
                chosen = Chosen(PurePosixPath(), replace(rebuild(master, []), notes=Notes()))
            self.result.repairs += chosen.rebuilt.notes.repairs
            self.result.doubts += chosen.rebuilt.notes.doubts
            self._grade_notebook(master, chosen, stray_files)
        return self.graded

    def _unreadable(self) -> Graded:
        submitted = self.submitted
        others = [f"{name} is not this assignment's notebook." for name in submitted.notebooks]
        files = [str(name) for name in [*submitted.other_files, *submitted.checkpoints]]
        nothing = [f"There is no notebook. Found: {', '.join(files[:3]) or 'nothing'}."]
        self.result.unreadable = (submitted.broken or others or nothing)[:MOST_NOTES]
        self.result.files_to_open = files[:MOST_NOTES]
        note = Step("markdown", "**This submission is unreadable.** " + " ".join(self.result.unreadable))
        for master in self.job.masters:
            steps = [note, *rebuild(master, []).steps]
            self.graded.notebooks[master.name] = graded_notebook(master, steps, {}, {}, self.limits)
        return self.graded

    def _stray_files(self, choices: list[Chosen]) -> list[PurePosixPath]:
        """Files that may hold an answer which cannot be graded."""
        known = {path for chosen in choices for path in [chosen.path, *chosen.rivals]}
        shipped_names = {PurePosixPath(name).name for name in self.shipped}
        files = [
            path
            for path in self.submitted.other_files
            if path.name not in shipped_names and HELPERS not in path.parts and not any(map(path.match, NO_ANSWER_IN))
        ]
        return files + [path for path in self.submitted.notebooks if path not in known] + self.submitted.broken_files

    def _working_files(self, master: Master, notebook: PurePosixPath) -> dict[str, bytes]:
        """The student's files beside the notebook, and over them the released ones that are not theirs to edit."""
        files = {
            str(path.relative_to(notebook.parent)): data
            for path, data in self.submitted.other_files.items()
            if path.is_relative_to(notebook.parent) and HELPERS not in path.parts
        }
        editable = files.keys() & set(master.editable_files)
        return files | {name: data for name, data in self.shipped.items() if name not in editable}

    def _grade_notebook(self, master: Master, chosen: Chosen, stray_files: list[PurePosixPath]) -> None:
        steps, sandbox = chosen.rebuilt.steps, self.job.sandbox
        judge = Judge(sandbox, self.preloaded, self._working_files(master, chosen.path), master, steps)
        # Trusted tests see the released files alone.
        with sandbox.scratch(self.shipped) as scratch:
            os.chdir(scratch)
            judged = judge.judge(self.result)
            os.chdir(sandbox.released_files)
        for position, step in enumerate(steps):
            if step.role == "test":
                step.is_copy = position != judged.places[step.key]

        notebook = self.result.notebooks[master.name] = _notebook_result(master, steps, judged)
        for key, hold in Holding(master, chosen, judged, stray_files).holds().items():
            notebook.held[key] = hold.reason
            notebook.blank_answers = [blank for blank in notebook.blank_answers if blank != key]
            if hold.file or hold.text:
                files = [hashlib.sha256(self.submitted.other_files.get(path, b"")).hexdigest() for path in stray_files]
                notebook.helper_digests[key] = digest(hold.text, files)
            if hold.file:
                to_open = [*self.result.files_to_open, *map(str, [hold.file, *stray_files])]
                self.result.files_to_open = list(dict.fromkeys(to_open))[:MOST_NOTES]
        for position, stop in list(judged.stops.causes.items())[:MOST_NOTES]:
            place = f"`{steps[position].key}`" if steps[position].master else "an added cell"
            self.result.doubt(f"Stopped in {place}: {stop.sentence}")
        self.graded.has_timed_out |= any(
            stop.cause in ("timeout", "out_of_time") for stop in judged.stops.causes.values()
        )
        outputs = {position: cell.outputs for position, cell in judged.cells.items()}
        self.graded.notebooks[master.name] = graded_notebook(master, steps, outputs, notebook.verdicts, self.limits)
        self._note_for_the_proof(master, judged)

    def _note_for_the_proof(self, master: Master, judged: Judged) -> None:
        outcomes = judged.outcomes
        self.graded.tests_that_met_an_object[master.name] = [key for key in outcomes if outcomes[key].met_an_object]
        errors = self.graded.errors[master.name] = {key: outcomes[key].error for key in outcomes if outcomes[key].error}
        for cell in master.cells:
            outputs = self.preloaded.finished[master.name, cell.key].outputs if RUN_ONCE in cell.tags else []
            errors.update((cell.key, output["evalue"]) for output in outputs if output["output_type"] == "error")


def _notebook_result(master: Master, steps: list[Step], judged: Judged) -> NotebookResult:
    """A mark is for the answer at or above its cell; a task's mark is for all the student's work."""
    result = NotebookResult()
    step_of = {step.key: step for step in steps if not step.is_copy}
    latest_answer = ""
    for cell in master.cells:
        if cell.role in ANSWERS:
            latest_answer = digest(step_of[cell.key].source.split())
            is_marked_by_hand = cell.role == "written" or cell.nbgrader.get("grade")
            if not step_of[cell.key].is_edited and (is_marked_by_hand or is_unanswered(cell, steps)):
                result.blank_answers.append(cell.key)
        if cell.nbgrader.get("task"):
            result.answer_digests[cell.key] = digest([step.source for step in steps if step.is_students])
        elif cell.nbgrader.get("grade"):
            result.answer_digests[cell.key] = latest_answer
            result.helper_digests[cell.key] = digest(
                _helpers_of(master.answers_for(cell), steps) if cell.role == "test" else []
            )
        if cell.role == "test":
            verdict = judged.outcomes[cell.key].verdict
            answers = master.answers_for(cell)
            is_untouched = bool(answers) and all(answer.key in result.blank_answers for answer in answers)
            has_no_better_words = verdict.has_failed and not verdict.mistake.endswith(".not_started")
            result.verdicts[cell.key] = not_started(cell) if is_untouched and has_no_better_words else verdict
    return result


def _helpers_of(answers: list[MasterCell], steps: list[Step]) -> list[list[str]]:
    """The words of the student's cells that define these answers, or that they call on."""
    code_of: dict[str, list[str]] = defaultdict(list)
    for step in steps:
        for name in names.bound(step.statements) if step.is_edited else []:
            code_of[name].append(step.source)
    start = {name for answer in answers for name in answer.defines}
    sources = {source for name in names.reached(start, code_of) for source in code_of.get(name, [])}
    return [source.split() for source in sorted(sources)]
