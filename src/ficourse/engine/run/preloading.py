"""What every process starts with: the scientific stack, a shell, and the results of the `run-once` cells."""

import importlib
from dataclasses import dataclass
from typing import Any

from ..model import Output
from .shell import Shell

MODULES = (
    "ficourse.engine.job",
    "ficourse.engine.run.student_side",
    "graphviz",
    "sklearn.ensemble",
    "sklearn.linear_model",
)
# The first figure and the first table load fonts and modules. Here that is paid once.
WARM_UP = "import pandas; pandas.Series([0.5], name='warm').to_frame().plot.barh(title='up'); pandas.DataFrame([0.5])"


@dataclass
class FinishedCell:
    outputs: list[Output]
    variables: dict[str, Any]


class Preloaded:
    def __init__(self) -> None:
        for module in MODULES:
            importlib.import_module(module)
        self.shell = Shell.create()
        # By notebook and cell.
        self.finished: dict[tuple[str, str], FinishedCell] = {}
        self.run_once("", [("", WARM_UP)])

    def run_once(self, notebook: str, cells: list[tuple[str, str]]) -> None:
        namespace = self.shell.user_ns
        empty = dict(namespace)
        for key, source in cells:
            before = dict(namespace)
            outputs = self.shell.execute(source)
            self.finished[notebook, key] = FinishedCell(outputs, self.shell.changes_since(before))
        namespace.clear()
        namespace.update(empty)
        del namespace["In"][1:]
        self.shell.execution_count = 1
