"""A confined process for a student's code, with a scratch folder and a watchdog."""

import contextlib
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from ...errors import CourseError
from ..model import Limits
from . import confinement, launcher
from .launcher import Launcher, Server
from .watchdog import Watchdog


@dataclass(frozen=True)
class Sandbox:
    """What it takes to start a student's process."""

    launcher: Launcher
    limits: Limits
    # One read-only copy of the released files, which all processes share.
    released_files: Path
    # Empty where the instructor has accepted to do without confinement.
    readable: list[tuple[str, int]]
    abi: int

    @contextlib.contextmanager
    def scratch(self, files: dict[str, bytes]) -> Iterator[str]:
        with (
            contextlib.suppress(RecursionError),
            tempfile.TemporaryDirectory(dir=self.released_files.parent, ignore_cleanup_errors=True) as folder,
        ):
            for name, content in files.items():
                with contextlib.suppress(OSError):
                    Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                    Path(folder, name).write_bytes(content)
            yield folder


@contextlib.contextmanager
def open_sandbox(
    released: Path,
    run_once: dict[str, list[tuple[str, str]]],
    limits: Limits,
    secret: list[Path],
    allow_unconfined: bool,
    server: Server | None = None,
) -> Iterator[Sandbox]:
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
        setup = {"files": str(files), "run_once": run_once, "fork": launcher.CAN_FORK}
        address = ""
        if launcher.CAN_FORK:
            address = stack.enter_context(contextlib.closing(server or Server())).prepare(setup)
        readable = [*confinement.readable_paths(secret), (str(files), confinement.READ_FILE | confinement.READ_DIR)]
        yield Sandbox(Launcher(setup, address), limits, files, readable if confined else [], confinement.landlock_abi())


class StudentProcess:
    """Runs `run.student_side.serve`, confined, in a fresh folder that holds these files."""

    def __init__(self, sandbox: Sandbox, files: dict[str, bytes]) -> None:
        with contextlib.ExitStack() as cleanup:
            scratch = cleanup.enter_context(sandbox.scratch(files))
            task = sandbox.launcher.start("sandbox.process", "_enter", (sandbox, scratch))
            cleanup.callback(task.close)
            # The last pickle that is read from this process: it has run no student code yet.
            if problem := task.connection.recv():
                raise CourseError(f"Student code cannot be confined here ({problem}); see docs/grading.md.")
            self._watchdog = Watchdog(task.pid, scratch, sandbox.limits)
            cleanup.callback(self._watchdog.kill)
            self._cleanup = cleanup.pop_all()
        self.connection = task.connection
        # What has been counted against the time limits so far.
        self.seconds_used = 0.0

    @property
    def exceeded(self) -> str:
        """The limit for which the process was killed, if any: timeout, memory, processes or disk."""
        return self._watchdog.cause

    @contextlib.contextmanager
    def limited_to(self, seconds: float) -> Iterator[None]:
        started = time.monotonic()
        self._watchdog.deadline = started + seconds
        try:
            yield
        finally:
            self._watchdog.deadline = float("inf")
            self.seconds_used += time.monotonic() - started

    def close(self) -> None:
        self._cleanup.close()


def _enter(connection: Connection, preloaded: Any, argument: tuple[Sandbox, str]) -> None:
    from ..run import student_side

    sandbox, scratch = argument
    if sys.platform != "win32":
        if os.getpgid(0) != os.getpid():
            os.setpgid(0, 0)
        os.nice(2)
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2) if sandbox.readable else (1, 2):
        os.dup2(null, descriptor)
    os.chdir(scratch)
    os.environ.update(HOME=scratch, TMPDIR=scratch)
    tempfile.tempdir = scratch
    sys.path.insert(0, scratch)
    confinement.limit_resources(sandbox.limits)
    try:
        if sandbox.readable:
            confinement.confine(scratch, sandbox.readable, sandbox.abi)
    except Exception as error:
        return connection.send(str(error))
    connection.send("")
    student_side.serve(connection, preloaded, sandbox.limits)
