"""The process that runs a student's code. Once it is confined, nothing that it says is trusted."""

import os
import random
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np

from .. import names
from ..judge.statements import TestRun
from ..model import RUN_ONCE, Limits, Output, Step
from ..repair.carrying_on import CellRun
from ..repair.syntax import without_broken_blocks
from ..repair.variables import Need, Variables
from .calls import Calls, described
from .channel import Channel
from .later_changes import LaterChanges
from .preloading import Preloaded


def serve(connection: Connection, preloaded: Preloaded, limits: Limits) -> None:
    # A regrade must not depend on luck.
    random.seed(0)
    np.random.seed(0)
    preloaded.shell.limits = limits
    # `%cd` would otherwise tell where the instructor keeps the course.
    preloaded.shell.user_ns["_dh"] = [Path.cwd()]
    _StudentSide(connection, preloaded).channel.serve()


class _StudentSide:
    """Each public method is a request that the runner can make."""

    def __init__(self, connection: Connection, preloaded: Preloaded) -> None:
        self.preloaded = preloaded
        self.shell = preloaded.shell
        self.namespace = preloaded.shell.user_ns
        self.channel = Channel(connection, self)
        self.calls = Calls(self.channel, self.namespace)
        self.variables = Variables(self.namespace)
        self.scratch = os.getcwd()
        self.later_changes = LaterChanges(self.scratch)
        self.is_every_place_kept = True
        self.unavailable: set[str] = set()
        # The state that the last cell left, while a test is looking at an earlier one.
        self.live_state: dict[str, Any] | None = None

    def run_cell(self, notebook: str, position: int, step: Step, skip: set[int], tested: list[str]) -> dict[str, Any]:
        self._swap_in(None)
        if not step.is_students:
            os.chdir(self.scratch)
        if step.role == "test":
            if not self.variables.remember_place(position, tested):
                self.is_every_place_kept = False
            remembered, _ = self.variables.places[position]
            self.later_changes.watch(tested, remembered)
        before = dict(self.namespace)
        self.shell.start_capture()
        outputs, is_mended = self._run(notebook, step, skip)
        errors = self.shell.errors
        self.variables.note(self.shell.changes_since(before), position, step, broke_off=bool(errors))
        if any(isinstance(error, MemoryError) for error in errors):
            raise MemoryError
        return {"outputs": outputs, "error": _told(errors[0]) if errors else None, "mended": is_mended}

    def _run(self, notebook: str, step: Step, skip: set[int]) -> tuple[list[Output], bool]:
        """The outputs, and whether lines that are not Python were left out."""
        if step.master and RUN_ONCE in step.master.tags and not step.is_edited:
            finished = self.preloaded.finished[notebook, step.key]
            self.namespace.update(finished.variables | (self._students_own() if step.only_fills else {}))
            self.shell.add_to_history(step.source)
            return finished.outputs, False
        if not step.is_students:
            kept = self._students_own() if step.only_fills else {}
            outputs = self.shell.execute(step.source)
            self.namespace.update(kept)
            return outputs, False

        scaffold = step.master.source if step.master else ""
        run = CellRun(self.variables, self.unavailable, skip, lambda number: self.channel.send(at=number), scaffold)
        if step.only_fills:
            run.only_fill()
        outputs = self.shell.execute(step.source, run.run_statements)
        errors = self.shell.errors
        mended = ""
        if errors and isinstance(errors[0], SyntaxError) and not names.statements(step.source):
            mended = without_broken_blocks(step.source)
            run.only_fill()
            self.shell.execute(mended, run.run_statements)
            self.shell.errors = errors
        run.finish()
        return outputs, bool(names.bound(names.statements(mended)))

    def _students_own(self) -> dict[str, Any]:
        """A given cell that was put back must not overwrite these, since the student never saw it do so."""
        found = self.variables.found()
        latest = {name: versions[-1] for name, versions in self.variables.versions.items() if versions}
        return {name: found[name] for name in found.keys() & latest.keys() if latest[name].step.is_students}

    def count_as_run(self, source: str) -> dict[str, Any]:
        self.shell.add_to_history(source)
        return {}

    def can_go_back(self) -> dict[str, Any]:
        """Whether `go_back` would give each test just what it found at its place."""
        return {"is_exact": self.is_every_place_kept and not self.later_changes.are_there_any()}

    def go_back(self, position: int | None) -> dict[str, Any]:
        """Take up the state that the test at this position found, or with None the present one."""
        self._swap_in(None if position is None else self.variables.state_at(position))
        return {}

    def fill(self, position: int, need: Need) -> dict[str, Any]:
        """Like `go_back`, and then fill in what is missing."""
        self.go_back(position)
        return self._take(self.variables.fills(position, need))

    def fill_everything(self, shared_names: set[str]) -> dict[str, Any]:
        """In the present state."""
        self.go_back(None)
        return self._take(self.variables.fills(None, Need(list(self.variables.versions), [], shared_names)))

    def _take(self, fills: dict[str, Any]) -> dict[str, Any]:
        self.namespace.update(fills)
        return {"filled": sorted(fills)}

    def _swap_in(self, state: dict[str, Any] | None) -> None:
        """Functions hold on to this very dictionary, so its contents are exchanged."""
        if state is None:
            state, self.live_state = self.live_state, None
        elif self.live_state is None:
            self.live_state = dict(self.namespace)
        if state is not None:
            self.namespace.clear()
            self.namespace.update(state)

    def operate(self, operation: str, pickled: bytes) -> dict[str, Any]:
        self.shell.start_capture()
        os.chdir(self.scratch)
        return self.calls.operate(operation, pickled)

    def run_test(self, position: int | None, source: str, key: str) -> dict[str, Any]:
        """For a test that needs this process. With a position, it is run in its place among the cells."""
        self.shell.start_capture()
        os.chdir(self.scratch)
        if position is not None:
            self._swap_in(None)
            self.variables.remember_place(position, [])
            self.shell.add_to_history(source)
        run = TestRun(source, key)
        try:
            return {"credit": run.run(self.namespace)}
        except MemoryError:
            raise
        except BaseException as error:
            return {"error": described(error), "line": run.line}
        finally:
            # As after any cell, this closes the figures that it drew.
            self.shell.events.trigger("post_execute")


def _told(error: BaseException) -> dict[str, str]:
    """What a check has told the student. An ordinary error has none of these."""
    if not hasattr(error, "mistake") or not hasattr(error, "sentence"):
        return {}
    details = getattr(error, "details", str(error).partition("\n\n")[2])
    return {"mistake": str(error.mistake), "sentence": str(error.sentence), "details": str(details)}
