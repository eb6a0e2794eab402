"""Give the tests Jupyter kernels that have the scientific packages imported, which saves seconds for each notebook.

One process does the imports, and forks a fresh ipykernel for each request. It holds nothing of ours. What Jupyter
starts in the kernel's place is a small program that makes the request, and lives as long as that kernel.
"""

import contextlib
import gc
import importlib
import json
import os
import runpy
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

LIBRARIES = (
    *("ipykernel.kernelapp", "ipywidgets", "matplotlib.backends.backend_svg"),
    *("pandas", "sklearn.ensemble", "sklearn.inspection"),
)


@contextlib.contextmanager
def ready_kernels():
    """Yields a folder for JUPYTER_PATH, in which the kernel `python3` is a ready one."""
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        address, spec = f"{folder}/socket", Path(folder, "kernels/python3/kernel.json")
        listener.bind(address)
        listener.listen()
        command = [sys.executable, "-S", __file__, address, "-f", "{connection_file}"]
        spec.parent.mkdir(parents=True)
        spec.write_text(json.dumps({"argv": command, "display_name": "Python 3", "language": "python"}))
        with subprocess.Popen([sys.executable, __file__], stdin=listener) as server:
            try:
                yield folder
            finally:
                server.kill()


def request_a_kernel(address, arguments):
    # Jupyter interrupts a kernel before it shuts it down.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        connection.sendall(json.dumps([arguments, os.getcwd(), dict(os.environ)]).encode() + b"\n")
        connection.recv(1)


def serve():
    # matplotlib reads this when it is imported, and ipykernel would have set it by then.
    os.environ["MPLBACKEND"] = "module://matplotlib_inline.backend_inline"
    for library in LIBRARIES:
        importlib.import_module(library)
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    listener = socket.socket(fileno=0)
    while True:
        with listener.accept()[0] as connection:
            if os.fork() == 0:
                return become_a_kernel(connection)


def become_a_kernel(connection):
    def end_with_the_request():
        connection.recv(1)
        os._exit(0)

    os.setsid()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    sys.argv[1:], folder, environment = json.loads(connection.makefile().readline())
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    os.environ.pop("JPY_PARENT_PID", None)
    # In place of this file's folder.
    sys.path[:1] = filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    threading.Thread(target=end_with_the_request, daemon=True).start()
    runpy.run_module("ipykernel_launcher", run_name="__main__")
    # Tearing the packages down would take a second.
    os._exit(0)


if __name__ == "__main__":
    if sys.argv[1:]:
        request_a_kernel(sys.argv[1], sys.argv[2:])
    else:
        serve()
