"""Run Gradescope's autograder on one notebook after another, and put each one's results beside it."""

import shutil
from pathlib import Path

from ficourse.gradescope import autograder
from ready_servers import ready_servers


def main(arguments):
    root, name, *notebooks = map(Path, arguments)
    with ready_servers():
        for notebook in notebooks:
            shutil.copy(notebook, root / "submission" / name)
            if autograder.main([str(root)]):
                return 1
            shutil.move(root / "results" / "results.json", notebook.with_suffix(".json"))
    return 0
