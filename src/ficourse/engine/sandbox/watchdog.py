"""Hold a student's process, and all that it starts, to the limits."""

import contextlib
import os
import signal
import sys
import threading
import time

import psutil

from ..model import MB, Limits

INTERVAL = 0.05


class Watchdog:
    def __init__(self, pid: int, scratch: str, limits: Limits) -> None:
        self.pid, self.scratch, self.limits = pid, scratch, limits
        self.deadline = float("inf")
        self.cause = ""
        self._shipped = self._disk_use()
        self._finished = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def kill(self) -> None:
        if self._finished.is_set():
            return
        self._finished.set()
        with contextlib.suppress(OSError, psutil.Error):
            if sys.platform == "win32":
                for process in self._family():
                    process.kill()
            else:
                os.killpg(self.pid, signal.SIGKILL)

    def _watch(self) -> None:
        while not self._finished.wait(INTERVAL):
            with contextlib.suppress(OSError, psutil.Error):
                if cause := self._breach():
                    self.cause = cause
                    self.kill()

    def _breach(self) -> str:
        if time.monotonic() > self.deadline:
            return "timeout"
        family = self._family()
        if len(family) > self.limits.processes:
            return "processes"
        if sum(process.memory_info().rss for process in family) > self.limits.memory_mb * MB:
            return "memory"
        return "disk" if self._disk_use() - self._shipped > self.limits.disk_mb * MB else ""

    def _family(self) -> list[psutil.Process]:
        if sys.platform == "win32":
            return [*psutil.Process(self.pid).children(recursive=True), psutil.Process(self.pid)]
        family = []
        for pid in psutil.pids():
            with contextlib.suppress(OSError, psutil.Error):
                if os.getpgid(pid) == self.pid:
                    family.append(psutil.Process(pid))
        return family

    def _disk_use(self) -> int:
        total, folders = 0, [self.scratch]
        while folders and time.monotonic() < self.deadline:
            with contextlib.suppress(OSError), os.scandir(folders.pop()) as entries:
                for entry in entries:
                    total += max(4096, entry.stat(follow_symlinks=False).st_size)
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        return total
