"""Each exercise's hints, and the sentence for each mistake that its check can name."""

from ..exercise import Exercise, concept_question
from ..shuffling import SHUFFLING_MISTAKES
from . import by_hand, probes

_GAIN_MISTAKES = {
    "children_unweighted": "The two children count equally in your gain. A child with more rows should count more.",
    "share_left_out": "A split deep in the tree counts as much as the root. Weight it by the rows that reach it.",
    "children_of_all": "A child's share should be of its parent's rows, and you take it of all rows.",
    "not_normalised": "The gains are right, but the importances do not add up to 1.",
    "ready_made": "This takes scikit-learn's own importances, which earns nothing here. Work from the nodes.",
}

EXERCISES = [
    Exercise(
        "encode",
        "Exercise 1, encode",
        probes.encode,
        hints=(
            "`cars.drop(columns=...)` returns the table without a column.",
            "`pd.get_dummies` makes one column per level. `LabelEncoder().fit_transform` numbers the classes.",
        ),
        mistakes={
            "label_left_in": "The label is among the features, so a model would simply read off the answer.",
            "drop_first": "Each attribute lacks its first level. A tree cannot ask about a column that is not there.",
            "ordinal": "Each attribute became one column of codes. One-hot encoding gives each level a column.",
            "labels_are_text": "y still holds text. Each class needs a number.",
            "labels_by_appearance": "The classes are numbered as they appear. Number them in alphabetical order.",
        },
    ),
    Exercise(
        "tree_diagram",
        "Exercise 2, draw the tree",
        probes.tree_diagram,
        hints=(
            "The tree knows its features only by position. Where does a DataFrame keep their names?",
            "`class_names[0]` names class 0. In which order did Exercise 1 number the classes?",
        ),
        mistakes={
            "no_feature_names": "The splits show positions such as x[0], not names.",
            "no_class_names": "The boxes do not name their class.",
            "classes_by_appearance": "The class names are in order of appearance, so boxes get the wrong names.",
            "classes_by_frequency": "The class names are in order of frequency, so boxes get the wrong names.",
            "features_sorted": "The feature names are sorted, but the tree knows them in the order of the columns.",
            "names_from_cars": "These are the cars' names. Take them from the arguments: the check uses other data.",
            "one_name_per_row": "You passed one label per row. It needs one name per class.",
        },
    ),
    Exercise(
        "gini",
        "Exercise 3, Gini impurity",
        probes.gini,
        hints=(
            "The formula is about shares, which add up to 1. You were given counts.",
            "Try [3, 1] on paper: how often do two cars, drawn with replacement, have the same class?",
        ),
        mistakes={
            "raw_counts": "You squared the counts themselves. Turn them into shares first.",
            "no_one_minus": "This is the chance that two draws agree. Impurity is the chance that they differ.",
            "entropy": "This is the entropy, another measure of impurity. Gini needs no logarithm.",
            "two_classes": "Right for two classes, but a node can hold any number of them.",
            "wrong_total": "The shares do not add up to 1. Divide by the number of rows in this node.",
            "squared_sum": "You add the shares before squaring them, which always gives 1.",
            "one_minus_each": "You subtract each squared share from 1. Subtract their sum, once.",
            "misclassification": "This is the error of guessing the largest class. In Gini every class counts.",
        },
    ),
    Exercise(
        "hand_gains",
        "Exercise 4, three gains by hand",
        by_hand.probe,
        hints=(
            "For each split you need three rows of the node table: the node and its two children.",
            "A child's share is of its parent's rows. The factor in front is the parent's share of all rows.",
            "To normalise, divide each gain by the sum of the three.",
        ),
        mistakes=_GAIN_MISTAKES
        | {
            "rounded": "The method is right; only rounding is off. Keep six decimals, also in the gains.",
            "normalised_early": "Your three gains are already normalised. Give the weighted gains before that step.",
            "shares_wrong": "The gains are right. Each importance is that gain's share of all three, in node order.",
            "one_gain_wrong": "Two gains are right. In the other, check both children and the factor in front.",
            "unknown": "These are not the gains. Compare each term with the formula and the node table.",
        },
        variable="hand_importances",
    ),
    concept_question("tie_choice", "Question A, the tie", "Swap the two splits in your mind. Which gains change?"),
    Exercise(
        "tree_importances",
        "Exercise 5, any tree: the method",
        probes.tree_importances,
        hints=(
            "A leaf has -1 for both children. It has no split, so it earns nothing.",
            "The gain is the formula of Exercise 4, with `rows[node]` and `impurity[node]` for the table's numbers.",
            "Several nodes may split on the same feature, and each adds to that feature's total.",
        ),
        mistakes=_GAIN_MISTAKES
        | {
            "splits_counted": "You count how often a feature is used. A split should count by its gain.",
            "leaves_included": "You give leaves a gain, but they have no split. Check `is_leaf`.",
            "overwritten": "When a feature is used twice, its second gain replaces the first.",
        },
    ),
    Exercise(
        "weighted_trees",
        "Exercise 5, any tree: weighted rows",
        probes.weighted_trees,
        hints=("Two arrays of `tree_` count rows. They differ once rows have weights, or are drawn twice.",),
        mistakes={"raw_counts": "Right for plain trees, but you count each row once, whatever its weight."},
        builds_on="tree_importances",
    ),
    Exercise(
        "forest_importances",
        "Exercise 6, a forest",
        probes.forest_importances,
        hints=(
            "`forest.estimators_` is a list of fitted trees. Stack their importances, one row per tree.",
            "You want one number per feature, so the trees are the direction to collapse.",
        ),
        mistakes={
            "wrong_axis": "You have one number per tree. You need one per feature.",
            "variance": "The mean is right, but your spread is the variance.",
            "standard_error": "Your spread is the standard error of the mean. We ask how much the trees differ.",
            "sample_deviation": "Your spread is the sample deviation: you divided by n - 1.",
            "same_for_each": "The spread is 0: you take the forest's importances each time, not each tree's.",
            "summed": "You added the trees up, so the importances no longer sum to 1.",
        },
    ),
    Exercise(
        "importance_table",
        "Exercise 7, three models in one table",
        probes.importance_table,
        hints=(
            "An array can be indexed by a list of positions: `values[[0, 2]]`.",
            "Given a dict of dicts, `pd.DataFrame` makes the outer keys columns and the inner keys rows.",
        ),
        mistakes={
            "transposed": "The table is on its side: attributes should be rows, and models columns.",
            "averaged": "You average an attribute's columns, so a model's importances no longer sum to 1.",
            "largest_only": "Only the largest of an attribute's columns counts in your table. All of them should.",
        },
    ),
    Exercise(
        "held_out_importance",
        "Exercise 8, shuffle whole attributes",
        probes.held_out_importance,
        hints=(
            "`X[held_out]` keeps the rows where the mask is True. Accuracy is the mean of `predictions == labels`.",
            "`order` numbers the rows of `X_test`, not those of `X`.",
            "Index in two steps: first all of `X_test` with its rows in `order`, then the columns of that.",
        ),
        mistakes=SHUFFLING_MISTAKES
        | {
            "separately": "An attribute's columns are shuffled separately. That makes cars with two levels, or none.",
            "squared_error": "This is the rise in squared error, but class numbers are not amounts. Use accuracy.",
            "counted": "You count the right predictions. Accuracy is their share.",
            "training_rows": "You score rows that the model was trained on, where memorised noise looks useful.",
        },
    ),
    concept_question(
        "noise_choice", "Question B, the noise column", "In how many ways can each column divide ten cars?"
    ),
]
