"""The numbers and claims in the lessons' text, against the code."""

import contextlib
import re

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier

from ficourse.answers import LESSONS, read_notebook
from ficourse.weather.published import FIGURES
from support import CARS, FULL, KREMS, REPOSITORY


def prose(lesson):
    cells = read_notebook(REPOSITORY, "release", lesson)["cells"]
    return "\n".join(cell["source"] for cell in cells if cell["cell_type"] == "markdown")


def solved_namespace(lesson):
    namespace = {"display": lambda *_: None}
    with contextlib.chdir(REPOSITORY / "source" / lesson):
        for cell in read_notebook(REPOSITORY, "source", lesson)["cells"]:
            if cell["cell_type"] == "code":
                exec(cell["source"], namespace)
    return namespace


@pytest.fixture(scope="module")
def cars():
    return solved_namespace(CARS)


def figures_in(lesson):
    """Every number that is not a small count, outside links and headings."""
    text = re.sub(r"\(https?://\S+\)|CC BY 4\.0|(?m:^#.*)", "", prose(lesson))
    return {number for number in re.findall(r"\d+(?:[.,]\d+)*%?", text) if not number.isdigit() or int(number) > 30}


@pytest.mark.parametrize("lesson", LESSONS)
def test_points_and_minutes_add_up(lesson):
    cells, text = read_notebook(REPOSITORY, "source", lesson)["cells"], prose(lesson)
    points = [
        cell["metadata"]["nbgrader"]["points"] for cell in cells if "points" in cell["metadata"].get("nbgrader", {})
    ]
    stated = re.findall(r"(?m)^### (\w+).*\(([\d +]+) points\)", text)
    assert [int(part) for _, parts in stated for part in parts.split("+")] == points
    total = {kind: sum(eval(parts) for each, parts in stated if each == kind) for kind, _ in stated}
    count = {7: "seven", 8: "eight"}[sum(kind == "Exercise" for kind, _ in stated)]
    assert (
        f"{sum(points)} points: {total['Exercise']} for {count} exercises, {total['Question']} for two questions, {total['Written']} for"
        in text
    )
    assert total["Exercise"] + total["Question"] == FULL
    assert sum(map(int, re.findall(r"\((\d+) minutes\)", text))) == 90


def test_the_weather_lesson_states_only_published_figures():
    published = [FIGURES[name] for name in ("loss", "label variance", "score of the largest", "score of the smallest")]
    published += [FIGURES["largest weight"][1], FIGURES["smallest weight"][1]]
    assert figures_in(KREMS) == {f"{value:.2f}" for value in published} | {"2024", "0.1"}
    hidden = "".join(cell["source"] for cell in read_notebook(REPOSITORY, "source", KREMS)["cells"])
    assert f'{{"Krems 2024": {FIGURES["score of the largest"]}}}' in hidden


def test_the_weather_lessons_claims():
    lesson = solved_namespace(KREMS)
    questions, temperatures = lesson["questions"], lesson["questions"].filter(like="tlm", axis=0)
    assert np.allclose(questions["drop and refit"], questions["w² / VIF"])
    assert (temperatures["alone"] > lesson["y"].var() / 2).all() and (
        temperatures["drop and refit"] < temperatures["alone"] / 10
    ).all()
    twins = np.column_stack([lesson["Z"], lesson["Z"][:, 0]])
    assert abs(lesson["drop_and_refit"](lesson["least_squares"], twins, lesson["y"])[0]) < 1e-8


def test_the_car_lessons_numbers(cars):
    X, table, tree = cars["X"], cars["cars"], cars["small_tree"]
    counts, importance = (
        table["acceptability"].value_counts(),
        dict(zip(X.columns, tree.feature_importances_, strict=True)),
    )
    share = X["safety_low"].mean()
    for column in ("persons_2", "safety_low"):
        assert X[column].sum() == len(X) / 3 and set(table["acceptability"][X[column] == 1]) == {"unacc"}
    computed = {f"{len(X):,}", f"{counts['unacc'] / len(X):.0%}", str(counts["vgood"]), str(X["persons_2"].sum())}
    computed |= {f"{importance['safety_low']:.3f}", f"{importance['persons_2']:.3f}", f"{2 * share * (1 - share):.0%}"}
    computed |= {"0.75", "0.25", str(cars["gini"](np.array([3, 1]))), str(tree.tree_.threshold[0])}
    from course_assets.car_gini.by_hand import TOLERANCE

    assert figures_in(CARS) == computed | {f"{TOLERANCE:.4f}", "1988"}
    assert f"{X.shape[1]} columns here" in prose(CARS) and X.columns[tree.tree_.feature[0]] == "persons_2"
    assert set(table["buying"][len(X) * 3 // 4 :]) == {"low"} and not table.iloc[:, :-1].duplicated().any()


def test_the_car_lessons_claims(cars):
    X, y, drops, held_out = cars["X"], cars["y"], cars["drops"], cars["held_out"]
    gini = dict(zip(cars["X_noisy"].columns, cars["noisy_forest"].feature_importances_, strict=True))
    assert gini["gaussian"] > np.quantile(list(gini.values()), 0.75) and gini["gaussian"] > 3 * gini["coin"]
    assert all(abs(drops[name]) < 0.02 for name in ("gaussian", "coin", "doors"))
    by_gini = cars["comparison"]["random forest"]
    assert sum(drop > drops["persons"] for drop in drops.values()) < (by_gini > by_gini["persons"]).sum()
    plain = DecisionTreeClassifier(random_state=0).fit(X, y)
    assert (
        plain.feature_importances_[cars["groups"]["persons"]].sum() > cars["comparison"]["full tree"]["persons"] + 0.05
    )
    sorted_folds, shuffled = (
        cross_val_score(plain, X, y, cv=cv).mean() for cv in (5, StratifiedKFold(5, shuffle=True, random_state=0))
    )
    assert sorted_folds < 0.8 and shuffled > 0.95
    without_doors = X.drop(columns=X.columns[cars["groups"]["doors"]])
    assert (
        RandomForestClassifier(**cars["settings"])
        .fit(without_doors[~held_out], y[~held_out])
        .score(without_doors[held_out], y[held_out])
        > 0.9
    )
