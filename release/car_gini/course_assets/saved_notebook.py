"""Compare the notebook on disk, which is what gets graded, with what is running."""

import ast
import inspect
import json
import os
from collections.abc import Iterator
from pathlib import Path

from .history import last_definition, names_bound, parse
from .probing import Namespace


def submission_warnings(lesson: str, answers: list[str], namespace: Namespace) -> Iterator[str]:
    path = Path(Path(os.environ.get("JPY_SESSION_NAME", lesson)).stem + ".ipynb")
    try:
        cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
    except (OSError, ValueError):
        yield f"the saved notebook could not be read. Save it as {lesson}.ipynb in the lesson's folder."
        return
    sources = [(cell["cell_type"], "".join(cell["source"])) for cell in cells]
    saved = [parse(text) for kind, text in sources if kind == "code"]
    saved_code = {ast.dump(tree) for tree in saved}
    last_run = {name: last_definition(name, namespace) for name in answers}
    if differing := [name for name, tree in last_run.items() if tree and ast.dump(tree) not in saved_code]:
        yield f"what is saved is not what was checked, for {', '.join(differing)}. Run those cells, then save."
    if any(kind == "markdown" and text.strip() == "YOUR ANSWER HERE" for kind, text in sources):
        yield "the written answer is empty in the saved notebook."
    defined = {name for tree in saved for name in names_bound(tree)}
    for name in answers:
        if inspect.isfunction(function := namespace.get(name)) and name not in differing:
            for missing in sorted(inspect.getclosurevars(function).globals.keys() - defined - {"display"}):
                yield f"`{name}` uses `{missing}`, which no saved cell defines. It will fail after a restart."
