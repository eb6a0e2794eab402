"""Which names a piece of notebook code binds and reads."""

import ast
import builtins
import contextlib
import functools
import re
import symtable
import warnings
from collections.abc import Iterable, Iterator

BUILTINS = frozenset(vars(builtins))
IMPORTS = (ast.Import, ast.ImportFrom)
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


def parse(source: str) -> ast.Module:
    """Like IPython, but its slow translation of magics is paid only by cells that need it."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(source)
        except SyntaxError:
            from IPython.core.inputtransformer2 import TransformerManager

            return ast.parse(TransformerManager().transform_cell(source))


@functools.cache
def statements(source: str) -> list[ast.stmt]:
    try:
        return parse(source).body
    except (*UNPARSABLE, RuntimeError):
        return []


def text(nodes: Iterable[ast.stmt]) -> str:
    with contextlib.suppress(*UNPARSABLE):
        return "\n".join(ast.unparse(node) for node in nodes)
    return ""


def words(source: str) -> set[str]:
    return set(re.findall(r"\w+", source))


def _top_level(statement: ast.AST) -> Iterator[ast.AST]:
    """The nodes that run in the notebook's own scope."""
    waiting = [statement]
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, (*DEFINITIONS, ast.Lambda, ast.comprehension)):
            waiting.extend(ast.iter_child_nodes(node))


def bound(nodes: Iterable[ast.stmt]) -> set[str]:
    names = set()
    for node in (node for statement in nodes for node in _top_level(statement)):
        if isinstance(node, DEFINITIONS):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add((node.asname or node.name).split(".")[0])
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
    return names


def changed_in_place(statement: ast.stmt) -> set[str]:
    """`table` in `table["a"] = 1` and in `table.dropna(inplace=True)`."""
    names = set()
    for node in _top_level(statement):
        target: ast.AST | None = None
        if isinstance(node, (ast.Subscript, ast.Attribute)) and not isinstance(node.ctx, ast.Load):
            target = node
        elif isinstance(node, (ast.Expr, ast.Assign)) and isinstance(node.value, ast.Call):
            called = node.value.func
            if isinstance(called, ast.Attribute) and (isinstance(node, ast.Expr) or called.attr in ("fit", "pop")):
                target = called
        while isinstance(target, (ast.Subscript, ast.Attribute)):
            target = target.value
        if isinstance(target, ast.Name):
            names.add(target.id)
    return names


@functools.cache
def read(source: str) -> frozenset[str]:
    """The global names that the code reads, also inside its functions."""
    names = set()
    with contextlib.suppress(*UNPARSABLE), warnings.catch_warnings(action="ignore"):
        scopes = [top := symtable.symtable(text(statements(source)), "cell", "exec")]
        while scopes:
            scope = scopes.pop()
            scopes += scope.get_children()
            names |= {
                s.get_name() for s in scope.get_symbols() if s.is_referenced() and (scope is top or s.is_global())
            }
    return frozenset(names)


@functools.cache
def demands(source: str) -> frozenset[tuple[str, str]]:
    """What the code asks of each name: ("np", "mean") for `np.mean`, ("sum", "__call__") for `sum(...)`."""
    found = set()
    for node in (node for statement in statements(source) for node in ast.walk(statement)):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            found.add((node.func.id, "__call__"))
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            found.add((node.value.id, node.attr))
    return frozenset(found)
