"""Judge a permutation score by watching the tables that it hands to `predict`.

That works for every valid way to shuffle, whichever random numbers it draws.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .probing import close
from .verdicts import Mistake

SHUFFLING_MISTAKES = {
    "input_modified": "Your function changes the X that it was given, so the caller's data is left shuffled.",
    "never_shuffled": "The model never saw shuffled values for every feature. Does `predict` get your shuffled copy?",
    "whole_rows": "You shuffle whole rows, so every feature loses its link to the label at once.",
    "not_restored": "Earlier columns are still shuffled when you score a later one. Start each round afresh.",
    "zeroed": "You replace the column by a constant. A shuffle keeps the values and changes only their order.",
    "shuffle_returns_none": "The column became NaN. `rng.shuffle` works in place, and returns None.",
    "with_replacement": "Your new values are not the old ones reordered. Drawn with replacement, or from elsewhere?",
    "reseeded": "Every round uses the same shuffle. Is a generator being made afresh inside a loop?",
    "wrong_rounds": "Each feature should be shuffled `rounds` times.",
    "no_baseline": "These are the results after shuffling. The score is how far they moved from the unshuffled one.",
    "sign_flipped": "The sign is flipped: a feature that the model needs should get a positive score.",
    "ratio": "You divide by the baseline. This lesson's score is a difference.",
    "summed": "You add up the rounds, so the score grows with `rounds`.",
    "last_round": "Only the last round counts in your score. Every round should.",
    "clipped": "Negative scores were made zero or positive. Keep them: they show that a shuffle helped the model.",
}


class Watcher:
    """Stands between an answer and a model, and keeps each table that passes."""

    def __init__(self, model: Callable[[np.ndarray], np.ndarray], columns: int) -> None:
        self.model = model
        self.columns = columns
        self.tables: list[np.ndarray] = []

    def predictor(self) -> Callable[[Any], np.ndarray]:
        def predict(table: Any) -> np.ndarray:
            table = np.array(table, dtype=float)
            if table.ndim < 2 or table.shape[-1] != self.columns:
                raise ValueError(f"predict needs a table of {self.columns} columns, and got shape {table.shape}")
            self.tables.append(table.reshape(-1, self.columns))
            return self.model(table)

        return predict

    def shuffles(self, X: np.ndarray, groups: Sequence[Sequence[int]], rounds: int) -> list[list[np.ndarray]]:
        """For each group of columns, the tables in which it was shuffled; or the Mistake that they show."""
        if not self.tables or any(len(table) % len(X) for table in self.tables):
            raise Mistake("never_shuffled")
        found: list[list[np.ndarray]] = [[] for _ in groups]
        # Cutting a stack into tables lets an answer predict all its rounds in one call.
        for table in np.concatenate(self.tables).reshape(-1, *X.shape):
            changed = [index for index, group in enumerate(groups) if (table[:, group] != X[:, group]).any()]
            if len(changed) > 1:
                raise Mistake("whole_rows" if same_rows(table, X) else "not_restored")
            for index in changed:
                new, old = table[:, groups[index]], X[:, groups[index]]
                if np.isnan(new).all():
                    raise Mistake("shuffle_returns_none")
                if (new == new[0]).all():
                    raise Mistake("zeroed")
                if not same_rows(new, old):
                    each_column_kept = len(groups[index]) > 1 and (np.sort(new, 0) == np.sort(old, 0)).all()
                    raise Mistake("separately" if each_column_kept else "with_replacement")
                found[index].append(table)
        if not all(found):
            raise Mistake("never_shuffled")
        if any(len(tables) != rounds for tables in found):
            raise Mistake("wrong_rounds")
        if any((tables[0] == tables[1]).all() for tables in found):
            raise Mistake("reseeded")
        return found


def same_rows(first: np.ndarray, second: np.ndarray) -> bool:
    return sorted(first.tolist()) == sorted(second.tolist())


def judge_scores(scores: Any, after: np.ndarray, before: float, harm: int, **other_slips: Any) -> None:
    """`after` holds the metric by feature and round; `harm` is +1 if a higher metric is worse, else -1."""
    changes = harm * (after - before)
    expected = changes.mean(axis=1)
    if close(scores, expected):
        return
    slips = {
        "no_baseline": [after.mean(axis=1)],
        "sign_flipped": [-expected],
        "ratio": [after.mean(axis=1) / before, before / after.mean(axis=1), expected / before],
        "summed": [changes.sum(axis=1), harm * (after.sum(axis=1) - before)],
        "last_round": [changes[:, -1], changes[:, -1] / changes.shape[1]],
        "clipped": [expected.clip(0), abs(expected), changes.clip(0).mean(axis=1), abs(changes).mean(axis=1)],
        **other_slips,
    }
    matches = [key for key, results in slips.items() if any(close(scores, result) for result in results)]
    if len(matches) == 1:
        raise Mistake(matches[0])
    raise Mistake(
        "unknown" if np.shape(scores) == expected.shape else "wrong_shape",
        f"Before shuffling: {before:.4f}\nAfter your shuffles (a row per feature, a column per round):\n"
        f"{after.round(4)}\nYour scores:\n{np.round(scores, 4)}\nExpected scores:\n{expected.round(4)}",
    )
