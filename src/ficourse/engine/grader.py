"""The engine's front door: a folder goes in, and graded notebooks come out. Safe to call from many threads."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import psutil

from ..errors import CourseError
from .model import RUN_ONCE, Limits, Master, Result
from .sandbox.launcher import Server
from .sandbox.process import Sandbox, open_sandbox


@dataclass
class Graded:
    result: Result = field(default_factory=Result)
    notebooks: dict[str, str] = field(default_factory=dict)
    # By notebook, for the proof of a release. Errors may hold hidden values, so they are never stored.
    errors: dict[str, dict[str, str]] = field(default_factory=dict)
    tests_that_met_an_object: dict[str, list[str]] = field(default_factory=dict)
    # A busy machine may have played a part, so the caller should try once more with nothing else running.
    has_timed_out: bool = False
    # Why the grader itself failed, if it did. The next run tries again.
    failure: str = ""


@dataclass(frozen=True)
class Job:
    masters: list[Master]
    sandbox: Sandbox
    folder: Path = Path()

    def grade(self, folder: Path) -> Graded:
        reply: Graded | CourseError | str = "it ran out of time"
        with contextlib.closing(self.sandbox.launcher.start("job", "serve", replace(self, folder=folder))) as task:
            try:
                if task.connection.poll(2 * len(self.masters) * self.sandbox.limits.notebook_seconds + 60):
                    reply = task.connection.recv()
                else:
                    psutil.Process(task.pid).kill()
            except (EOFError, OSError):
                reply = "its process died"
        if isinstance(reply, CourseError):
            raise reply
        if isinstance(reply, str):
            cause = reply.strip().splitlines()[-1].partition(":")[0]
            return Graded(Result(unreadable=[f"The grader failed on this submission: {cause}."]), failure=reply)
        return reply


@contextlib.contextmanager
def grader(
    masters: list[Master],
    released: Path,
    limits: Limits,
    secret: list[Path],
    allow_unconfined: bool,
    server: Server | None = None,
) -> Iterator[Job]:
    """`server` is one that the caller started early. `secret` lists folders that student code must not read."""
    run_once = {
        master.name: [(cell.key, cell.source) for cell in master.cells if RUN_ONCE in cell.tags] for master in masters
    }
    with open_sandbox(released, run_once, limits, secret, allow_unconfined, server) as sandbox:
        yield Job(masters, sandbox)
