"""Compare the notebook on disk, which is what gets graded, with what is running."""

import ast
import contextlib
import inspect
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from IPython.core.inputtransformer2 import TransformerManager

from .probing import Namespace


def submission_warnings(lesson: str, answers: list[str], namespace: Namespace) -> Iterator[str]:
    path = Path(Path(os.environ.get("JPY_SESSION_NAME", lesson)).stem + ".ipynb")
    try:
        cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
    except (OSError, ValueError):
        yield f"the saved notebook could not be read. Save it as {lesson}.ipynb in the lesson's folder."
        return
    sources = [(cell["cell_type"], "".join(cell["source"])) for cell in cells]
    if any(kind == "markdown" and text.strip() == "YOUR ANSWER HERE" for kind, text in sources):
        yield "the written answer is empty in the saved notebook."
    code = [text for kind, text in sources if kind == "code"]
    defined = {name for text in code for name in _names_bound(text)}
    for name in answers:
        function = namespace.get(name)
        if inspect.isfunction(function):
            if not any(inspect.getsource(function).strip() in text for text in code):
                yield f"the saved notebook does not hold the `{name}` that was checked. Run its cell, then save."
            for missing in sorted(inspect.getclosurevars(function).globals.keys() - defined):
                yield f"`{name}` uses `{missing}`, which no saved cell defines. It will fail after a restart."
    for cell in cells:
        if cell["cell_type"] == "code" and cell["metadata"].get("nbgrader", {}).get("solution"):
            for name in re.findall(r"^(\w+) = \.\.\.", "".join(cell["source"]), re.MULTILINE)[:1]:
                if namespace.get(name, ...) is not ...:
                    yield f"`{name}` is still blank in the saved notebook. Fill in its own cell, then save."


def _nodes(source: str) -> Iterator[Any]:
    with contextlib.suppress(SyntaxError):
        yield from ast.walk(ast.parse(TransformerManager().transform_cell(source)))


def _names_bound(source: str) -> Iterator[str]:
    for node in _nodes(source):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.alias):
            yield (node.asname or node.name).split(".")[0]
        elif isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            yield node.name
