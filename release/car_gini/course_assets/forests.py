"""A quicker `predict` for a fitted forest, for cells that call it dozens of times."""

from collections.abc import Callable
from typing import Any

import numpy as np


def quick_predict(forest: Any) -> Callable[[Any], np.ndarray]:
    """Gives what `forest.predict` gives, which spends most of its time on a small table in checks and set-up."""
    trees = [tree.tree_ for tree in forest.estimators_]
    leaf_values = [tree.value[:, 0, :] for tree in trees]

    def predict(table: Any) -> np.ndarray:
        rows = np.asarray(table, dtype=np.float32)
        if rows.ndim != 2 or rows.shape[1] != forest.n_features_in_:
            raise ValueError(f"The forest takes a table with {forest.n_features_in_} columns, not shape {rows.shape}.")
        total = sum(values.take(tree.apply(rows), axis=0) for tree, values in zip(trees, leaf_values, strict=True))
        mean = np.divide(total, len(trees))
        return forest.classes_[mean.argmax(axis=1)] if hasattr(forest, "classes_") else mean[:, 0]

    return predict
