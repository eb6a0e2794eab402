"""The numbers and claims in the lessons' text and talks, against the code."""

import re

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier

from ficourse.weather.published import FIGURES
from solved_lessons import cells_of, run_lesson
from support import CARS, FULL, KREMS, REPOSITORY, SHARED_DATA, needs_shared_data

VIENNA = pytest.param("Vienna", marks=needs_shared_data)


def prose(lesson):
    """Without the model answer."""
    cells = [cell for cell in cells_of(lesson) if cell.cell_type == "markdown" and "nbgrader" not in cell.metadata]
    return "\n".join(cell.source for cell in cells)


def talk(lesson):
    return re.sub(r"(?s)```.*?```", "", (REPOSITORY / "talks" / f"{lesson}.md").read_text(encoding="utf-8"))


@pytest.fixture
def cars():
    return run_lesson(CARS)


def figures_in(text):
    """Every number that is not a small count, outside links and headings."""
    text = re.sub(r"\(https?://\S+\)|CC BY 4\.0|(?m:^#.*)", "", text)
    return {number for number in re.findall(r"\d+(?:[.,]\d+)*%?", text) if not number.isdigit() or int(number) > 30}


@pytest.mark.parametrize("lesson", [KREMS, CARS])
def test_points_and_minutes_add_up(lesson):
    cells, text = cells_of(lesson), prose(lesson)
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
    assert figures_in(prose(KREMS)) == {f"{value:.2f}" for value in published} | {"2024", "0.1"}
    hidden = "".join(cell["source"] for cell in cells_of(KREMS))
    assert f'{{"Krems 2024": {FIGURES["score of the largest"]}}}' in hidden


@pytest.mark.parametrize("lesson", [KREMS, CARS])
def test_a_talk_states_no_number_of_its_own_and_hands_over_to_every_exercise(lesson):
    assert figures_in(talk(lesson)) <= figures_in(prose(lesson))
    turns = " ".join(re.findall(r"(?m)^> \*\*Your turn.*", talk(lesson)))
    for kind, label in re.findall(r"(?m)^### (Exercise|Question) (\w)", prose(lesson)):
        assert re.search(rf"{kind}s? (\d and )?{label}\b", turns), (kind, label)


@pytest.mark.parametrize("lesson", [KREMS, CARS])
def test_the_code_that_students_see_fits_a_projector(lesson):
    for cell in cells_of(lesson):
        if cell.cell_type == "code":
            visible = re.sub(r"(?s)### BEGIN (HIDDEN TESTS|SOLUTION).*?### END \1", "", cell.source)
            assert max(map(len, visible.splitlines()), default=0) <= 90, cell.id


@pytest.mark.parametrize("record", ["practice", "short", VIENNA])
def test_what_the_weather_lesson_claims_of_any_record(record):
    lesson = run_lesson(KREMS, record)
    questions, law = lesson["questions"], 2 * lesson["weights"] ** 2
    assert np.array_equal(lesson["X_ready"], lesson["X"]) and np.array_equal(lesson["y_ready"], lesson["y"])
    assert np.allclose(questions["drop and refit"], questions["w² / VIF"])
    twins = np.column_stack([lesson["Z"], lesson["Z"][:, 0]])
    assert abs(lesson["drop_and_refit"](lesson["least_squares"], twins, lesson["y"])[0]) < 1e-8
    luck = 0.15 * law.max()
    assert np.allclose(lesson["rises"], law, atol=luck)
    assert np.allclose(lesson["library_scores"]["linear"], law, atol=luck)
    for model, scores in lesson["own_scores"].items():
        assert np.allclose(scores, lesson["library_scores"][model], atol=luck)


@pytest.mark.parametrize(("record", "rank"), [("practice", 11), pytest.param("Vienna", 4, marks=needs_shared_data)])
def test_on_a_whole_year_the_maximum_dominates_and_the_minimum_is_useful_but_redundant(record, rank):
    lesson = run_lesson(KREMS, record)
    first, second = np.sort(np.abs(lesson["weights"]))[::-1][:2]
    assert lesson["ranking"][0] == "tlmax today" and first > 5 * second
    # The teaching guide gives these ranks.
    assert lesson["ranking"].index("tlmin today") + 1 == rank
    temperatures = lesson["questions"].filter(like="tlm", axis=0)
    assert (temperatures["alone"] > lesson["y"].var() / 2).all()
    assert (temperatures["drop and refit"] < temperatures["alone"] / 10).all()


@needs_shared_data
def test_on_vienna_the_notebook_gives_the_known_figures():
    lesson = run_lesson(KREMS, "Vienna")
    assert "363 rows, 12 features" in lesson["printed"] and "Vienna 2023: 129.78 (tlmax today)" in lesson["printed"]
    assert f"{lesson['loss'].item():.4f} {lesson['y'].var():.4f}" == "8.1534 81.8448"
    rows = [line.replace("|", " ").split() for line in (SHARED_DATA / "README.md").read_text().splitlines()]
    known = [row for row in rows if len(row) == 5 and row[0] in lesson["weather"].columns]
    assert len(known) == 6
    for name, *values in known:
        found = lesson["score_table"].loc[[f"{name} today", f"{name} day before"]].to_numpy().ravel()
        assert [f"{value:.4f}" for value in found] == values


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

    assert figures_in(prose(CARS)) == computed | {f"{TOLERANCE:.4f}", "1988"}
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
