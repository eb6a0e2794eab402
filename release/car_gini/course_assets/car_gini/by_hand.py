"""The check of the three gains that are worked out by hand."""

import ast
import itertools
from collections.abc import Iterable

import numpy as np

from ..history import names_bound, parse
from ..probing import Namespace, Trial, answer, close, numbers
from ..verdicts import Mistake

GAINS = ["gain_0", "gain_1", "gain_2"]
READY_MADE = {"feature_importances_", "compute_feature_importances"}
# The second is what gains of four decimals lead to, once they are normalised.
TOLERANCE, SHARE_TOLERANCE = 1e-4, 2.5e-4
# How far a result can stray when its inputs were read from the drawing, to three decimals.
ROUNDING = 3e-3


def probe(namespace: Namespace) -> list[Trial]:
    gains = numbers([answer(namespace, name) for name in GAINS])
    shares = numbers(answer(namespace, "hand_importances"))
    if _names_from_ready_made(namespace.get("In", [])) & {*GAINS, "hand_importances"}:
        raise Mistake("ready_made")
    if np.shape(gains) != (3,) or np.shape(shares) != (3,):
        raise Mistake("wrong_shape", "Each gain is one number, and hand_importances is a list of three.")
    tree = namespace["small_tree"]
    features = tree.tree_.feature[tree.tree_.feature >= 0]
    true_gains = tree.tree_.compute_feature_importances(normalize=False)[features]
    true_shares = tree.feature_importances_[features]
    if close(gains, true_gains, TOLERANCE) and close(shares, true_shares, SHARE_TOLERANCE):
        return []
    if close(gains, true_gains, ROUNDING / 3):
        if close(shares, true_shares, ROUNDING):
            raise Mistake("rounded")
        raise Mistake("not_normalised" if close(shares, gains, ROUNDING) else "shares_wrong")
    if close(gains, true_shares, ROUNDING):
        raise Mistake("normalised_early")
    right = [name for index, name in enumerate(GAINS) if close(gains[index], true_gains[index], ROUNDING / 3)]
    if len(right) == 2:
        raise Mistake("one_gain_wrong", f"It is {(set(GAINS) - set(right)).pop()}.")
    return [Trial({}, {"gains": np.round(gains, 2).tolist()})]


def _names_from_ready_made(cells: Iterable[str]) -> set[str]:
    """The variables whose latest value was computed from scikit-learn's own importances."""
    copied = set(READY_MADE)
    # Nothing can be copied before the first cell that mentions them, and most notebooks have none.
    suspects = itertools.dropwhile(lambda cell: not any(name in cell for name in READY_MADE), cells)
    for statement in (statement for cell in suspects for statement in parse(cell).body):
        nodes = list(ast.walk(statement))
        read = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
        read |= {node.attr for node in nodes if isinstance(node, ast.Attribute)} & READY_MADE
        read |= {str(node.value) for node in nodes if isinstance(node, ast.Constant)} & READY_MADE
        written = set(names_bound(ast.Module([statement], [])))
        copied = copied | written if read & copied else copied - written
    return copied
