"""Every right answer passes, and every wrong one is named, in the lessons' own test cells."""

import functools
import json
import re
import shutil
import warnings

import pytest

from course_assets.verdicts import CheckFailed
from ficourse.answers import LESSONS, collection, grade_id, read_notebook, solutions
from ficourse.answers.outputs import given_namespace
from support import CARS, KREMS, REPOSITORY, ScratchCourse, code, execute, text_of

given = functools.cache(functools.partial(given_namespace, REPOSITORY))
ANSWERS = [(lesson, answer) for lesson in LESSONS for answer in collection(REPOSITORY, lesson)]
FUNCTIONS = [
    (lesson, name) for lesson in LESSONS for name, text in solutions(REPOSITORY, lesson).items() if "def " in text
]


def failures(lesson, cell, source, visible_only=False, on_warning="ignore"):
    """For each test cell under the answer: None, or its error."""
    cells = read_notebook(REPOSITORY, "release" if visible_only else "source", lesson)["cells"]
    namespace, found = given(lesson) | {"In": [source]}, []
    with warnings.catch_warnings(action=on_warning):
        exec(source, namespace)
        for test in cells[[grade_id(each) for each in cells].index(cell) + 1 :]:
            if not grade_id(test).startswith("test_"):
                return found
            try:
                exec(test["source"], namespace)
                found.append(None)
            except Exception as error:
                found.append(error)


def mistake_of(error):
    return error.mistake if isinstance(error, CheckFailed) else re.match(r"\[(.*?)\]", str(error))[1]


@pytest.mark.parametrize(("lesson", "answer"), ANSWERS, ids=[answer.label or answer.cell for _, answer in ANSWERS])
def test_right_answers_pass_and_wrong_ones_are_named(lesson, answer):
    # Stock nbgrader fails a right answer that warns, and could not be compared with on it.
    errors = failures(lesson, answer.cell, answer.source, on_warning="ignore" if answer.label else "error")
    named = {mistake_of(error) for error in errors if error}
    assert named == ({answer.mistake} if answer.label else set())


def test_the_collection_is_broad():
    assert len({answer.mistake for _, answer in ANSWERS if answer.label}) >= 100
    for _, name in FUNCTIONS:
        assert len({answer.source for _, answer in ANSWERS if answer.cell == name and not answer.label}) >= 4


@pytest.mark.parametrize(("lesson", "name"), FUNCTIONS)
def test_an_answer_hard_coded_to_the_visible_check_earns_nothing(lesson, name):
    """It knows the right result for each input of the visible checks, and nothing else."""
    recorder = f"""
{solutions(REPOSITORY, lesson)[name]}
import re
solution = {name}
def {name}(*arguments):
    key = str([np.shape(a) if isinstance(a, np.ndarray) and a.ndim > 1 else re.sub("0x[0-9a-f]+", "", str(a)) for a in arguments])
    if LEARNING or key in KNOWN:
        KNOWN[key] = KNOWN["last"] = solution(*arguments)
    return KNOWN["last"]
"""
    given(lesson)["KNOWN"] = {}
    assert not any(failures(lesson, name, "LEARNING = True" + recorder, visible_only=True))
    assert not any(failures(lesson, name, "LEARNING = False" + recorder, visible_only=True))
    errors = failures(lesson, name, "LEARNING = False" + recorder)
    assert all(error and not isinstance(error, CheckFailed) for error in errors)


@pytest.mark.parametrize(("lesson", "name"), [(KREMS, "permutation_importance"), (CARS, "held_out_importance")])
def test_the_verdict_does_not_depend_on_the_random_stream(lesson, name):
    for seed in range(40):
        for answer in (answer for _, answer in ANSWERS if answer.cell == name):
            if answer.mistake.partition(".")[2] in ("", "clipped", "sign_flipped", "summed"):
                source = answer.source.replace("rng):\n", f"rng):\n    rng = np.random.default_rng({seed})\n", 1)
                error = failures(lesson, name, source, visible_only=bool(answer.label) or seed > 8)[0]
                assert (error.mistake if error else "") == answer.mistake, seed


def test_an_unknown_mistake_shows_the_input_the_result_and_what_was_expected():
    (error,) = failures(CARS, "gini", "def gini(counts):\n    return 0.123")
    assert "Your impurity:\n0.123\nExpected impurity:\n0.375\nGiven counts:\n[3 1]" in str(error)


def test_the_check_by_hand_never_shows_the_expected_gains():
    (error,) = failures(CARS, "hand_gains", "gain_0 = gain_1 = gain_2 = 0.5\nhand_importances = [1, 0, 0]")
    assert error.mistake == "hand_gains.unknown" and not re.search(r"\d", str(error))


def test_an_answer_that_leans_on_an_unsolved_one_is_told_so():
    source = "def forest_importances(forest):\n    return [tree_importances(tree) for tree in forest][:2]"
    given(CARS)["check"].__self__._passed.clear()
    (error,) = failures(CARS, "forest_importances", source)
    assert "It uses `tree_importances`, whose check has not passed" in str(error)


def test_hints_come_one_at_a_time(capsys):
    namespace = given(KREMS)
    for _ in range(3):
        namespace["hint"]("standardize")
    assert re.findall(r"Hint \d of \d", capsys.readouterr().out) == ["Hint 1 of 2", "Hint 2 of 2", "Hint 1 of 2"]
    with pytest.raises(CheckFailed, match="lagged_table"):
        namespace["hint"]("standardise")


def test_in_a_kernel_errors_point_at_the_students_line_and_progress_warns(tmp_path):
    course = ScratchCourse(REPOSITORY)
    shutil.copytree(REPOSITORY / "release" / KREMS, tmp_path / KREMS)
    saved = course.solved(expected_scores="def expected_scores(weights):\n    return TWO * weights**2")
    (tmp_path / KREMS / f"{KREMS}.ipynb").write_text(json.dumps(saved))
    running = course.solved(
        standardize="def standardize(X):\n    mean = X.mean()\n    return X.nonsense",
        expected_scores="def expected_scores(weights):\n    return TWO * weights**2",
    )
    running["cells"].insert(0, code("TWO = 2") | {"id": "deleted-since"})
    outputs = execute(running, tmp_path / KREMS)
    (error,) = ["\n".join(output.traceback) for output in outputs if output.output_type == "error"]
    assert (
        "Line 3 of the cell with standardize:\n    return X.nonsense\nAttributeError" in error
        and "course_assets" not in error
    )
    text = " ".join(text_of(outputs).split())
    assert "Not yet Exercise 2" in text and "Right Exercise 3" in text
    assert "not what was checked, for standardize." in text and "uses `TWO`, which no saved cell defines" in text


def test_the_explorers_show_what_the_text_says():
    weather, cars = given(KREMS), given(CARS)

    def top_score(twin):
        bars = weather["explorers"].twin_scores(weather["record"], twin, 1.5).figure.axes[0].collections[0]
        return max(path.vertices[:, 0].max() for path in bars.get_paths())

    assert top_score(True) < top_score(False) / 2
    before, after = re.findall(r"\d+\.\d\d", weather["explorers"].shuffled_forecast(weather["record"], "tlmax", 0).alt)
    assert float(after) > 3 * float(before)
    gains = [cars["explorers"].split_picture(*counts).alt[-6:-1] for counts in [(20, 0), (7, 7), (0, 0), (20, 20)]]
    assert gains == ["0.500", "0.000", "0.000", "0.000"]
    leaders = {
        cars["explorers"].ranking_picture(cars["X"], cars["y"], 3, seed).alt.split(": ")[-1] for seed in range(10)
    }
    assert {leader.split(",")[0] for leader in leaders} == {"persons_2", "safety_low"}


def test_the_explorers_cost_nothing_while_grading(monkeypatch):
    from course_assets.drawing import explore

    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    explore(lambda depth: pytest.fail("it was drawn"), depth=(1, 3))
