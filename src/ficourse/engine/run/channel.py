"""The student's end of the connection to the grader. Requests come as pickles, and only JSON goes back."""

import contextlib
import json
import os
import sys
import threading
from collections.abc import Iterator
from multiprocessing.connection import Connection
from typing import Any


class Channel:
    def __init__(self, connection: Connection, handler: Any) -> None:
        """A request names a method of `handler`, which returns the reply."""
        self.connection = connection
        self.handler = handler
        self.pid = os.getpid()
        self.lock = threading.RLock()

    def serve(self) -> None:
        # A student's own `fork` would otherwise leave two processes answering.
        while os.getpid() == self.pid:
            self._answer(*self.connection.recv())

    def send(self, **message: Any) -> None:
        if os.getpid() == self.pid:
            with self.lock:
                self.connection.send_bytes(json.dumps(message).encode())

    def ask(self, **message: Any) -> bytes:
        """Put a question to the grader, from any of the student's threads or processes."""
        with self._turn():
            self.connection.send_bytes(json.dumps(message).encode())
            request, *arguments = self.connection.recv()
            while request != "returned":
                self._answer(request, *arguments)
                request, *arguments = self.connection.recv()
        return arguments[0]

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        with self.lock:
            if sys.platform == "linux":
                os.lockf(self.connection.fileno(), os.F_LOCK, 0)
            try:
                yield
            finally:
                if sys.platform == "linux":
                    os.lockf(self.connection.fileno(), os.F_ULOCK, 0)

    def _answer(self, request: str, *arguments: Any) -> None:
        try:
            reply = getattr(self.handler, request)(*arguments)
        except MemoryError:
            # What filled the memory may still hold it, so the next exercise gets a fresh process.
            self.send(fatal="memory")
            os._exit(1)
        self.send(**reply)
