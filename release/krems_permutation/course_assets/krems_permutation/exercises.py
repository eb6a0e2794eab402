"""Each exercise's hints, and the sentence for each mistake that its check can name."""

from ..exercise import Exercise, concept_question
from ..shuffling import SHUFFLING_MISTAKES
from . import probes

EXERCISES = [
    Exercise(
        "lagged_table",
        "Exercise 1, the lagged table",
        probes.lagged_table,
        hints=(
            "Write out days 1 to 5 on paper. Which can be 'today'? Which are then 'the day before' and 'tomorrow'?",
            "A Series has a `clip` method with a `lower` bound. Use it on the rain column alone.",
            "All three pieces are slices of `days`, each two rows shorter than it. `days[1:-1]` is one of them.",
        ),
        mistakes={
            "rain_code_kept": "Negative rain is still in the table. It is a code for a dry day, not an amount.",
            "one_code_only": "You replace -1 but not -0.1. Every negative `rr` means a dry day.",
            "dry_days_dropped": "The dry days are gone. They are real days: keep them, and mend only the code.",
            "dry_days_blank": "The dry days' rain became NaN. It should be 0.",
            "real_rain_lost": "The rain of the wet days is gone. Change only the negative values.",
            "code_made_positive": "A code of -1 became 1 mm of rain, but it means that none fell.",
            "today_is_tomorrow": "Your 'today' is the day of the label, so the answer has leaked into the features.",
            "frost_clipped": "Negative temperatures became 0 too. Only in the rain column is a minus sign a code.",
            "label_is_today": "Your label is today's maximum, which is also a feature. Nothing is left to forecast.",
            "wraps_round": "The lag wraps round: the first day got the last day as its day before.",
            "lag_points_forward": "Your last six columns hold tomorrow, so the label has leaked into the features.",
            "days_swapped": "The two days are swapped. Today's six values come first.",
            "edge_days_kept": "There are gaps (NaN). The first day has no day before, and the last has no tomorrow.",
        },
    ),
    Exercise(
        "standardize",
        "Exercise 2, standardise",
        probes.standardize,
        hints=(
            "You need one mean and one deviation per column. `axis` names the direction that gets collapsed.",
            "NumPy's `std` divides by n unless told otherwise; that of pandas divides by n - 1.",
        ),
        mistakes={
            "sample_deviation": "This is the sample deviation: you divided by n - 1.",
            "wrong_axis": "You standardised each row. A feature is a column.",
            "no_axis": "You used one mean and one deviation for the whole table. Each column needs its own.",
            "variance": "You divided by the variance, which is in squared units.",
            "not_centred": "The spread is right, but the columns do not have mean 0.",
            "brackets": "Only the means get divided. Division comes before subtraction, unless you use brackets.",
            "not_scaled": "The columns have mean 0, but they keep their own spread.",
        },
    ),
    Exercise(
        "fit_linear",
        "Exercise 3, the fit and its loss",
        probes.fit_linear,
        hints=(
            "An intercept is the weight of a feature that is always 1. `np.ones(len(X))` is that column.",
            "`np.linalg.lstsq(design, y)` returns four things. The first holds one number per column of `design`.",
            "`design @ solution` gives the forecasts. The loss needs their errors squared, then averaged.",
        ),
        mistakes={
            "no_intercept": "Your line is forced through the origin: the fit has no intercept.",
            "intercept_in_weights": "There is one weight too many. The intercept would be ranked as a feature.",
            "intercept_is_mean": "The intercept equals the mean of y only when every column has mean 0.",
            "ones_last": "The loss is right, but the last line expects the intercept first. Where are your ones?",
            "root_error": "The fit is right, but your loss is the root of the mean squared error.",
            "summed_error": "The fit is right, but your loss is a sum, so it grows with the number of rows.",
            "absolute_error": "The fit is right, but your loss averages absolute errors, not squared ones.",
            "squared_mean": "Your loss is 0: you average the errors before squaring, so they cancel.",
            "loss_without_intercept": "The fit is right, but the forecasts in your loss leave out the intercept.",
            "broadcast": "Shapes (n, 1) and (n,) were subtracted. That compares every forecast with every label.",
        },
    ),
    Exercise(
        "rank_by_weight",
        "Exercise 4, rank by weight",
        probes.rank_by_weight,
        hints=(
            "Does a weight of -3 move the forecast more or less than a weight of +2?",
            "`np.argsort` gives positions, from the smallest value to the largest. Use them to pick the names.",
        ),
        mistakes={
            "signed": "You ranked signed weights, so a strong negative weight comes last.",
            "reversed": "The order is reversed: the weakest feature comes first.",
            "names_unsorted": "The names are in their original order. Were the values sorted without them?",
            "numbers_for_names": "You return numbers. Sorted without their names, they do not say which is which.",
        },
    ),
    Exercise(
        "permutation_importance",
        "Exercise 5, permutation importance: the method",
        probes.permutation_importance,
        hints=(
            "The baseline is the mean squared error between `y` and `predict(X)`. There is no fitting here.",
            "`shuffled = X` is a second name for the same array. You need a copy, and a fresh one each round.",
            "`X[:, j]` is column j, and `rng.permutation` returns a shuffled copy of what you give it.",
        ),
        mistakes=SHUFFLING_MISTAKES
        | {
            "other_loss": "Your shuffles are right, but the loss is not the mean squared error.",
            "against_forecasts": "You compare the new forecasts with the old ones. A loss compares them with y.",
        },
    ),
    Exercise(
        "published_protocol",
        "Exercise 5, permutation importance: the published protocol",
        probes.published_protocol,
        hints=("Your method is fine if the check above passes. Compare your loops with the four protocol rules.",),
        mistakes={
            "own_generator": "A valid shuffle, but not from the `rng` passed in. Use neither np.random nor a new one.",
            "other_stream": "A valid shuffle, but `rng.choice` draws other numbers than the protocol's call.",
            "loops_swapped": "A valid method, but the protocol finishes all rounds of one column before the next.",
            "reshuffled": "A valid method, but the protocol shuffles the original column in every round.",
        },
        builds_on="permutation_importance",
    ),
    Exercise(
        "expected_scores",
        "Exercise 6, predict the score",
        probes.expected_scores,
        hints=(
            "Only the last of the three terms adds to the loss. Multiply out the square in it.",
            "A standardised column has mean 0 and mean square 1. So has the same column after a shuffle.",
            "A shuffled value is unrelated to the value that it replaces. What is the mean of their product?",
        ),
        mistakes={
            "one_variance": "That is the cost of setting the column to its mean. A shuffle also adds wrong values.",
            "not_squared": "Your score is proportional to the weight, but the loss squares each error.",
            "factor_squared": "Too large: the constant in front of the weight got squared with it.",
        },
    ),
    concept_question(
        "agreement_choice",
        "Question A, two scores agree",
        "For each option: could the figure look different if it were false?",
    ),
    Exercise(
        "drop_and_refit",
        "Exercise 7, drop and refit",
        probes.drop_and_refit,
        hints=(
            "`fit(X, y)` returns a function. Call that function on the same table to get the forecasts.",
            "`np.delete(X, j, axis=1)` is a copy of X without column j.",
        ),
        mistakes={
            "no_refit": "There is no refit: the other weights never get the chance to make up for the lost column.",
            "no_baseline": "These are the losses without each column. The score is how much the loss rose.",
            "sign_flipped": "The sign is flipped: losing a useful column should give a positive score.",
            "kept_only": "You fitted on column j alone. Fit on all the others.",
        },
    ),
    concept_question(
        "twin_choice", "Question B, a twin feature", "After the drop, what can the refitted model still use?"
    ),
]
