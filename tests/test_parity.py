"""Our engine against a real kernel and nbgrader's own scoring, on every answer of the collection."""

import itertools

import nbformat
import pytest
from nbclient import NotebookClient
from nbgrader.utils import determine_grade

from ficourse.answers import collection, grade_id, read_notebook
from ficourse.gradebook import store
from support import CARS, KREMS

AS_IF_RESTARTED = """import gc; gc.freeze()
%reset -f
import sys
get_ipython().events.callbacks["pre_run_cell"].clear()
get_ipython().events.callbacks["post_run_cell"].clear()
for name in [name for name in sys.modules if name.startswith("course_assets")]:
    del sys.modules[name]"""


def by_stock(course, lesson, notebooks):
    """One kernel runs them all, since starting one takes longer than a notebook."""
    tests = {grade_id(cell): cell["source"] for cell in read_notebook(course.root, "source", lesson)["cells"]}
    joined, cells_of = nbformat.v4.new_notebook(), {}
    for student, notebook in notebooks.items():
        cells_of[student] = [
            nbformat.v4.new_code_cell(
                tests[grade_id(cell)] if grade_id(cell).startswith("test_") else cell["source"],
                metadata=nbformat.from_dict(cell["metadata"]),
            )
            for cell in notebook["cells"]
            if cell["cell_type"] == "code"
        ]
        joined.cells += [nbformat.v4.new_code_cell(AS_IF_RESTARTED), *cells_of[student]]
    NotebookClient(
        joined, allow_errors=True, resources={"metadata": {"path": course.root / "release" / lesson}}
    ).execute()
    return {
        student: {grade_id(cell): determine_grade(cell)[0] for cell in cells if grade_id(cell).startswith("test_")}
        for student, cells in cells_of.items()
    }


@pytest.mark.slow
@pytest.mark.parametrize("lesson", [KREMS, CARS])
def test_both_graders_agree_and_each_mistake_costs_only_its_exercise(course, monkeypatch, lesson):
    answers = collection(course.root, lesson)
    by_cell = [list(group) for _, group in itertools.groupby(answers, lambda answer: answer.cell)]
    # Staggered, so that right answers stand beside wrong ones.
    size = max(map(len, by_cell))
    chosen = {
        f"mix_{n}": [answers[(n + 3 * i) % len(answers)] for i, answers in enumerate(by_cell)] for n in range(size)
    }
    notebooks = {
        student: course.solved(lesson, **{answer.cell: answer.source for answer in answers})
        for student, answers in chosen.items()
    }
    for student, notebook in notebooks.items():
        course.submit(student, notebook, lesson)
    course.grade(lesson)
    ours = {
        student: {key: score for key, score in scores.items() if key.startswith("test_")}
        for student, scores in course.scores(lesson).items()
    }
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    assert ours == by_stock(course, lesson, notebooks)

    with course.gradebook() as gradebook:
        results = store.load_results(gradebook, lesson)
    for student, answers in chosen.items():
        verdicts = results[student][1].notebooks[lesson].verdicts.values()
        assert {verdict.mistake for verdict in verdicts if verdict.has_failed} == {
            answer.mistake for answer in answers if answer.label
        }
