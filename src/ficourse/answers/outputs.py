"""Write each lesson's outputs.json: what the right and wrong answers return on the checks' small inputs.

Run `python -m ficourse.answers.outputs` in the course folder after a change to a probe or to the collection.
"""

import contextlib
import importlib
import json
import warnings
from pathlib import Path
from typing import Any

from . import LESSONS, collection, grade_id, read_notebook


def given_namespace(course: Path, lesson: str) -> dict[str, Any]:
    """What the lesson's answer-independent cells define."""
    namespace: dict[str, Any] = {"__name__": "__main__"}
    with contextlib.chdir(course / "source" / lesson), contextlib.redirect_stdout(None):
        for cell in read_notebook(course, "source", lesson)["cells"]:
            if "run-once" in cell["metadata"].get("tags", []):
                exec(cell["source"], namespace)
    return namespace


def known_outputs(course: Path, lesson: str) -> dict[str, dict[str, Any]]:
    from course_assets.verdicts import COMMON_MISTAKES, Mistake

    exercises = importlib.import_module(f"course_assets.{lesson}").lesson.exercises
    given = given_namespace(course, lesson)
    cells = read_notebook(course, "source", lesson)["cells"]
    blanks = {grade_id(cell): cell["source"].count("BEGIN SOLUTION: ") for cell in cells}
    known: dict[str, dict[str, Any]] = {"blanks": {name: count for name, count in blanks.items() if count}}
    for answer in collection(course, lesson):
        namespace = given | {"In": [answer.source]}
        check, _, key = answer.label.partition(".")
        names = [check] if key else [name for name in exercises if answer.cell in (name, exercises[name].builds_on)]
        for name in names if key not in COMMON_MISTAKES else []:
            # A probe that names the mistake by itself needs no stored output.
            with (
                contextlib.suppress(Mistake),
                contextlib.redirect_stdout(None),
                warnings.catch_warnings(action="ignore"),
            ):
                exec(answer.source, namespace)
                if trials := exercises[name].probe(namespace):
                    known.setdefault(name, {}).setdefault(key or "right", [trial.parts for trial in trials])
    return json.loads(json.dumps(known), parse_float=lambda number: round(float(number), 8) + 0.0)


if __name__ == "__main__":
    for name in LESSONS:
        lines = [
            f"{json.dumps(check)}: {json.dumps(outputs)}" for check, outputs in known_outputs(Path.cwd(), name).items()
        ]
        Path("course_assets", name, "outputs.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
