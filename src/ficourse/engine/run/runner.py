"""Run a rebuilt notebook's cells in a student process, and carry on when that process dies."""

import ast
import contextlib
import itertools
import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from .. import names
from ..model import MB, RUN_ONCE, Limits, Output, Step, error_output
from ..sandbox.process import Sandbox, StudentProcess
from .student_side import ORIGINAL

MAX_MESSAGE_BYTES = 64 * MB


class Stopped(BaseException):
    """The student's process is gone. Not an Exception, so that no test mistakes it for an answer's error."""

    def __init__(self, cause: str, limits: Limits) -> None:
        self.cause = cause
        self.sentence = {
            "timeout": f"The code did not finish in time (limit: {limits.cell_seconds:g} s). Is there an endless loop?",
            "out_of_time": f"This was not run: the notebook had used up its {limits.notebook_seconds:g} s.",
            "memory": f"The code used more than the limit of {limits.memory_mb} MB of memory.",
            "processes": f"The code started more than the limit of {limits.processes} processes.",
            "disk": f"The code wrote more than the limit of {limits.disk_mb} MB of files.",
            "exited": "The code ended or crashed its Python process, or gave a result too large to pass on.",
        }[cause]


@dataclass
class Casualties:
    """What has killed a process so far, so that no limit is waited for twice."""

    deadline: float
    statements: dict[int, set[int]] = field(default_factory=lambda: defaultdict(set))
    steps: set[int] = field(default_factory=set)
    causes: dict[int, Stopped] = field(default_factory=dict)
    # Answers that were running when a timeout came. Each further use gets a tenth of the time.
    suspects: set[str] = field(default_factory=set)
    cpu_seconds: float = 0.0


@dataclass(frozen=True)
class Workplace:
    """What it takes to start a student process for one notebook."""

    sandbox: Sandbox
    files: dict[str, bytes]


class Runner:
    def __init__(self, place: Workplace, notebook: str, steps: list[Step], casualties: Casualties) -> None:
        self.place, self.notebook, self.steps, self.casualties = place, notebook, steps, casualties
        self.limits = place.sandbox.limits
        self.answer_names = {name for step in steps if step.master for name in step.master.defines}
        self.history: list[int] = []
        self._task: StudentProcess | None = None
        self._cleanup = contextlib.ExitStack()
        self._statement: Any = None

    def close(self) -> None:
        self._task = None
        self._cleanup.close()

    def run(self, index: int) -> list[Output]:
        """The step's outputs. A statement that kills the process is left out, and the rest is run without it."""
        outputs = None
        while outputs is None and index not in self.casualties.steps:
            try:
                self.revive()
                outputs = self._attempt(index)
            except Stopped as stop:
                self.casualties.causes.setdefault(index, stop)
                break
        self.history.append(index)
        cause = self.casualties.causes.get(index)
        return (outputs or []) + ([error_output("Stopped", cause.sentence)] if cause else [])

    def _attempt(self, index: int) -> list[Output] | None:
        step, casualties = self.steps[index], self.casualties
        self._statement = None
        if step.master and RUN_ONCE in step.master.tags and not step.is_edited:
            request: tuple[Any, ...] = ("replay", self.notebook, step.master.key, step.source)
        else:
            request = ("run", step.source, step.is_students, casualties.statements[index], self.demands(index))
        try:
            with self.timed(step.source):
                outputs = self.exchange(request).get("outputs")
            return outputs if isinstance(outputs, list) else []
        except Stopped as stop:
            casualties.causes.setdefault(index, stop)
            body, guilty = step.statements, step.source
            if self._statement in range(len(body)) and self._statement not in casualties.statements[index]:
                casualties.statements[index].add(self._statement)
                guilty = names.text([body[int(self._statement)]])
            else:
                casualties.steps.add(index)
            self.suspect(stop, guilty)
            return None

    def suspect(self, stop: Stopped, source: str) -> None:
        if stop.cause == "timeout":
            self.casualties.suspects |= names.words(source) & self.answer_names

    def demands(self, index: int) -> set[tuple[str, str]]:
        """What this step, or a function that it may call, asks of each name."""
        code = [step.source for step in self.steps[:index] if step.cell_type == "code" and step.is_students]
        functions = [source for source in code if "def " in source or "lambda" in source]
        demands = {demand for source in [*functions, self.steps[index].source] for demand in names.demands(source)}
        # A built-in that is assigned to after the last function is not what that function was written for.
        since = itertools.takewhile(
            lambda statement: not isinstance(statement, names.DEFINITIONS),
            (statement for source in reversed(code) for statement in reversed(names.statements(source))),
        )
        overwritten = (
            names.bound(s for s in since if isinstance(s, ast.Assign)) if self.steps[index].role == "test" else set()
        )
        return demands | {(name, ORIGINAL) for name in overwritten & names.BUILTINS if (name, "__call__") in demands}

    def revive(self) -> None:
        """Make sure that there is a process, and that it has run the steps so far."""
        while self._task is None:
            if time.monotonic() > self.casualties.deadline:
                raise Stopped("out_of_time", self.limits)
            self._start()
            for index in self.history:
                if index not in self.casualties.steps and self._attempt(index) is None:
                    break

    def _start(self) -> None:
        self._task = self._last = StudentProcess(self.place.sandbox, self.place.files)
        self._cleanup.callback(self._task.close)

    @contextlib.contextmanager
    def timed(self, source: str) -> Iterator[None]:
        seconds = float(self.limits.cell_seconds)
        if names.words(source) & self.casualties.suspects:
            seconds = max(seconds / 10, min(seconds, 1))
        with self._last.limited_to(min(seconds, self.casualties.deadline - time.monotonic())):
            yield

    def exchange(self, request: tuple[Any, ...], on_callback: Callable[[Any], bytes] | None = None) -> dict[str, Any]:
        if self._task is None:
            raise Stopped(self._last.exceeded or "exited", self.limits)
        connection, cause = self._task.connection, "exited"
        with contextlib.suppress(OSError, EOFError, ValueError, TypeError, LookupError, RecursionError):
            connection.send(request)
            while "fatal" not in (reply := dict(json.loads(connection.recv_bytes(MAX_MESSAGE_BYTES)))):
                if "at" in reply:
                    self._statement = reply["at"]
                elif "callback" in reply and on_callback:
                    connection.send(("returned", on_callback(reply)))
                else:
                    self.casualties.cpu_seconds += min(max(0.0, float(reply["cpu"])), self.limits.cell_seconds)
                    return reply
            cause = "memory"
        self.close()
        raise Stopped(self._last.exceeded or cause, self.limits)
