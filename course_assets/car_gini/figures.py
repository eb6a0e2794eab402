"""The lesson's figures."""

import subprocess
from typing import Any

import numpy as np
import pandas as pd
from IPython.display import display
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from sklearn.tree import DecisionTreeClassifier, plot_tree

from ..drawing import BLUE, ORANGE, Picture, bars, canvas, draw_bars, panel, with_alt_text
from .cars import CLASSES

NOISE = ("gaussian", "coin")
GINI_AXIS = "Gini importance (share of all impurity removed)"


def draw_tree(diagram: Any, tree: DecisionTreeClassifier, columns: pd.Index) -> None:
    """Draw DOT text with graphviz, or the same tree with matplotlib where the `dot` program is missing."""
    splits = ", then ".join(columns[feature] for feature in tree.tree_.feature if feature >= 0)
    alt = f"A decision tree that splits on {splits}. The node table below gives its numbers."
    try:
        import graphviz

        svg = graphviz.Source(str(diagram)).pipe(format="svg", quiet=True)
    except (ImportError, RuntimeError, OSError, subprocess.CalledProcessError):
        figure = FigureCanvasAgg(Figure(figsize=(8.5, 6))).figure
        axes = figure.add_axes((0, 0, 1, 1))
        plot_tree(tree, feature_names=list(columns), class_names=CLASSES, node_ids=True, fontsize=9, ax=axes)
        display(Picture(figure, alt))
    else:
        display(with_alt_text("image/svg+xml", svg, alt) | {"image/svg+xml": svg.decode()}, raw=True)


def impurity_curves() -> Picture:
    share = np.linspace(0.001, 0.999, 200)
    entropy = -(share * np.log2(share) + (1 - share) * np.log2(1 - share))
    figure, axes = canvas("Impurity of a node with two classes")
    axes.plot(share, 2 * share * (1 - share), color=BLUE, label="Gini")
    axes.plot(share, entropy / 2, "--", color=ORANGE, label="entropy in bits, halved")
    axes.set(xlabel="Share of the first class", ylabel="Impurity", ylim=(0, 0.55))
    axes.legend(loc="lower center", frameon=False)
    return Picture(figure, "Two arches: Gini and entropy are 0 for a pure node and largest for an even mix.")


def spread(columns: pd.Index, forests: dict[str, Any]) -> Picture:
    """Two panels, from each forest's name and its (mean, spread)."""
    figure = Figure(figsize=(8.6, 5))
    alt = "Bar charts of mean importances, with whiskers of one deviation between trees."
    for left, (name, (mean, deviation)) in zip((0.16, 0.65), forests.items(), strict=True):
        axes = panel(figure, name.capitalize(), left, 0.32)
        table = pd.DataFrame(np.asarray(mean), columns)
        alt += f" {name.capitalize()}. " + draw_bars(axes, table, "Gini importance, mean ± deviation", deviation)
    return Picture(figure, alt)


def three_models(table: Any) -> Picture:
    return bars(pd.DataFrame(table), "Three models, the same cars and class weights", GINI_AXIS)


def noise_by_gini(importances: pd.Series) -> Picture:
    ranked = importances.sort_values(ascending=False)
    shown = {
        f"{rank}. {name}{' (noise)' * (name in NOISE)}": value
        for rank, (name, value) in enumerate(ranked.items(), 1)
        if rank <= 8 or name in NOISE
    }
    return bars(pd.Series(shown), f"The top eight of {len(ranked)} columns, and the noise", GINI_AXIS)


def held_out(scores: pd.Series) -> Picture:
    return bars(scores, "Shuffling one attribute of cars that the forest has not seen", "Drop in accuracy")
