"""Notice when a later cell has changed, in place, something that a test can reach.

A false alarm only costs a second run, so whatever cannot be compared counts as changed.
"""

import contextlib
import hashlib
import os
import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any


@dataclass
class _Watched:
    tested: list[str]
    variables: dict[str, Any]
    fingerprint: bytes | None


class LaterChanges:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.watched: list[_Watched] = []
        self.files_at_first_test: set[tuple[str, int, int]] = set()

    def watch(self, tested: list[str], variables: dict[str, Any]) -> None:
        """To be called at the place of each test, with the variables that are remembered for it."""
        if not self.watched:
            self.files_at_first_test = set(_files(self.folder))
        self.watched.append(_Watched(tested, variables, _fingerprint(tested, variables)))

    def are_there_any(self) -> bool:
        for place in self.watched:
            if place.fingerprint is None or place.fingerprint != _fingerprint(place.tested, place.variables):
                return True
        return set(_files(self.folder)) != self.files_at_first_test


def _fingerprint(tested: list[str], variables: dict[str, Any]) -> bytes | None:
    digest = hashlib.sha256()
    try:
        _Follower(SimpleNamespace(write=digest.update), variables).dump([variables.get(name) for name in tested])
    except Exception:
        return None
    return digest.digest()


class _Follower(pickle.Pickler):
    """Pickle follows all data, and this makes it follow the notebook's functions too. Nothing is ever unpickled."""

    def __init__(self, file: Any, variables: dict[str, Any]) -> None:
        super().__init__(file)
        self.variables = variables

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            return _pickled_as(value.__name__)
        if isinstance(value, type) and value.__module__ == "__main__":
            raise pickle.PicklingError("A class of the notebook's own is not followed.")
        if _is_the_notebooks(value):
            return _pickled_as(self._used_by(value))
        if callable(value) and _is_the_notebooks(getattr(value, "__wrapped__", None)):
            return _pickled_as(value.__wrapped__)
        return NotImplemented

    def _used_by(self, function: FunctionType) -> list[Any]:
        names = sorted(set(_names_in(function.__code__)))
        used = [self.variables.get(name) for name in names]
        modules = [value for value in used if isinstance(value, ModuleType)]
        used += [vars(module).get(name) for module in modules for name in names]
        used += [cell.cell_contents for cell in function.__closure__ or ()]
        return [*used, function.__defaults__, function.__kwdefaults__, vars(function)]


def _is_the_notebooks(function: Any) -> bool:
    return isinstance(function, FunctionType) and function.__globals__.get("__name__") == "__main__"


def _pickled_as(contents: Any) -> tuple[Any, ...]:
    # Given as the state of an empty list, the contents may refer back to what holds them.
    return list, (), contents


def _names_in(code: CodeType) -> Iterator[str]:
    """Of global variables and of attributes, also in inner functions and comprehensions."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _files(folder: str) -> Iterator[tuple[str, int, int]]:
    for parent, _, names in os.walk(folder):
        for name in names:
            path = os.path.join(parent, name)
            with contextlib.suppress(OSError):
                status = os.lstat(path)
                yield path, status.st_size, status.st_mtime_ns
