"""Work out, when an assignment is generated, which of its code the tests can trust."""

import ast
from pathlib import Path
from typing import Any

from . import names
from .model import DISPLAY_ONLY, Master, MasterCell

Notebook = dict[str, Any]


def build_master(name: str, solved: Notebook, tested: Notebook, released: Notebook, editable: list[str]) -> Master:
    """From three stages of one notebook: with solutions, with hidden tests only, and as students get it."""
    cells = [
        MasterCell(cell["metadata"].get("nbgrader", {}).get("grade_id") or f"cell-{index}", _role(cell), cell)
        for index, cell in enumerate(released["cells"])
    ]
    tests = [full["source"] for cell, full in zip(cells, tested["cells"], strict=True) if cell.role == "test"]
    tested_names = {name for source in tests for name in names.read(source)}
    flow = _Flow({Path(file).stem for file in editable})
    for cell, solution, full in zip(cells, solved["cells"], tested["cells"], strict=True):
        code = names.statements(solution["source"])
        if cell.role == "test":
            cell.trusted = full["source"]
        elif cell.role in ("given", "answer"):
            before = set(flow.theirs)
            trusted = [statement for statement in code if flow.is_trusted(statement, cell)]
            cell.trusted = names.text(trusted)
            cell.theirs = sorted(flow.theirs - before | flow.theirs & names.bound(code))
            if cell.role == "answer":
                cell.defines = sorted(set(cell.theirs) & tested_names)
    return Master(name, released["metadata"], cells, editable)


def remember_earlier_sources(masters: list[Master], previous: list[Master]) -> None:
    """Students may hold an earlier release, whose wording must not be taken for their own."""

    def identity(master: Master, cell: MasterCell) -> tuple[str, str]:
        return master.name, cell.nbgrader.get("grade_id") or cell.released.get("id", cell.key)

    before = {identity(master, cell): cell for master in previous for cell in master.cells}
    for master in masters:
        for cell in master.cells:
            if old := before.get(identity(master, cell)):
                cell.earlier_sources = sorted({old.source, *old.earlier_sources} - {cell.source})


def master_from_format_1(fields: dict[str, Any]) -> dict[str, Any]:
    """The fields of a `Master` that was stored in format 1, as today's."""
    return fields


def _role(cell: dict[str, Any]) -> str:
    nbgrader, is_code = cell["metadata"].get("nbgrader", {}), cell["cell_type"] == "code"
    if nbgrader.get("solution"):
        return "answer" if is_code else "written"
    if not is_code:
        return "prose"
    return "test" if nbgrader.get("grade") else "given"


class _Flow:
    """Follows the answers' influence through the notebook, statement by statement."""

    def __init__(self, students_modules: set[str]) -> None:
        self.students_modules = students_modules
        self.theirs: set[str] = set()
        self.imported: set[str] = set()
        self.function_reads: dict[str, frozenset[str]] = {}

    def is_trusted(self, statement: ast.stmt, cell: MasterCell) -> bool:
        source, binds = names.text([statement]), names.bound([statement])
        is_given = cell.role == "given" and DISPLAY_ONLY not in cell.tags
        if isinstance(statement, names.IMPORTS):
            # Even in an answer cell: a test's `np.allclose` must never be the student's.
            trusted = not names.words(source) & self.students_modules
            self.imported |= binds
        elif isinstance(statement, names.DEFINITIONS) and is_given:
            # A given helper may call answers; it looks them up when it is called.
            trusted = True
            self.function_reads[statement.name] = names.read(source)
        else:
            trusted = is_given and not self._reached_from(source) & self.theirs
            binds |= names.changed_in_place(statement) - self.imported
        self.theirs = self.theirs - binds if trusted else self.theirs | binds
        return trusted

    def _reached_from(self, source: str) -> set[str]:
        reached, waiting = set(), set(names.read(source))
        while waiting:
            reached.add(name := waiting.pop())
            waiting |= self.function_reads.get(name, frozenset()) - reached
        return reached
