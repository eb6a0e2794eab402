"""The encoded car table, and two ways to look at a fitted tree."""

from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

CLASSES = ["acc", "good", "unacc", "vgood"]
ATTRIBUTES = ["buying", "maint", "doors", "persons", "lug_boot", "safety"]


def load_encoded(path: str = "car.csv") -> tuple[pd.DataFrame, np.ndarray]:
    """The lesson's own X and y, so that nothing later depends on Exercise 1."""
    cars = pd.read_csv(path, dtype=str)
    columns = {f"{name}_{level}": cars[name] == level for name in ATTRIBUTES for level in sorted(set(cars[name]))}
    return pd.DataFrame(columns, dtype=int), np.array([CLASSES.index(label) for label in cars["acceptability"]])


def column_groups(columns: Iterable[str]) -> dict[str, list[int]]:
    """The positions of each attribute's columns: `safety_low` belongs to `safety`."""
    groups: dict[str, list[int]] = {}
    for position, column in enumerate(columns):
        groups.setdefault(column.rsplit("_", 1)[0], []).append(position)
    return groups


def node_table(tree: DecisionTreeClassifier, columns: Iterable[str]) -> pd.DataFrame:
    nodes, names = tree.tree_, list(columns)
    return pd.DataFrame(
        {
            "splits on": [names[feature] if feature >= 0 else "(leaf)" for feature in nodes.feature],
            "rows": nodes.n_node_samples,
            "gini": [f"{impurity:.8f}" for impurity in nodes.impurity],
            "left child": [str(child) if child >= 0 else "" for child in nodes.children_left],
            "right child": [str(child) if child >= 0 else "" for child in nodes.children_right],
        }
    ).rename_axis("node")


def _refuse(*_: Any, **__: Any) -> Any:
    raise PermissionError("scikit-learn's own importances are blocked in this exercise")


class SealedTree(DecisionTreeClassifier):
    feature_importances_ = property(_refuse)

    def __getattr__(self, name: str) -> Any:
        advice = f"; did you mean tree.tree_.{name}?" if hasattr(vars(self).get("tree_"), name) else ""
        raise AttributeError(f"a tree has no attribute {name!r}{advice}")

    def __str__(self) -> str:
        names = [
            "children_left",
            "children_right",
            "feature",
            "impurity",
            "n_node_samples",
            "weighted_n_node_samples",
        ]
        return "\n".join(f"tree_.{name} = {getattr(self.tree_, name)}" for name in names)


def sealed(tree: DecisionTreeClassifier) -> SealedTree:
    """A copy with all the nodes of `tree`, but without scikit-learn's ready-made importances."""
    fields = {name: getattr(tree.tree_, name) for name in dir(tree.tree_) if not name.startswith("_")}
    nodes = {name: np.copy(value) if np.ndim(value) else value for name, value in fields.items() if not callable(value)}
    copy = SealedTree()
    copy.__dict__.update(vars(tree), tree_=SimpleNamespace(**nodes, compute_feature_importances=_refuse))
    return copy
