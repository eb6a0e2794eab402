"""The small inputs on which each answer is tried."""

import copy
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from ..fair_shuffles import Groups, Scorer, judge_shuffles
from ..probing import Namespace, Parts, Probe, Trial, answer, as_array, call, calls, close, numbers, unpack
from ..shuffling import Watcher, judge_scores
from ..verdicts import Mistake
from .cars import ATTRIBUTES
from .trees import sealed

FIVE_CARS = pd.DataFrame(
    [
        ["vhigh", "low", "2", "2", "small", "low", "unacc"],
        ["low", "low", "4", "4", "big", "high", "vgood"],
        ["med", "high", "4", "more", "small", "med", "acc"],
        ["low", "med", "5more", "4", "med", "med", "good"],
        ["vhigh", "high", "2", "4", "big", "low", "unacc"],
    ],
    columns=[*ATTRIBUTES, "acceptability"],
)

# No two splits of these rows tie, so the trees are the same for every seed.
ROWS = pd.DataFrame(
    {"years": np.arange(30), "miles": np.arange(30) * 7 % 30, "seats": np.arange(30) * 11 % 30, "wheels": 4}
)
# By appearance, by frequency and by alphabet, the classes come in three different orders.
LABELS = pd.Series(list("skssksssmskmmkkmmmkmmmkkkskmkk")).map({"k": "mend", "m": "keep", "s": "sell"})


def _tree(labels: Any, weights: Any = None, depth: int = 2) -> DecisionTreeClassifier:
    return DecisionTreeClassifier(max_depth=depth, random_state=0).fit(ROWS.to_numpy(), labels, weights)


TREE = _tree(np.unique(LABELS, return_inverse=True)[1])
WEIGHTED_TREE = _tree(LABELS, 1.0 + np.arange(30) % 4)
# Its root asks about years, and so does a node below it.
NESTED_TREE = _tree(np.select([ROWS["years"] < 8, ROWS["miles"] < 11, ROWS["years"] < 23], [2, 0, 1], 0), depth=3)
OTHER_TREE = _tree((ROWS["seats"] < 9) | (ROWS["miles"] > 25))
FOREST = RandomForestClassifier(3).fit(ROWS.to_numpy(), LABELS)
FOREST.estimators_ = [TREE, WEIGHTED_TREE, OTHER_TREE]
GROUPS = {"wear": [0, 1], "size": [2, 3]}


def _read_encoding(result: Any) -> Parts:
    X, y = unpack(result, "X", "y").values()
    if any(isinstance(label, str) for label in np.ravel(y)):
        raise Mistake("labels_are_text")
    if any(str(column).startswith("acceptability") for column in getattr(X, "columns", [])):
        raise Mistake("label_left_in")
    return {"X (columns sorted by content)": sorted_columns(numbers(X)), "y": numbers(y)}


def sorted_columns(table: Any) -> Any:
    """The order of one-hot columns carries no meaning."""
    return np.array(sorted(np.atleast_2d(as_array(table)).T.tolist())).T.tolist()


def names_in_diagram(diagram: Any) -> Parts:
    """The feature of each split and the class of each node, from DOT text or a graphviz.Source."""
    text = str(diagram)
    if "digraph" not in text:
        raise Mistake("wrong_shape", "Return the text that export_graphviz returns.")
    if re.search(r"class = (acc|good|unacc|vgood)\b", text) or re.search(r"(buying|maint|doors)_\w+ (<=|&le;)", text):
        raise Mistake("names_from_cars")
    return {
        "split features": re.findall(r"(?:label=[\"<]|\\n|<br/>)([\w\[\]]+) (?:<=|&le;)", text),
        "node classes": re.findall(r"class = ([\w\[\]]+)", text),
    }


def _read_table(result: Any) -> Parts:
    table = pd.DataFrame(result) if isinstance(result, Mapping) else result
    if isinstance(table, pd.DataFrame) and set(table.columns) == set(GROUPS):
        raise Mistake("transposed")
    if not isinstance(table, pd.DataFrame) or {*table.index, *table.columns} != {
        *GROUPS,
        "first",
        "second",
        "third",
    }:
        raise Mistake("wrong_shape", f"Return a DataFrame, its rows and columns named as in the dicts, not:\n{table}")
    return {"table": numbers(table.loc[list(GROUPS), ["first", "second", "third"]])}


def _tree_probe(*trees: DecisionTreeClassifier) -> Probe:
    cases = [{"tree": sealed(tree)} for tree in trees]
    probe = calls("tree_importances", lambda result: {"importances": numbers(result)}, *cases)

    def without_shortcut(namespace: Namespace) -> list[Trial]:
        try:
            return probe(namespace)
        except Mistake as mistake:
            raise (Mistake("ready_made") if isinstance(mistake.__cause__, PermissionError) else mistake) from None

    return without_shortcut


encode = calls("encode", _read_encoding, {"cars": FIVE_CARS})
tree_diagram = calls("tree_diagram", names_in_diagram, {"tree": TREE, "X": ROWS, "labels": LABELS})
gini = calls(
    "gini",
    lambda result: {"impurity": numbers(result)},
    *({"counts": np.array(counts)} for counts in ([3, 1], [5, 3, 2], [6, 0, 1, 1], [0, 7])),
)
tree_importances = _tree_probe(TREE, NESTED_TREE)
weighted_trees = _tree_probe(WEIGHTED_TREE)
importance_table = calls(
    "importance_table",
    _read_table,
    {"models": {"first": TREE, "second": OTHER_TREE, "third": FOREST}, "groups": GROUPS},
)
_forest_call = calls(
    "forest_importances",
    lambda result: {name: numbers(value) for name, value in unpack(result, "mean", "spread").items()},
    {"forest": FOREST},
)


def forest_importances(namespace: Namespace) -> list[Trial]:
    inputs = {"a forest whose trees have these importances": np.array([tree.feature_importances_ for tree in FOREST])}
    return [Trial(inputs, trial.parts) for trial in _forest_call(namespace)]


def _vote(table: Any) -> np.ndarray:
    """A stand-in model, with classes 0 and 3. It needs the first attribute, and is misled by the second."""
    table = np.asarray(table)
    return 3 * np.where(table[..., 3] == 1, table[..., 1], table[..., 0]).astype(int)


def held_out_importance(namespace: Namespace) -> list[Trial]:
    rows = np.arange(100)
    price = np.where(rows < 20, 0, rows % 3)
    size = np.where((price < 2) & (rows % 2 == 0), 0, rows // 3 % 2 + 1)
    original = np.hstack([np.eye(3)[price], np.eye(3)[size]])
    X, y, held_out = original.copy(), 3 * (price == 0), rows % 15 > 7
    groups, rounds = {"price": [0, 1, 2], "size": [3, 4, 5]}, 4
    watcher = Watcher(_vote, X.shape[1])
    function = answer(namespace, "held_out_importance")
    result = call(
        function, watcher.predictor(), X, y.copy(), held_out.copy(), dict(groups), rounds, np.random.default_rng(5)
    )
    if not close(X, original):
        raise Mistake("input_modified")
    if any(len(table) in (len(X), (~held_out).sum()) for table in watcher.tables):
        raise Mistake("training_rows")
    after = (_vote(watcher.shuffles(X[held_out], list(groups.values()), rounds)) == y[held_out]).mean(axis=2)
    before = (_vote(X[held_out]) == y[held_out]).mean()
    drops = before - after.mean(axis=1)
    judge_scores(
        in_order(result, groups), after, before, -1, squared_error=[9 * drops], counted=[held_out.sum() * drops]
    )
    return []


def in_order(scores: Any, groups: dict[str, list[int]]) -> Any:
    """Scores named by attribute, in a dict or a Series, or given as a list in the order of `groups`."""
    named = isinstance(scores, (Mapping, pd.Series)) and set(scores.keys()) == set(groups)
    return numbers([scores[name] for name in groups] if named else scores)


def first_largest(table: Any) -> np.ndarray:
    """A stand-in model: the class is the position of the row's largest value."""
    return np.asarray(table).argmax(axis=-1)


def judge_method(function: Any, seed: int = 0) -> None:
    """Any valid shuffle is right, whichever numbers it draws."""

    def scorer_for(columns: Groups) -> Scorer:
        groups = {f"attribute {number}": group for number, group in enumerate(columns)}

        def scorer(predict: Any, X: np.ndarray, y: np.ndarray, rounds: int, rng: Any) -> np.ndarray:
            # Training rows go in between, with a class that the model never predicts.
            places = np.arange(0, len(X), 4)
            X = np.insert(X, places, X[places], axis=0)
            y = np.insert(y, places, 9)
            scores = call(function, predict, X, y, y != 9, copy.deepcopy(groups), rounds, rng)
            return as_array(in_order(scores, groups))

        return scorer

    judge_shuffles(scorer_for, [[0, 2], [3], [1]], seed)
