"""The instructor's collection of right and wrong answers, as the source of answer cells."""

import json
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

LESSONS = ("krems_permutation", "car_gini")
MARKUP = r"(?m)^ *### (BEGIN|END) SOLUTION.*\n?|(?s:^=== BEGIN MARK SCHEME ===.*?=== END MARK SCHEME ===)"


@dataclass(frozen=True)
class Answer:
    cell: str
    source: str
    # Such as "gini.two_classes 2", for the second way to make that mistake. Empty for a right answer.
    label: str = ""

    @property
    def mistake(self) -> str:
        return self.label.partition(" ")[0]


def read_notebook(course: Path, step: str, lesson: str) -> dict[str, Any]:
    notebook = json.loads((course / step / lesson / f"{lesson}.ipynb").read_text(encoding="utf-8"))
    for cell in notebook["cells"]:
        cell["source"] = "".join(cell["source"])
    return notebook


def grade_id(cell: dict[str, Any]) -> str:
    return cell["metadata"].get("nbgrader", {}).get("grade_id", "")


def solutions(course: Path, lesson: str) -> dict[str, str]:
    return {
        grade_id(cell): re.sub(MARKUP, "", cell["source"]).rstrip()
        for cell in read_notebook(course, "source", lesson)["cells"]
        if cell["metadata"].get("nbgrader", {}).get("solution")
    }


def collection(course: Path, lesson: str) -> list[Answer]:
    """Each cell's solution first, then its other right answers, then its wrong ones."""
    solved = solutions(course, lesson)
    answers = []
    entries = tomllib.loads(Path(__file__).with_name(f"{lesson}.toml").read_text(encoding="utf-8"))
    for cell, entry in entries.items():
        answers += [Answer(cell, source.strip()) for source in (solved[cell], *entry["right"])]
        for label, change in entry["wrong"].items():
            source = solved[cell]
            for old, new in zip(change[::2], change[1::2], strict=True):
                if old not in source:
                    raise ValueError(f"The wrong answer {cell}.{label} changes {old!r}, which the solution lacks.")
                source = source.replace(old, new)
            answers.append(Answer(cell, source, label if "." in label else f"{cell}.{label}"))
    return answers


def filled_in(course: Path, lesson: str, sources: dict[str, str]) -> dict[str, Any]:
    """The released notebook, with these sources in the answer cells that they name."""
    notebook = read_notebook(course, "release", lesson)
    for cell in notebook["cells"]:
        cell["source"] = sources.get(grade_id(cell), cell["source"])
    return notebook
