"""Try an answer on small inputs and put what it returns into a form that can be compared."""

import copy
import itertools
import traceback
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

from .verdicts import Mistake

Namespace = Mapping[str, Any]
Parts = dict[str, Any]
MOST_ITEMS = 100_000


@dataclass(frozen=True)
class Trial:
    """One small input, and the named parts of the result as numbers or text in plain lists."""

    inputs: dict[str, Any]
    parts: Parts


Probe = Callable[[Namespace], list[Trial]]


def answer(namespace: Namespace, name: str) -> Any:
    try:
        value = namespace[name]
    except KeyError:
        raise Mistake("not_defined", f"Missing: {name}") from None
    if _is_blank(value):
        raise Mistake("not_started")
    return value


def call(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        result = function(*arguments)
    except Exception as error:
        if isinstance(error, NotImplementedError) or "ellipsis" in str(error).lower():
            raise Mistake("not_started") from None
        raise Mistake("raised", _students_line(error)) from error
    if result is None:
        raise Mistake("no_return")
    if _is_blank(result):
        raise Mistake("not_started")
    return result


def calls(name: str, read: Callable[[Any], Parts], *cases: dict[str, Any]) -> Probe:
    """The usual probe: call the function `name` on a copy of each case, and `read` its result."""

    def probe(namespace: Namespace) -> list[Trial]:
        function = answer(namespace, name)
        return [Trial(case, read(call(function, *copy.deepcopy(case).values()))) for case in cases]

    return probe


def as_array(value: Any) -> np.ndarray:
    """The numbers that a result holds, be it a list, an array, a table, a `map` or a generator."""
    return np.asarray(_listed(value, depth=3), dtype=float)


def _listed(value: Any, depth: int) -> Any:
    if depth == 0 or isinstance(value, (np.ndarray, pd.DataFrame, pd.Series, Number, str, Mapping, Set)):
        return value
    try:
        items = list(itertools.islice(value, MOST_ITEMS))
    except TypeError:
        return value
    return [_listed(item, depth - 1) for item in items]


def holds(judge: Callable[..., None], *arguments: Any, **keywords: Any) -> bool:
    """Whether `judge` finds no mistake."""
    try:
        judge(*arguments, **keywords)
    except Mistake:
        return False
    return True


def numbers(value: Any) -> Any:
    """Lists, tuples, arrays, Series and tables all count as the numbers that they hold."""
    try:
        return as_array(value).tolist()
    except (TypeError, ValueError):
        raise Mistake("wrong_shape", f"Expected numbers, got:\n{value!r:.300}") from None


def unpack(result: Any, *names: str) -> Parts:
    if not isinstance(result, (tuple, list, np.ndarray)) or np.isscalar(result) or len(result) != len(names):
        raise Mistake("wrong_shape", f"Return {len(names)} things, in this order: {', '.join(names)}.")
    return dict(zip(names, result, strict=True))


def close(result: Any, expected: Any, tolerance: float = 1e-6) -> bool:
    """Whether `result` has the shape and the values of `expected`. Unlike NumPy, it never broadcasts."""
    try:
        got, wanted = as_array(result), as_array(expected)
    except (TypeError, ValueError):
        return bool(np.array_equal(np.asarray(result, dtype=object), np.asarray(expected, dtype=object)))
    return got.shape == wanted.shape and bool(np.allclose(got, wanted, 1e-6, tolerance, equal_nan=True))


def _is_blank(value: Any) -> bool:
    is_flat = isinstance(value, (tuple, list)) or (isinstance(value, np.ndarray) and value.ndim == 1)
    return value is ... or (is_flat and any(item is ... for item in value))


def _students_line(error: Exception) -> str:
    """The error, under the lines of the notebook's cells that led to it."""
    frames = zip(traceback.walk_tb(error.__traceback__), traceback.extract_tb(error.__traceback__), strict=True)
    own = [line for (frame, _), line in frames if frame.f_globals.get("__name__") == "__main__"]
    places = [f"Line {line.lineno} of the cell with {line.name}:\n    {line.line}\n" for line in own[:3]]
    return f"{''.join(places)}{type(error).__name__}: {error}"
