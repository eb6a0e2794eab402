"""Two things to play with. Neither needs an exercise to be done."""

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from ..drawing import BLUE, ORANGE, Picture, bars, canvas, explore
from .figures import GINI_AXIS

EACH_CLASS = 20


def split_picture(acceptable_going_left: int, unacceptable_going_left: int) -> Picture:
    left = np.array([acceptable_going_left, unacceptable_going_left])
    counts = np.array([EACH_CLASS - left, left, [EACH_CLASS, EACH_CLASS]])
    # Let scikit-learn measure the split, as a tree with one question.
    went_left = np.repeat([[0], [0], [1], [1]], counts[:2].ravel(), axis=0)
    stump = DecisionTreeClassifier().fit(went_left, np.repeat([0, 1, 0, 1], counts[:2].ravel()))
    gain = abs(stump.tree_.compute_feature_importances(normalize=False)[0])
    figure, axes = canvas(f"This split gains {gain:.3f}", height=2.6, left=0.14)
    names = ["right child", "left child", "parent"]
    axes.barh(names, counts[:, 0], color=BLUE, label="acceptable")
    axes.barh(
        names,
        counts[:, 1],
        left=counts[:, 0],
        color=ORANGE,
        hatch="///",
        edgecolor="white",
        label="unacceptable",
    )
    axes.set_xlabel("Cars")
    figure.legend(loc="upper right", ncols=2, frameon=False)
    return Picture(
        figure, f"A split sends {left[0]} acceptable and {left[1]} unacceptable cars left. Gain: {gain:.3f}."
    )


def ranking_picture(X: pd.DataFrame, y: np.ndarray, depth: int, seed: int) -> Picture:
    tree = DecisionTreeClassifier(max_depth=depth, random_state=seed).fit(X, y)
    top = pd.Series(tree.feature_importances_, X.columns).nlargest(6)
    return bars(top, f"Depth {depth}, seed {seed}: the root asks about {X.columns[tree.tree_.feature[0]]}", GINI_AXIS)


def move_a_split() -> None:
    explore(split_picture, acceptable_going_left=(0, EACH_CLASS), unacceptable_going_left=(0, EACH_CLASS))


def depth_and_seed(X: pd.DataFrame, y: np.ndarray) -> None:
    explore(lambda depth, seed: ranking_picture(X, y, depth, seed), depth=(1, 6), seed=(0, 9))
