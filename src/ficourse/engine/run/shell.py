"""Run notebook cells in this process, with IPython's magics and displays but without a kernel."""

import ast
import base64
import contextlib
import io
import linecache
import subprocess
import sys
import traceback
from collections.abc import Callable, Collection
from typing import Any

from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from .. import names
from ..model import Limits, Output


class Stream(io.TextIOBase):
    """Keeps what is printed, up to the shell's budget for the cell."""

    encoding = "utf-8"

    def __init__(self, shell: "Shell", name: str) -> None:
        self.shell, self.name = shell, name

    def write(self, text: str) -> int:
        shell = self.shell
        if shell.text_left > 0 and text:
            kept = text[: shell.text_left]
            shell.text_left -= len(kept)
            if not (shell.outputs and shell.outputs[-1].get("name") == self.name):
                shell.outputs.append({"output_type": "stream", "name": self.name, "text": ""})
            shell.outputs[-1]["text"] += kept if shell.text_left else f"{kept}\n[Further output was cut.]\n"
        return len(text)


class Publisher(DisplayPublisher):
    def publish(self, data: dict[str, Any], *_: Any, **__: Any) -> None:
        shell: Any = self.shell
        kept = {
            kind: base64.b64encode(value).decode() if isinstance(value, bytes) else value
            for kind, value in data.items()
        }
        kept = {kind: value for kind, value in kept.items() if isinstance(value, str)}
        shell.display_left -= 100 + sum(map(len, kept.values()))
        if shell.display_left > 0:
            shell.outputs.append({"output_type": "display_data", "data": kept, "metadata": {}})
        else:
            print("[A display was cut: it is too large.]")

    def clear_output(self, wait: bool = False) -> None:
        self.shell.outputs.clear()


class Shell(InteractiveShell):
    limits = Limits()
    outputs: list[Output]
    text_left = display_left = 0

    @classmethod
    def create(cls) -> "Shell":
        import matplotlib
        from matplotlib import pyplot

        shell = cls.instance(config=Config({"HistoryManager": {"enabled": False}}), display_pub_class=Publisher)
        shell.enable_matplotlib("inline")
        pyplot.close(pyplot.figure())
        # What a student does to set up their own machine must not change how their work is run here.
        matplotlib.use = pyplot.switch_backend = lambda *_, **__: None  # type: ignore[assignment]
        for magic in ("matplotlib", "pip", "conda", "mamba", "micromamba", "uv"):
            shell.register_magic_function(lambda line: None, "line", magic)
        shell.user_ns.update(exit=sys.exit, quit=sys.exit)
        return shell

    def enable_gui(self, gui: str | None = None) -> None:
        """There are no windows."""

    def system(self, command: str) -> None:
        done = subprocess.run(self.var_expand(command, depth=1), shell=True, capture_output=True, text=True)
        print(done.stdout + done.stderr, end="")

    def start_capture(self) -> None:
        self.outputs = []
        self.text_left, self.display_left = self.limits.text_kb * 1000, self.limits.output_mb * 2**20
        sys.stdout, sys.stderr, sys.stdin = Stream(self, "stdout"), Stream(self, "stderr"), io.StringIO()

    def execute(
        self, source: str, before: Callable[[int], None] | None = None, skip: Collection[int] = ()
    ) -> list[Output]:
        """Run a cell. With `before`, it is told each statement's number, and an error skips only that statement."""
        self.start_capture()
        history = self.user_ns.setdefault("In", [])
        history.append(source)
        filename = f"Cell {len(history)}"
        linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
        body: list[ast.stmt] = []
        with self._showing_errors():
            body = names.parse(source).body
        for number, statement in enumerate(body):
            if number in skip:
                continue
            if before:
                before(number)
            with self._showing_errors():
                value = evaluate(statement, self.user_ns, filename)
                if value is not None and statement is body[-1] and not source.rstrip().endswith(";"):
                    self.display_pub.publish(self.display_formatter.format(value)[0])  # type: ignore[union-attr]
                continue
            if not before:
                break
        self.events.trigger("post_execute")
        return self.outputs

    @contextlib.contextmanager
    def _showing_errors(self) -> Any:
        try:
            yield
        except MemoryError:
            raise
        except BaseException as error:
            if hasattr(error, "_render_traceback_"):
                lines = error._render_traceback_()
            else:
                frames = [
                    frame
                    for frame in traceback.extract_tb(error.__traceback__, -50)
                    if frame.filename.startswith("Cell ")
                ]
                lines = "".join(
                    traceback.format_list(frames[-5:]) + traceback.format_exception_only(error)
                ).splitlines()
            text = "\n".join(lines)[:4000]
            self.outputs.append(
                {"output_type": "error", "ename": type(error).__name__, "evalue": text, "traceback": [text]}
            )


def evaluate(statement: ast.stmt, namespace: dict[str, Any], filename: str) -> Any:
    """Run one statement, and return its value if it is an expression."""
    if isinstance(statement, ast.Expr):
        return eval(compile(ast.Expression(statement.value), filename, "eval"), namespace)
    return exec(compile(ast.Module([statement], []), filename, "exec"), namespace)
