"""What happens to the rest of a student's cell when a statement fails."""

import ast
from collections.abc import Callable, Collection
from typing import Any

from IPython.core.error import UsageError

from .. import names
from ..run.shell import RunStatement
from .variables import Variables, is_unfinished

# On the student's machine these did not happen: a package, a file, the network, a keyboard or a magic was there.
OUR_MACHINES_FAULT = (ImportError, OSError, EOFError, SystemExit, UsageError)


class CellRun:
    """Runs one cell's statements.

    After an error that is our machine's fault, the cell goes on as it did for the student. After any other error
    Restart and Run All skips the rest, so the rest may only fill in names that are missing or blank.
    """

    def __init__(
        self,
        variables: Variables,
        unavailable: set[str],
        skip: Collection[int],
        announce: Callable[[int], None],
        scaffold: str,
    ) -> None:
        """`unavailable` gathers names that our machine could not define. `skip` numbers statements that killed it."""
        # A released `y = None` is a blank, like `y = ...`.
        self.placeholders = names.bound(names.statements(scaffold))
        self.variables = variables
        self.unavailable = unavailable
        self.skip = skip
        self.announce = announce
        self.count = 0
        # Set once the cell only fills: what must be put back when it ends.
        self.found: dict[str, Any] | None = None

    async def run_statements(self, statements: list[ast.stmt], run: RunStatement) -> None:
        for index, statement in enumerate(statements):
            if self.found is not None and names.bound(statements[index:]) <= self.found.keys():
                return
            self.count += 1
            if self.count in self.skip:
                continue
            self.announce(self.count)
            error = await run(statement)
            if error is None:
                self._note_if_unfinished(statement)
            elif self._is_our_fault(error):
                self.unavailable |= names.bound([statement])
            else:
                self.only_fill()

    def only_fill(self) -> None:
        if self.found is None:
            found = self.variables.found().items()
            self.found = {name: value for name, value in found if value is not None or name not in self.placeholders}

    def finish(self) -> None:
        self.variables.namespace.update(self.found or {})

    def _is_our_fault(self, error: BaseException) -> bool:
        follows_from_one = isinstance(error, NameError) and error.name in self.unavailable
        return follows_from_one or isinstance(error, OUR_MACHINES_FAULT)

    def _note_if_unfinished(self, statement: ast.stmt) -> None:
        if isinstance(statement, ast.FunctionDef) and is_unfinished(statement):
            self.variables.unfinished_functions.append(self.variables.namespace.get(statement.name))
