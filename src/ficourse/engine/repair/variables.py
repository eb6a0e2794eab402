"""Remember what a notebook's names have held, and fill in those that a test finds missing or blank.

This lives in the student's process. It can only choose among that student's own values, so it needs no trust.
"""

import ast
import builtins
import copy
from collections import defaultdict
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from .. import names
from ..model import Step

# Larger values are not remembered, so that a student who lets one go gets the memory back.
MOST_ITEMS = 1_000_000


@dataclass
class Version:
    """A value that one cell gave to a name."""

    value: Any
    position: int
    step: Step
    is_blank: bool = False
    cell_broke_off: bool = False

    @property
    def is_tool(self) -> bool:
        return callable(self.value) or isinstance(self.value, ModuleType)


@dataclass
class Need:
    """What a test wants filled in."""

    names: list[str]
    # Of the cells of its own answers.
    answer_positions: list[int]
    # Names that other exercises define too, so that a value from another cell may not be meant for this one.
    shared_names: set[str]


class Variables:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self.versions: dict[str, list[Version]] = defaultdict(list)
        self.unfinished_functions: list[Any] = []
        # By the position of a test: the namespace, and the version of each name, as that test found them.
        self.places: dict[int, tuple[dict[str, Any], dict[str, Version]]] = {}

    def note(self, changes: dict[str, Any], position: int, step: Step, broke_off: bool) -> None:
        is_scaffold = step.role == "answer" and not step.is_edited
        for name, value in changes.items():
            if not _is_large(value):
                is_blank = self.is_blank(value) or (is_scaffold and value is None)
                self.versions[name].append(Version(value, position, step, is_blank, broke_off))

    def is_blank(self, value: Any) -> bool:
        if type(value) in (list, tuple):
            return any(item is ... for item in value[:100])
        return value is ... or any(value is function for function in self.unfinished_functions)

    def found(self) -> dict[str, Any]:
        """What the run has found so far, which no repair may replace."""
        blank = {name for name, version in self._present_versions().items() if version.is_blank}
        return {name: value for name, value in self.namespace.items() if name not in blank and not self.is_blank(value)}

    def _present_versions(self) -> dict[str, Version]:
        present = {}
        for name, versions in self.versions.items():
            for version in versions:
                if name in self.namespace and version.value is self.namespace[name]:
                    present[name] = version
        return present

    def remember_place(self, position: int, tested: list[str]) -> bool:
        """Returns whether all could be kept. What the test reads is copied, since a later cell may change it."""
        state = {name: value for name, value in self.namespace.items() if not _is_large(value)}
        self.places[position] = state, self._present_versions()
        try:
            state.update(copy.deepcopy({name: state[name] for name in tested if name in state}))
        except Exception:
            return False
        return len(state) == len(self.namespace)

    def state_at(self, position: int) -> dict[str, Any]:
        large = {name: value for name, value in self.namespace.items() if _is_large(value)}
        return large | self.places[position][0]

    def fills(self, position: int | None, need: Need) -> dict[str, Any]:
        """Values for those of the needed names, and of the names that they need, which a test could not use.

        Without a position, it is about the present state.
        """
        state, versions = (self.namespace, self._present_versions()) if position is None else self.places[position]
        fills = {}
        waiting, seen = set(need.names), set()
        while waiting:
            name = waiting.pop()
            seen.add(name)
            present = versions.get(name)
            if present is None and name in state:
                continue
            better = self._better_version(name, present, need)
            if better:
                fills[name] = better.value
            version = better or present
            if version and version.step.is_students:
                waiting |= names.read(version.step.source) - seen
        return fills

    def _better_version(self, name: str, present: Version | None, need: Need) -> Version | None:
        finished = [version for version in self.versions.get(name, []) if not version.is_blank]
        if name in need.shared_names:
            finished = [it for it in finished if it.position in need.answer_positions or not it.step.is_students]
        if present is None and name in names.BUILTINS:
            return None
        if present is None or present.is_blank:
            # The lesson's own cell before a scratch cell, a function before its result, and then the latest.
            return max(reversed(finished), key=lambda it: (it.step.master is not None, it.is_tool), default=None)
        is_below_the_answer = present.position > max(need.answer_positions, default=present.position)
        if present.step.is_students and (not present.is_tool or is_below_the_answer):
            # A variable called `np` or `sum` hides what the answer was written for.
            if name in names.BUILTINS:
                return Version(getattr(builtins, name), 0, Step("code", ""))
            for version in finished:
                if version.step.role == "given" and version.is_tool and not present.is_tool:
                    return version
        # A cell that broke off has since been run to its end.
        again = [it for it in finished if it.position == present.position and not it.cell_broke_off]
        return again[-1] if again and present.cell_broke_off else None


def is_unfinished(function: ast.FunctionDef) -> bool:
    """Whether it only raises NotImplementedError or passes, or has a `...` that no later line makes up for."""
    for statement in function.body:
        if any(isinstance(node, (ast.Return, ast.Yield)) for node in ast.walk(statement)):
            break
        if isinstance(statement, ast.Raise):
            return True
    if all(isinstance(statement, ast.Pass) or _is_docstring(statement) for statement in function.body):
        return True
    nodes = list(ast.walk(function))
    assignments = sorted((node for node in nodes if isinstance(node, ast.Assign)), key=lambda node: node.lineno)
    last_values = {ast.dump(target): node.value for node in assignments for target in node.targets}
    values = [*last_values.values(), *(node.value for node in nodes if isinstance(node, (ast.Return, ast.keyword)))]
    values += [part for node in nodes if isinstance(node, ast.BinOp) for part in (node.left, node.right)]
    return any(isinstance(value, ast.Constant) and value.value is ... for value in values)


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _is_large(value: Any) -> bool:
    if type(value) in (np.ndarray, pd.DataFrame, pd.Series):
        return value.size > MOST_ITEMS
    return type(value) in (list, dict, set, tuple, str, bytes, bytearray) and len(value) > MOST_ITEMS
