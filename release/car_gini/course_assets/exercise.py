"""An exercise, and how a result is matched with the right one and with known mistakes."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from .probing import Namespace, Parts, Probe, Trial, answer, close
from .verdicts import Mistake


@dataclass(frozen=True)
class Exercise:
    name: str
    title: str
    probe: Probe
    hints: tuple[str, ...]
    mistakes: dict[str, str] = field(default_factory=dict)
    # The name of a check that must pass first, where one answer has two checks.
    builds_on: str = ""
    # Concept questions are marked after submission; otherwise four tries would answer them.
    marked_later: bool = False
    # A variable that the answer cell defines, if it has none of the exercise's name.
    variable: str = ""


def concept_question(name: str, title: str, hint: str) -> Exercise:
    def probe(namespace: Namespace) -> list[Trial]:
        if letter(answer(namespace, name)) not in ("a", "b", "c", "d"):
            raise Mistake("not_a_letter")
        return []

    mistakes = {"not_a_letter": 'Answer with one letter in quotes: "a", "b", "c" or "d".'}
    return Exercise(name, title, probe, (hint,), mistakes, marked_later=True)


def letter(choice: Any) -> str:
    """The letter b may be typed as "B", " b" or "(b)"."""
    return choice.strip(" ().").lower() if isinstance(choice, str) else ""


def judge(trials: list[Trial], known: dict[str, list[Parts]]) -> None:
    """Raise the Mistake behind `trials`, given the known outputs of the right and the wrong answers."""
    if not trials:
        return
    # "wraps_round 2" is a second way to make the mistake "wraps_round".
    matches = {key.split()[0] for key, outputs in known.items() if _first_difference(trials, outputs) is None}
    if "right" in matches:
        return
    if len(matches) == 1:
        raise Mistake(matches.pop())
    # A value worked out by hand has no stored output: to show it would be to give it away.
    difference = _first_difference(trials, known["right"]) if "right" in known else None
    if difference is None:
        raise Mistake("unknown")
    trial, part, expected = difference
    got = trial.parts[part]
    shown = {f"Your {part}": np.array(got), f"Expected {part}": np.array(expected)}
    shown |= {f"Given {name}": value for name, value in trial.inputs.items()}
    with np.printoptions(precision=6, suppress=True, linewidth=110), pd.option_context("display.max_rows", 8):
        details = "\n".join(f"{label}:\n{value}" for label, value in shown.items())
    if np.shape(got) != np.shape(expected):
        raise Mistake("wrong_shape", f"Shape {np.shape(got)}, expected {np.shape(expected)}.\n{details}")
    raise Mistake("unknown", details)


def _first_difference(trials: list[Trial], outputs: list[Parts]) -> tuple[Trial, str, Any] | None:
    for trial, parts in zip(trials, outputs, strict=True):
        for part, expected in parts.items():
            if not close(trial.parts[part], expected):
                return trial, part, expected
    return None
