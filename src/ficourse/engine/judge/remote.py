"""A trusted test's view of a student's names: plain values are copied over, and functions are called from afar."""

import builtins
import contextlib
import io
import pickle
import reprlib
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Any

import numpy as np
import pandas as pd

from .. import names
from ..run.runner import Runner
from . import wire


class AnswerError:
    """Marks an exception that the student's code raised. Its text may hold hidden inputs."""


class Bridge:
    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        self.start_test()

    def start_test(self) -> None:
        self.callbacks: list[Callable[..., Any]] = []
        # Whether the test met something that is not plain data, which it can do little with.
        self.met_an_object = False
        self.ran_students_code = False
        self._last_call: tuple[Any, ...] | None = None

    def operate(self, operation: str, /, *arguments: Any, **keywords: Any) -> Any:
        self.ran_students_code |= operation != "fetch"
        reply = self.runner.exchange(("operate", operation, self._pickle((arguments, keywords))), self._call_back)
        inputs = [*arguments, *keywords.values()]
        for index, state in reply.get("changed", []):
            _overwrite(inputs[index], self._decode(state))
        error = rebuilt_error(*reply["error"]) if "error" in reply else None
        value = inputs[reply["same_as"]] if "same_as" in reply else self._decode(reply.get("value"))
        if operation == "call":
            self._last_call = inputs[1:], value, error
        if error:
            raise error
        return value

    def last_call(self) -> str:
        """The arguments of the latest call of an answer, and what came back."""
        if self._last_call is None:
            return ""
        inputs, value, error = self._last_call
        lines = [f"Argument {number}: {_shown(given)}" for number, given in enumerate(inputs, 1)]
        lines.append(f"Raised {type(error).__name__}: {error}" if error else f"Returned: {_shown(value)}")
        return "\n".join(lines)[:3000].encode("utf-8", "replace").decode()

    def _decode(self, node: Any) -> Any:
        def stand_in(reference: list[Any]) -> Remote:
            kind, key, type_name = reference
            self.met_an_object |= kind == "object"
            return STAND_INS[kind](self, key, str(type_name))

        return wire.decode(node, stand_in)

    def _pickle(self, value: Any) -> bytes:
        def reference(thing: Any) -> tuple[str, Any] | None:
            kind = type(thing)
            if issubclass(kind, Remote):
                return "object", thing._key
            if kind is type and thing.__module__ == "__main__":
                return "name", thing.__name__
            if kind is MethodType or (kind is FunctionType and _is_local(thing)):
                # A test's own function runs here, so what it knows stays here.
                self.callbacks.append(thing)
                return "callback", len(self.callbacks) - 1
            return None

        class Pickler(pickle.Pickler):
            persistent_id = staticmethod(reference)

        buffer = io.BytesIO()
        Pickler(buffer, pickle.HIGHEST_PROTOCOL).dump(value)
        return buffer.getvalue()

    def _call_back(self, message: dict[str, Any]) -> bytes:
        try:
            arguments, keywords = self._decode(message["arguments"])
            return self._pickle((self.callbacks[message["callback"]](*arguments, **keywords), None))
        except Exception as error:
            kind = next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")
            return self._pickle((None, kind(str(error))))


def _is_local(function: FunctionType) -> bool:
    return function.__module__ == "__main__" or "<" in function.__qualname__


def _shown(value: Any) -> str:
    if callable(value):
        return "a function"
    short = reprlib.Repr()
    short.maxother = short.maxstring = 500
    short.maxlist = short.maxtuple = short.maxdict = 12
    with np.printoptions(precision=4, threshold=60, suppress=True):
        return short.repr(value)


def _overwrite(target: Any, state: Any) -> None:
    if isinstance(target, np.random.Generator):
        target.bit_generator.state = state
    elif isinstance(target, np.ndarray):
        target[...] = state
    elif isinstance(target, list):
        target[:] = state
    elif isinstance(target, (dict, set)):
        target.clear()
        target.update(state)
    elif isinstance(target, (pd.DataFrame, pd.Series)):
        type(target).__init__(target, state)


def rebuilt_error(lineage: list[str], message: str, from_answer: bool = True) -> Exception:
    """An exception of the nearest built-in type, so that tests can expect a ValueError."""
    for name in lineage:
        kind = vars(builtins).get(name)
        if isinstance(kind, type) and issubclass(kind, Exception):
            with contextlib.suppress(TypeError):
                return type(name, (AnswerError, kind) if from_answer else (kind,), {})(str(message))
    return rebuilt_error(["RuntimeError"], message, from_answer)


class Remote:
    """Something of the student's that is not plain data. It has no say in a comparison, so it equals nothing."""

    def __init__(self, bridge: Bridge, key: int, type_name: str) -> None:
        self._bridge = bridge
        self._key = key
        self._type_name = type_name

    def __getattr__(self, name: str) -> Any:
        # Otherwise `result.equals(expected)` would be the student's to answer.
        self._bridge.met_an_object |= not name.startswith("__")
        raise AttributeError(f"the answer is not plain data, and its attribute {name} is out of reach")

    def __repr__(self) -> str:
        return f"<{self._type_name}>"


class RemoteFunction(Remote):
    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self._bridge.operate("call", self, *arguments, **keywords)


class RemoteIterator(Remote):
    def __iter__(self) -> "RemoteIterator":
        return self

    def __next__(self) -> Any:
        return self._bridge.operate("next", self)


class RemoteObject(Remote):
    """A student may return a deque or a dict's view where the solution returns a list."""

    def __iter__(self) -> Any:
        return self._bridge.operate("iter", self)

    def __str__(self) -> str:
        return self._bridge.operate("str", self)

    def __len__(self) -> int:
        return self._bridge.operate("len", self)

    def __getitem__(self, key: Any) -> Any:
        return self._bridge.operate("getitem", self, key)


STAND_INS = {"function": RemoteFunction, "iterator": RemoteIterator, "object": RemoteObject}


class TestNamespace(dict[str, Any]):
    """The tests' globals. A name that the trusted code has not set is asked of the student's process."""

    def __init__(self, bridge: Bridge, **variables: Any) -> None:
        super().__init__(variables)
        self.bridge = bridge
        self.student_names: set[str] = set()

    def hand_over(self, student_names: list[str]) -> None:
        self.student_names.update(student_names)
        for name in student_names:
            self.pop(name, None)

    def __missing__(self, name: str) -> Any:
        if name.startswith("__") or (name in names.BUILTINS and name not in self.student_names):
            raise KeyError(name)
        return self.bridge.operate("fetch", name)
