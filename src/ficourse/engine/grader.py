"""The engine's front door: a folder goes in, and graded notebooks come out. Safe to call from many threads."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import psutil

from ..errors import CourseError
from .model import RUN_ONCE, Limits, Master, Result
from .sandbox import confinement, launcher
from .sandbox.launcher import Launcher, Server


@dataclass
class Graded:
    result: Result = field(default_factory=Result)
    notebooks: dict[str, str] = field(default_factory=dict)
    # By notebook, for the proof of a release. Errors may hold hidden values, so they are never stored.
    errors: dict[str, dict[str, str]] = field(default_factory=dict)
    used_objects: dict[str, list[str]] = field(default_factory=dict)
    # Why the grader itself failed, if it did. The next run tries again.
    failure: str = ""


@dataclass(frozen=True)
class Job:
    masters: list[Master]
    launcher: Launcher
    limits: Limits
    readable: list[tuple[str, int]]
    abi: int
    folder: Path = Path()

    def grade(self, folder: Path) -> Graded:
        reply: Graded | CourseError | str = "it ran out of time"
        with contextlib.closing(self.launcher.start("job", "serve", replace(self, folder=folder))) as task:
            try:
                if task.connection.poll(2 * len(self.masters) * self.limits.notebook_seconds + 60):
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
    # Without `fork` the process has a second thread, which confinement would not bind.
    confined = launcher.CAN_FORK and confinement.is_available()
    if not confined and not allow_unconfined:
        raise CourseError(
            "This system cannot confine students' code (that takes Linux 6.2 or later, with Landlock); to run it with "
            "your own rights all the same, set `c.Grading.allow_unconfined = True` in nbgrader_config.py."
        )
    with contextlib.ExitStack() as stack:
        base = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ficourse-", ignore_cleanup_errors=True)))
        files = shutil.copytree(released, base / "files", ignore=shutil.ignore_patterns("*.ipynb"))
        run_once = {
            master.name: [(cell.key, cell.source) for cell in master.cells if RUN_ONCE in cell.tags]
            for master in masters
        }
        setup = {"files": str(files), "run_once": run_once, "fork": launcher.CAN_FORK}
        address = ""
        if launcher.CAN_FORK:
            address = stack.enter_context(contextlib.closing(server or Server())).prepare(setup)
        readable = [
            *confinement.readable_paths(secret),
            (str(files), confinement.READ_FILE | confinement.READ_DIR),
        ]
        yield Job(
            masters,
            Launcher(setup, address),
            limits,
            readable if confined else [],
            confinement.landlock_abi(),
        )
