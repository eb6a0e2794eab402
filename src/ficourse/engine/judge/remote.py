"""The tests' view of a student's names: plain values are copied over, and other things stay behind a handle."""

import builtins
import contextlib
import io
import pickle
import random
import sys
from collections.abc import Callable, Iterator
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
        self.demands: set[tuple[str, str]] = set()
        self.allow_objects = self.used_objects = False
        self.callbacks: list[Callable[..., Any]] = []
        self._random_state = b""
        self._handles: dict[str, Handle] = {}

    def start_test(self, index: int, allow_objects: bool) -> None:
        self.demands = self.runner.demands(index)
        self.allow_objects, self.used_objects = allow_objects, False
        self.callbacks = []
        self._random_state = pickle.dumps((random.getstate(), np.random.get_state()))

    def operate(self, operation: str, /, *arguments: Any, **keywords: Any) -> Any:
        if operation == "call":
            self._pass_on_seeds()
        request = ("operate", operation, self._pickle((arguments, keywords)), self.demands)
        reply = self.runner.exchange(request, self._call_back)
        inputs = [*arguments, *keywords.values()]
        print(str(reply.get("printed", "")), end="")
        for index, state in reply.get("changed", []):
            _overwrite(inputs[index], self._decode(state))
        if "error" in reply:
            raise _rebuilt_error(*reply["error"])
        return inputs[reply["same_as"]] if "same_as" in reply else self._decode(reply["value"])

    def _pass_on_seeds(self) -> None:
        """A test that seeds the global generators expects the answer to draw from them."""
        states = (random.getstate(), np.random.get_state())
        if (pickled := pickle.dumps(states)) != self._random_state:
            self._random_state = pickled
            self.operate("seed", *states)

    def _decode(self, node: Any) -> Any:
        # One handle for each object, so that `model.fit(X, y) is model` holds.
        return wire.decode(node, lambda reference: self._handles.setdefault(str(reference), Handle(self, *reference)))

    def _pickle(self, value: Any) -> bytes:
        bridge = self

        class Pickler(pickle.Pickler):
            def persistent_id(self, thing: Any) -> Any:
                kind = type(thing)
                if kind is Handle:
                    return "object", thing._key
                if kind is type and thing.__module__ == "__main__":
                    return "name", thing.__name__
                if kind in (FunctionType, MethodType) and (thing.__module__ == "__main__" or "<" in thing.__qualname__):
                    # A test's own function runs here, so what it knows stays here.
                    bridge.callbacks.append(thing)
                    return "callback", len(bridge.callbacks) - 1
                return None

        Pickler(buffer := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(value)
        return buffer.getvalue()

    def _call_back(self, message: dict[str, Any]) -> bytes:
        try:
            arguments, keywords = self._decode(message["arguments"])
            return self._pickle((self.callbacks[message["callback"]](*arguments, **keywords), None))
        except Exception as error:
            kind = next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")
            return self._pickle((None, kind(str(error))))


def _overwrite(target: Any, state: Any) -> None:
    if type(target) is Handle:
        return
    if isinstance(target, np.random.Generator):
        target.bit_generator.state = state
    elif isinstance(target, (np.ndarray, list)):
        target[... if isinstance(target, np.ndarray) else slice(None)] = state  # type: ignore[index]
    elif isinstance(target, (dict, set)):
        target.clear()
        target.update(state)
    elif isinstance(target, (pd.DataFrame, pd.Series)):
        type(target).__init__(target, state)


def _rebuilt_error(lineage: list[str], message: str) -> Exception:
    """An exception of the nearest built-in type, so that tests can expect a ValueError."""
    for name in lineage:
        kind = vars(builtins).get(name)
        if isinstance(kind, type) and issubclass(kind, Exception):
            with contextlib.suppress(TypeError):
                return type(name, (AnswerError, kind), {})(str(message))
    return _rebuilt_error(["RuntimeError"], message)


class Handle:
    """A student's function or object. It never compares itself with a test's values, so it cannot equal them all."""

    __slots__ = ("_bridge", "_key", "_lineage")
    _bridge: Bridge
    _key: int
    _lineage: list[list[str]]

    def __init__(self, *fields: Any) -> None:
        for slot, value in zip(self.__slots__, fields, strict=True):
            object.__setattr__(self, slot, value)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Lets `isinstance(model, LinearRegression)` work. Nothing is imported on the student's word."""
        for module, name in self._lineage:
            kind = getattr(sys.modules.get(module), "__dict__", {}).get(name)
            if isinstance(kind, type) and module not in ("builtins", "__main__"):
                return kind
        return Handle

    def __getattr__(self, name: str) -> Any:
        # Otherwise `result.equals(expected)` would be the student's to answer. NumPy trusts dunders with raw memory.
        if not self._bridge.allow_objects or (name.startswith("__") and name not in ("__doc__", "__name__")):
            raise AttributeError(f"the answer is not plain data, and its attribute {name} is out of reach")
        value = self._bridge.operate("getattr", self, name)
        self._bridge.used_objects = True
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        self._bridge.operate("setattr", self, name, value)

    def __iter__(self) -> Iterator[Any]:
        iterator = self._bridge.operate("iter", self)
        with contextlib.suppress(StopIteration):
            while True:
                yield self._bridge.operate("next", iterator)

    def __instancecheck__(self, thing: Any) -> bool:
        return bool(self._bridge.operate("isinstance", thing, self))

    def __hash__(self) -> int:
        return hash(self._key)


def _forward(operation: str, only_with_handles: bool) -> Callable[..., Any]:
    def method(self: Handle, /, *arguments: Any, **keywords: Any) -> Any:
        if only_with_handles and type(arguments[0]) is not Handle:
            return NotImplemented
        return self._bridge.operate(operation, self, *arguments, **keywords)

    return method


for _operation in ("call", "len", "next", "str", "repr", "bool", "getitem", "setitem"):
    setattr(Handle, f"__{_operation}__", _forward(_operation, only_with_handles=False))
for _operation in ("eq", "lt", "le", "add", "sub", "mul", "matmul"):
    setattr(Handle, f"__{_operation}__", _forward(_operation, only_with_handles=True))


class TestNamespace(dict[str, Any]):
    """The tests' globals. A name that the trusted code has not set is asked of the student's process."""

    def __init__(self, bridge: Bridge, **variables: Any) -> None:
        super().__init__(variables)
        self.bridge = bridge
        self.theirs: set[str] = set()

    def hand_over(self, theirs: list[str]) -> None:
        self.theirs.update(theirs)
        for name in theirs:
            self.pop(name, None)

    def __missing__(self, name: str) -> Any:
        if name.startswith("__") or (name in names.BUILTINS and name not in self.theirs):
            raise KeyError(name)
        return self.bridge.operate("fetch", name)

    # Tests take an answer away, or put a stand-in there, to see whether another answer calls it.
    def __setitem__(self, name: str, value: Any) -> None:
        if name in self.bridge.runner.answer_names and callable(value):
            self.bridge.operate("store", name, value)
        super().__setitem__(name, value)

    def __delitem__(self, name: str) -> None:
        if name in self.theirs:
            self.bridge.operate("delete", name)
        if name in self or name not in self.theirs:
            super().__delitem__(name)
