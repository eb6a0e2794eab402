"""Run the tests in this process, against answers that run in another, and decide pass or fail."""

import ast
import contextlib
import numbers
import re
import traceback
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import names
from ..model import DISPLAY_ONLY, RUN_ONCE, MasterCell, Verdict
from ..run.runner import Runner, Stopped
from ..run.shell import evaluate
from .remote import AnswerError, Bridge, Handle, TestNamespace

if TYPE_CHECKING:
    from ..run.preloading import Preloaded


@dataclass
class TestRun:
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    # For the instructor alone, when an assignment is generated: these may hold hidden values.
    errors: dict[str, str] = field(default_factory=dict)
    used_objects: list[str] = field(default_factory=list)


def run_tests(runner: Runner, preloaded: "Preloaded") -> TestRun:
    """Nothing that this student process prints is kept, so hidden inputs have no way into the feedback."""
    steps, run = runner.steps, TestRun()
    bridge = Bridge(runner)
    given = {name: preloaded.shell.user_ns[name] for name in ("get_ipython", "__builtins__")}
    namespace = TestNamespace(bridge, __name__="__main__", In=[], **given)
    needed = _steps_that_matter(runner)
    last_test = max((index for index, step in enumerate(steps) if step.role == "test"), default=-1)
    for index, step in enumerate(steps[: last_test + 1]):
        cell = step.master
        if step.cell_type != "code":
            continue
        namespace["In"].append(step.source)
        preloaded.shell.start_capture()
        if cell and cell.role == "test":
            bridge.start_test(index, cell.uses_objects)
            _run_test(index, cell, namespace, run)
        if index in needed:
            runner.run(index)
        if cell and RUN_ONCE in cell.tags:
            namespace.update(preloaded.done[runner.notebook, cell.key][1])
        elif cell and cell.role != "test":
            for statement in names.statements(cell.trusted):
                with contextlib.suppress(Exception, Stopped):
                    evaluate(statement, namespace, cell.key)
            namespace.hand_over(cell.theirs)
    return run


def _steps_that_matter(runner: Runner) -> set[int]:
    """Display cells and the visible part of tests are run only if other code reads what they define."""
    code = {index: step for index, step in enumerate(runner.steps) if step.cell_type == "code"}
    optional = {
        index
        for index, step in code.items()
        if step.master and (step.role == "test" or (DISPLAY_ONLY in step.master.tags and not step.is_edited))
    }
    wanted: set[str] = set()
    needed = set()
    for index, step in reversed(code.items()):
        binds = names.bound(step.statements)
        if index not in optional or binds & wanted:
            needed.add(index)
            wanted |= names.read(step.source)
        if step.master and step.role == "test":
            hidden = step.master.trusted
            wanted |= names.read(hidden) - names.bound(names.statements(hidden))
    return needed


def _run_test(index: int, cell: MasterCell, namespace: TestNamespace, run: TestRun) -> None:
    runner = namespace.bridge.runner
    try:
        runner.revive()
        with runner.timed(cell.trusted):
            value = None
            for statement in names.parse(cell.trusted).body:
                value = evaluate(statement, namespace, cell.key)
            run.verdicts[cell.key] = _by_last_value(value, cell)
    except Stopped as stop:
        runner.casualties.causes[index] = stop
        runner.casualties.steps.add(index)
        runner.suspect(stop, cell.trusted)
        run.verdicts[cell.key] = Verdict(0, f"{cell.key}.{stop.cause}", stop.sentence)
    except Exception as error:
        run.verdicts[cell.key] = _by_error(error, cell)
        lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == cell.key]
        cause = traceback.format_exception_only(error)[-1].strip()[:300]
        run.errors[cell.key] = f"line {lines[0]}: {cause}" if lines else cause
    if namespace.bridge.used_objects:
        run.used_objects.append(cell.key)


def _by_last_value(value: Any, cell: MasterCell) -> Verdict:
    """As in nbgrader, a closing number is partial credit. Unlike there, a closing False fails."""
    points = float(cell.nbgrader["points"])
    if type(value) is Handle or not isinstance(value, (numbers.Real, np.bool_)):
        return Verdict(points)
    score = points * bool(value) if isinstance(value, (bool, np.bool_)) else min(points, max(0.0, float(value)))
    return (
        Verdict(points)
        if score == points
        else Verdict(score, f"{cell.key}.partly_right", "Not every part of the test passed.")
    )


def _by_error(error: Exception, cell: MasterCell) -> Verdict:
    """Only sentences that the instructor wrote out in full are passed on: any other may hold hidden values."""
    if isinstance(error, NotImplementedError):
        return Verdict(0, f"{cell.key}.not_started", "Not started.")
    if isinstance(error, AnswerError):
        return Verdict(0, f"{cell.key}.raised", f"Your code raised {type(error).__name__} on one of the test's inputs.")
    if hasattr(error, "mistake") and hasattr(error, "sentence"):
        prefix = "Not started. " if error.mistake.endswith(".not_started") else ""
        return Verdict(0, error.mistake, prefix + error.sentence)
    if isinstance(error, NameError):
        return Verdict(
            0, f"{cell.key}.not_defined", "A name that the test needs is not defined. Did the answer cell run?"
        )
    written = [
        node.value
        for body in names.statements(cell.trusted)
        for node in ast.walk(body)
        if isinstance(node, ast.Constant)
    ]
    if isinstance(error, AssertionError) and str(error) and str(error) in written:
        labelled = re.fullmatch(r"\[([\w.-]+)\] *(.*)", str(error), re.DOTALL)
        return Verdict(0, *labelled.groups()) if labelled else Verdict(0, f"{cell.key}.failed", str(error))
    return Verdict(0, f"{cell.key}.failed", "Your answer did not give what the test expects.")
