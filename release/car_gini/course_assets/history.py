"""What the cells that have been run (IPython's `In`) say about an answer."""

import ast
from collections.abc import Iterator

from IPython.core.inputtransformer2 import TransformerManager

from .probing import Namespace


def parse(source: str) -> ast.Module:
    try:
        return ast.parse(TransformerManager().transform_cell(source))
    except (SyntaxError, ValueError):
        return ast.Module([], [])


def names_bound(tree: ast.AST) -> Iterator[str]:
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            yield node.name
        elif isinstance(node, ast.alias):
            yield (node.asname or node.name).split(".")[0]
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        else:
            yield from names_bound(node)


def last_definition(name: str, namespace: Namespace) -> ast.Module | None:
    trees = (parse(source) for source in reversed(namespace.get("In", [])) if name in source)
    return next((tree for tree in trees if name in names_bound(tree)), None)


def blank_lines(name: str, namespace: Namespace) -> list[int]:
    """The lines of the answer's cell on which `...` still stands for a value."""
    nodes = ast.walk(last_definition(name, namespace) or ast.Module([], []))
    values = [node.value for node in nodes if isinstance(node, (ast.Assign, ast.Return, ast.keyword))]
    return sorted(value.lineno for value in values if isinstance(value, ast.Constant) and value.value is ...)


def names_used(name: str, namespace: Namespace) -> set[str]:
    nodes = ast.walk(last_definition(name, namespace) or ast.Module([], []))
    return {node.id for node in nodes if isinstance(node, ast.Name)}
