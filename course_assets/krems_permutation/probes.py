"""The small inputs on which each answer is tried."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ..fair_shuffles import OTHER_CLASS, judge_shuffles
from ..probing import Namespace, Parts, Trial, answer, as_array, call, calls, close, numbers, unpack
from ..shuffling import Watcher, judge_scores
from ..verdicts import Mistake
from .forecast import COLUMNS, LinearForecast, least_squares

SIX_DAYS = pd.DataFrame(
    [
        [4.0, -3.0, 991.0, 71.0, 2.0, 1.5],
        [6.0, -1.0, 992.0, 72.0, 3.0, 0.0],
        [9.0, 1.0, 993.0, 73.0, 4.0, -1.0],
        [5.0, -2.0, 994.0, 74.0, 5.0, 2.5],
        [8.0, 2.0, 995.0, 75.0, 6.0, -0.1],
        [7.0, 3.0, 996.0, 76.0, 7.0, 3.5],
    ],
    index=pd.date_range("2001-03-01", periods=6, name="date"),
    columns=COLUMNS,
)
FIVE_ROWS = np.array([[1.0, 10.0], [2.0, 30.0], [4.0, 20.0], [6.0, 60.0], [12.0, 30.0]])
FIVE_LABELS = np.array([21.0, 14.0, 27.0, 12.0, 40.0])

# The columns are uncorrelated and the model has the last weight's sign wrong, so with any
# shuffles the first two scores are positive and the last is negative.
TWELVE_ROWS = np.column_stack(
    [np.arange(1.0, 13), [5, 9, 11, 7, 1, 4, 3, 12, 2, 10, 8, 6], [6, 11, 3, 9, 5, 1, 12, 7, 4, 2, 8, 10]]
)
TWELVE_LABELS = TWELVE_ROWS @ [3.0, 2.0, -1.5]
MODEL = LinearForecast(np.array([3.0, 2.0, 0.5]), -12.0)
ROUNDS = 4


def _read_table(result: Any) -> Parts:
    parts = {name: numbers(value) for name, value in unpack(result, "X", "y").items()}
    if np.isnan(parts["X"]).any() or np.isnan(parts["y"]).any():
        only_rain = np.shape(parts["X"])[1:] == (12,) and not np.isnan(np.delete(parts["X"], [5, 11], axis=1)).any()
        raise Mistake("dry_days_blank" if only_rain and not np.isnan(parts["y"]).any() else "edge_days_kept")
    return parts


def _read_fit(result: Any) -> Parts:
    weights, intercept, loss = map(numbers, unpack(result, "weights", "intercept", "loss").values())
    if np.size(weights) == FIVE_ROWS.shape[1] + 1:
        raise Mistake("intercept_in_weights")
    return {"weights": weights, "intercept": np.squeeze(intercept).tolist(), "loss": np.squeeze(loss).tolist()}


def _read_ranking(result: Any) -> Parts:
    if not isinstance(result, Iterable) or isinstance(result, str):
        raise Mistake("wrong_shape", "Return a list of names.")
    ranking = list(result)
    if all(isinstance(item, str) for item in ranking):
        return {"ranking": [str(item) for item in ranking]}
    if all(isinstance(item, (int, float, np.number)) for item in ranking):
        raise Mistake("numbers_for_names")
    raise Mistake("wrong_shape", f"Return a list of names alone, not:\n{ranking}")


def _read_scores(result: Any) -> Parts:
    return {"scores": numbers(result)}


lagged_table = calls("lagged_table", _read_table, {"weather": SIX_DAYS})
standardize = calls("standardize", lambda result: {"result": numbers(result)}, {"X": FIVE_ROWS})
fit_linear = calls("fit_linear", _read_fit, {"X": FIVE_ROWS, "y": FIVE_LABELS})
rank_by_weight = calls(
    "rank_by_weight",
    _read_ranking,
    {"names": ["sun", "rain", "wind", "fog", "snow"], "weights": np.array([0.5, -3.0, -0.1, 2.0, -1.0])},
)
expected_scores = calls("expected_scores", _read_scores, {"weights": np.array([1.7, -0.6, 2.9])})
drop_and_refit = calls(
    "drop_and_refit",
    _read_scores,
    {"fit": least_squares, "X": FIVE_ROWS - FIVE_ROWS.mean(axis=0), "y": FIVE_LABELS},
)


def permutation_importance(namespace: Namespace) -> list[Trial]:
    X, y = TWELVE_ROWS.copy(), TWELVE_LABELS
    watcher = Watcher(MODEL, X.shape[1])
    function = answer(namespace, "permutation_importance")
    scores = numbers(call(function, watcher.predictor(), X, y.copy(), ROUNDS, np.random.default_rng(5)))
    if not close(X, TWELVE_ROWS):
        raise Mistake("input_modified")
    errors = y - MODEL(watcher.shuffles(X, [[0], [1], [2]], ROUNDS))
    unshuffled = y - MODEL(X)
    after, before = (errors**2).mean(axis=2), (unshuffled**2).mean()
    other_losses = [
        np.sqrt(after).mean(axis=1) - np.sqrt(before),
        abs(errors).mean(axis=(1, 2)) - abs(unshuffled).mean(),
        (after.mean(axis=1) - before) * len(y),
        (errors.mean(axis=2) ** 2).mean(axis=1) - unshuffled.mean() ** 2,
    ]
    shifts = ((errors - unshuffled) ** 2).mean(axis=(1, 2))
    judge_scores(scores, after, before, 1, other_loss=other_losses, against_forecasts=[shifts, shifts - before])
    return []


def published_protocol(namespace: Namespace) -> list[Trial]:
    function = answer(namespace, "permutation_importance")
    rng = np.random.default_rng(5)
    untouched = rng.bit_generator.state
    scores = call(function, MODEL, TWELVE_ROWS.copy(), TWELVE_LABELS.copy(), ROUNDS, rng)
    if rng.bit_generator.state == untouched:
        raise Mistake("own_generator")
    inputs = {
        "predict": MODEL,
        "X": TWELVE_ROWS,
        "y": TWELVE_LABELS,
        "rounds": ROUNDS,
        "rng": "default_rng(5)",
    }
    return [Trial(inputs, _read_scores(scores))]


def largest(table: Any) -> np.ndarray:
    """A model with no weights to read: it forecasts the largest value in the row."""
    return np.asarray(table).max(axis=-1)


def ridge_fit(X: Any, y: Any, penalty: float = 25.0) -> LinearForecast:
    """Another `fit` than least squares: it shrinks the weights."""
    X, y = as_array(X), as_array(y)
    centred = X - X.mean(axis=0)
    weights = np.linalg.solve(centred.T @ centred + penalty * np.eye(X.shape[1]), centred.T @ y)
    return LinearForecast(weights, y.mean() - X.mean(axis=0) @ weights)


def judge_method(function: Any, seed: int = 0) -> None:
    """Any valid shuffle is right, whichever numbers it draws."""

    def scorer(predict: Any, X: np.ndarray, y: np.ndarray, rounds: int, rng: Any) -> np.ndarray:
        scores = numbers(call(function, predict, X, y.astype(float), rounds, rng))
        return as_array(scores) / OTHER_CLASS**2

    judge_shuffles(lambda groups: scorer, [[0], [1], [2]], seed)
