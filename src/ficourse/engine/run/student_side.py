"""The process that runs a student's code. Once it is confined, nothing that it says is trusted."""

import contextlib
import io
import json
import operator
import os
import pickle
import random
import sys
import time
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..judge import wire
from ..model import Limits

if TYPE_CHECKING:
    from ..run.preloading import Preloaded

# A demand that nothing but the original can meet.
ORIGINAL = "the original"
MUTABLE = (np.ndarray, list, dict, set, pd.DataFrame, pd.Series, np.random.Generator)
OPERATIONS: dict[str, Callable[..., Any]] = {
    "call": lambda function, *arguments, **keywords: function(*arguments, **keywords),
    **{function.__name__: function for function in (getattr, setattr, len, iter, next, str, repr, bool, isinstance)},
    **{
        name: getattr(operator, name)
        for name in ("getitem", "setitem", "eq", "lt", "le", "add", "sub", "mul", "matmul")
    },
}


def serve(connection: Connection, preloaded: "Preloaded", limits: Limits) -> None:
    # A regrade must not depend on luck.
    random.seed(0)
    np.random.seed(0)
    preloaded.shell.limits = limits
    side, pid = _StudentSide(connection, preloaded, os.getcwd()), os.getpid()
    # A student's own `fork` would otherwise leave two processes answering.
    while os.getpid() == pid:
        side.answer(*connection.recv())


class _StudentSide:
    def __init__(self, connection: Connection, preloaded: "Preloaded", scratch: str) -> None:
        self.connection, self.preloaded, self.scratch = connection, preloaded, scratch
        self.shell = preloaded.shell
        self.namespace = preloaded.shell.user_ns
        self.objects: dict[int, Any] = {}
        self.originals = dict(vars(sys.modules["builtins"]))
        self.pid = os.getpid()

    def send(self, **message: Any) -> None:
        if os.getpid() == self.pid:
            self.connection.send_bytes(json.dumps(message).encode())

    def answer(self, request: str, *arguments: Any) -> None:
        started = time.process_time()
        try:
            reply = getattr(self, request)(*arguments)
        except MemoryError:
            # What filled the memory may still hold it, so the next exercise gets a fresh process.
            self.send(fatal="memory")
            os._exit(1)
        self.send(**reply, cpu=time.process_time() - started)

    def replay(self, notebook: str, key: str, source: str) -> dict[str, Any]:
        outputs, variables = self.preloaded.done[notebook, key]
        self.namespace.update(variables)
        self.namespace["In"].append(source)
        self._note_originals(variables)
        return {"outputs": outputs}

    def run(self, source: str, is_students: bool, skip: set[int], demands: set[tuple[str, str]]) -> dict[str, Any]:
        before = dict(self.namespace)
        with self._unshadowed(demands):
            if not is_students:
                os.chdir(self.scratch)
            outputs = self.shell.execute(source, (lambda number: self.send(at=number)) if is_students else None, skip)
        if not is_students:
            self._note_originals({name: value for name, value in self.namespace.items() if name not in before})
        return {"outputs": outputs}

    def _note_originals(self, variables: dict[str, Any]) -> None:
        self.originals |= {
            name: value for name, value in variables.items() if isinstance(value, ModuleType) or callable(value)
        }

    @contextlib.contextmanager
    def _unshadowed(self, demands: set[tuple[str, str]]) -> Iterator[None]:
        """Put `np` or `sum` back for a while, if what has taken its name cannot do what the code asks of it."""
        lifted = {}
        for name, attribute in demands:
            original = self.originals.get(name)
            current = self.namespace.get(name, vars(sys.modules["builtins"]).get(name))
            falls_short = attribute == ORIGINAL or (hasattr(original, attribute) and not hasattr(current, attribute))
            if original is not None and current is not original and falls_short:
                lifted[name], self.namespace[name] = current, original
        try:
            yield
        finally:
            self.namespace.update(
                {name: value for name, value in lifted.items() if self.namespace.get(name) is self.originals[name]}
            )

    def operate(self, operation: str, pickled: bytes, demands: set[tuple[str, str]]) -> dict[str, Any]:
        self.shell.start_capture()
        os.chdir(self.scratch)
        on_names = {
            "fetch": self.namespace.__getitem__,
            "store": self.namespace.__setitem__,
            "delete": self.namespace.__delitem__,
            "seed": lambda python, numpy: (random.setstate(python), np.random.set_state(numpy)),
        }
        reply: dict[str, Any]
        inputs: list[Any] = []
        before: list[Any] = []
        try:
            arguments, keywords = self._unpickle(pickled)
            inputs = [*arguments, *keywords.values()]
            before = [self._state(value) for value in inputs]
            with self._unshadowed(demands if operation != "fetch" else set()):
                value = (OPERATIONS | on_names)[operation](*arguments, **keywords)
            same = [index for index, given in enumerate(inputs) if given is value and isinstance(value, MUTABLE)]
            reply = {"same_as": same[0]} if same else {"value": self._encode(value)}
        except MemoryError:
            raise
        except BaseException as error:
            reply = {"error": [[kind.__name__ for kind in type(error).__mro__], str(error)[:2000]]}
        # As in one kernel, the test sees what the answer did to its arguments, and what it printed.
        after = [self._state(value) for value in inputs]
        reply["changed"] = [
            [index, new] for index, (old, new) in enumerate(zip(before, after, strict=False)) if old != new
        ]
        reply["printed"] = "".join(output["text"] for output in self.shell.outputs if output.get("name") == "stdout")
        return reply

    def _state(self, value: Any) -> Any:
        if not isinstance(value, MUTABLE):
            return None
        return self._encode(value.bit_generator.state if isinstance(value, np.random.Generator) else value)

    def _encode(self, value: Any) -> Any:
        def keep(thing: Any) -> Any:
            self.objects[id(thing)] = thing
            return [id(thing), [[kind.__module__, kind.__name__] for kind in type(thing).__mro__]]

        return wire.encode(value, keep)

    def _unpickle(self, pickled: bytes) -> Any:
        side = self

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, reference: tuple[str, Any]) -> Any:
                kind, key = reference
                if kind == "callback":
                    return lambda *arguments, **keywords: side._call_back(key, arguments, keywords)
                return side.objects[key] if kind == "object" else side.namespace[key]

        return Unpickler(io.BytesIO(pickled)).load()

    def _call_back(self, number: int, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        self.send(callback=number, arguments=self._encode([arguments, keywords]))
        while (message := self.connection.recv())[0] != "returned":
            self.answer(*message)
        value, error = self._unpickle(message[1])
        if error:
            raise error
        return value
