"""Write the graded notebook, in which whatever came from the student is inert and of bounded size."""

import base64
import json
import re
from typing import Any

import nh3

from .model import MB, Limits, Master, Output, Step, Verdict, error_output

IMAGES = ("image/png", "image/jpeg", "image/svg+xml")
TABLE_TAGS = {
    "table",
    "thead",
    "tbody",
    "tr",
    "th",
    "td",
    "p",
    "br",
    "b",
    "i",
    "em",
    "strong",
    "code",
    "pre",
    "ul",
    "ol",
    "li",
}


def graded_notebook(
    master: Master,
    steps: list[Step],
    outputs: dict[int, list[Any]],
    verdicts: dict[str, Verdict],
    limits: Limits,
) -> str:
    cells, room = [], limits.output_mb * MB
    for index, step in enumerate(steps):
        released = step.master.released if step.master else {"metadata": {}}
        cell = {**released, "cell_type": step.cell_type, "id": f"cell-{index}", "source": step.source}
        cell["metadata"] = {
            **released["metadata"],
            "ficourse": {"role": "own" if step.is_students and step.role == "given" else step.role},
        }
        if step.cell_type == "code":
            shown = []
            for output in filter(None, (_inert(raw, limits) for raw in outputs.get(index, [])[:200])):
                room -= len(json.dumps(output))
                shown += [output] if room > 0 else []
            if room <= 0 and outputs.get(index):
                shown.append(_stream("stdout", f"[Output was cut: the notebook's limit is {limits.output_mb} MB.]"))
            if step.master and step.role == "test":
                cell["source"] = step.master.trusted
                shown = _test_outputs(shown, verdicts.get(step.master.key))
            cell |= {"execution_count": None, "outputs": shown}
        elif step.is_students and step.is_edited:
            cell["source"] = _inert_markdown(step.source)
        cells.append(cell)
    return (
        json.dumps({"cells": cells, "metadata": master.metadata, "nbformat": 4, "nbformat_minor": 5}, indent=1) + "\n"
    )


def _inert_markdown(source: str) -> str:
    """Formgrader passes tags, pictures and `javascript:` links straight to the marker's browser."""
    return re.sub(r"\](?=[(:])(?!\(https?://)", "] ", re.sub(r"<(?=[A-Za-z/!?])", "&lt;", source)).replace("![", "! [")


def _test_outputs(visible: list[Output], verdict: Verdict | None) -> list[Output]:
    """The verdict in the form that nbgrader reads, and then what the visible check told the student."""
    if verdict is None or not verdict.mistake:
        return [output for output in visible if output.get("name") == "stdout"]
    if verdict.score:
        return [
            {
                "output_type": "execute_result",
                "execution_count": None,
                "metadata": {},
                "data": {"text/plain": str(verdict.score)},
            }
        ]
    details = [
        output for output in visible if output["output_type"] == "error" and output["evalue"] != verdict.sentence
    ]
    return [error_output(verdict.mistake, verdict.sentence), *details[:1]]


def _stream(name: str, text: str) -> Output:
    return {"output_type": "stream", "name": name, "text": text}


def _inert(raw: Any, limits: Limits) -> Output | None:
    def text(value: str) -> str:
        return re.sub(r"\x1b\[[0-9;]*m", "", value[: limits.text_kb * 1000 + 100]).encode("utf-8", "replace").decode()

    match raw:
        case {"output_type": "stream", "name": "stdout" | "stderr" as name, "text": str(printed)}:
            return _stream(name, text(printed))
        case {"output_type": "error", "ename": str(name), "evalue": str(message)}:
            return error_output(re.sub(r"\W", "", name[:80]), text(message))
        case {"output_type": "display_data", "data": dict(data)}:
            data = {kind: value for kind, value in data.items() if isinstance(value, str)}
            kept = {"text/plain": text(data.get("text/plain", ""))}
            kind = next((kind for kind in IMAGES if kind in data), None)
            if kind == "image/svg+xml":
                # Inside an img element, an SVG runs no script.
                svg = base64.b64encode(data[kind].encode("utf-8", "replace")).decode()
                alt = re.sub(r'[<>&"]', "", kept["text/plain"])
                kept["text/html"] = f'<img alt="{alt}" src="data:{kind};base64,{svg}">'
            elif kind:
                kept[kind] = re.sub(r"[^A-Za-z0-9+/=]", "", data[kind])
            elif 0 < len(data.get("text/html", "")) <= limits.text_kb * 5000:
                markup = data["text/html"].encode("utf-8", "replace").decode()
                kept["text/html"] = nh3.clean(markup, tags=TABLE_TAGS, attributes={"th": {"colspan", "rowspan"}})
            return {"output_type": "display_data", "data": kept, "metadata": {}}
    return None
