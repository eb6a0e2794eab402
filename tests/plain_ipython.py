"""Restart and Run All in plain IPython, with nothing of the grader. Prints what each cell printed, as JSON.

Usage: python plain_ipython.py FOLDER_OF_THE_LESSON NOTEBOOK...
"""

import contextlib
import gc
import importlib
import io
import json
import os
import sys
from pathlib import Path

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

# Imported once, so that each notebook's fork need not.
LIBRARIES = (
    "graphviz ipywidgets matplotlib.figure matplotlib.backends.backend_svg pandas sklearn.ensemble sklearn.inspection"
)


def run_all(shell, path):
    printed = []
    for cell in json.loads(Path(path).read_text())["cells"]:
        if cell["cell_type"] == "code":
            with contextlib.redirect_stdout(io.StringIO()) as text, contextlib.redirect_stderr(io.StringIO()):
                shell.run_cell(cell["source"], store_history=True)
            choices = {name: value for name, value in shell.user_ns.items() if name.endswith("_choice")}
            printed.append({"source": cell["source"], "text": text.getvalue(), "choices": repr(choices)})
    return printed


if __name__ == "__main__":
    folder, *paths = sys.argv[1:]
    os.chdir(folder)
    sys.path.insert(0, folder)
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}), xmode="Minimal")
    for library in LIBRARIES.split():
        importlib.import_module(library)
    gc.freeze()
    for path in paths:
        if os.fork() == 0:
            print(json.dumps(run_all(shell, path)), flush=True)
            os._exit(0)
        os.wait()
