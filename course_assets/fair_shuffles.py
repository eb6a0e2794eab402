"""Judge a permutation score by its results alone, so that every valid way to shuffle passes.

In the trial tables, each value tells which row it came from. The models below look at nothing else,
and so the scores show what kind of shuffle was made, whichever random numbers it drew.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .probing import close
from .verdicts import Mistake

Groups = list[list[int]]
# The answer, as a function of (predict, X, y, rounds, rng). It returns rises in the share of wrong predictions.
Scorer = Callable[[Any, np.ndarray, np.ndarray, int, np.random.Generator], np.ndarray]

# The models predict 0 or this, so that squared errors, absolute errors and accuracy all differ.
OTHER_CLASS = 3
# Column c holds the row numbers plus c times this.
COLUMN_STEP = 10_000
# Over five standard errors of an even shuffle of 4,000 rows. Swapping each row with any row is off by 0.028.
EVEN_WITHIN = 0.0125

SENTENCES = {
    "values_changed": "On a model that only the order of the values cannot harm, your scores are not 0.",
    "not_the_mean": "Your scores are not the mean change over `rounds` different shuffles.",
    "uneven": "On a large table, your scores are not those of an even shuffle, in which every order is equally likely.",
}


@dataclass(frozen=True)
class TrialModel:
    """`rule` gets each group's row of origin, and says where to predict the other class."""

    rule: Callable[[list[np.ndarray]], np.ndarray]
    groups: Groups

    def __call__(self, table: Any) -> np.ndarray:
        table = np.asarray(table)
        origins = [table[..., columns[0]] - COLUMN_STEP * columns[0] for columns in self.groups]
        is_other = self.rule(origins)
        for origin, columns in zip(origins, self.groups, strict=True):
            for column in columns[1:]:
                # Columns of one group that came from different rows.
                is_other = is_other | (table[..., column] - COLUMN_STEP * column != origin)
        return OTHER_CLASS * is_other


def last_is_odd(origins: list[np.ndarray]) -> np.ndarray:
    return origins[-1] % 2 == 1


def any_has_moved(origins: list[np.ndarray]) -> np.ndarray:
    return np.any(np.array(origins) != origins[0], axis=0)


def first_is_earlier(origins: list[np.ndarray]) -> np.ndarray:
    return origins[0] < origins[1]


def judge_shuffles(scorer: Callable[[Groups], Scorer], groups: Groups, seed: int) -> None:
    """Raise a Mistake unless the scores are mean changes over even shuffles. It takes three `groups` of columns."""
    rng = np.random.default_rng(seed)

    def trial(rule: Any, groups: Groups, rows: int, label: int, rounds: int) -> np.ndarray:
        columns = sum(len(group) for group in groups)
        X = np.add.outer(np.arange(rows), COLUMN_STEP * np.arange(columns, dtype=float))
        scores = scorer(groups)(TrialModel(rule, groups), X, np.full(rows, label), rounds, rng)
        if scores.shape != (len(groups),):
            raise Mistake("wrong_shape", f"For {len(groups)} features, your scores have the shape {scores.shape}.")
        return scores

    # A shuffle keeps the number of odd values.
    if not close(trial(last_is_odd, groups, rows=600, label=0, rounds=2), np.zeros(3), 1e-5):
        raise Mistake("values_changed")

    # Every prediction is wrong until its row moves, so a score counts the moves, over all the rounds.
    rows, rounds = 11, 7
    scores = trial(any_has_moved, [[column] for column in range(7)], rows, OTHER_CLASS, rounds)
    moves = -scores * rows * rounds
    are_counts = close(moves, moves.round(), 0.02) and np.all((scores < -0.6) & (scores > -1.001))
    is_one_round = are_counts and not np.any(moves.round() % rounds)
    if not are_counts or is_one_round:
        raise Mistake("not_the_mean")

    # An even shuffle moves half the values up, and half down.
    down, up, unused = trial(first_is_earlier, groups, rows=4000, label=0, rounds=2)
    is_even = close([(down + up) / 2, (down - up) / 2], [0.5, 0], EVEN_WITHIN)
    if not is_even or not close(unused, 0, 1e-5):
        raise Mistake("uneven")
