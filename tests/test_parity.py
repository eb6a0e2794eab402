"""Our engine and stock nbgrader's kernel, on every answer of the collection."""

import itertools
import json
import shutil

import pytest

from ficourse.answers import LESSONS, collection, grade_id
from support import ScratchCourse


@pytest.mark.slow
@pytest.mark.parametrize("lesson", LESSONS)
def test_both_graders_agree_and_each_mistake_costs_only_its_exercise(course, tmp_path, lesson):
    by_cell = [
        list(group) for _, group in itertools.groupby(collection(course.root, lesson), lambda answer: answer.cell)
    ]
    # Staggered, so that right answers stand beside wrong ones.
    size = max(map(len, by_cell))
    chosen = {
        f"mix_{n}": [answers[(n + 3 * i) % len(answers)] for i, answers in enumerate(by_cell)] for n in range(size)
    }
    for student, answers in chosen.items():
        course.submit(student, course.solved(lesson, **{answer.cell: answer.source for answer in answers}), lesson)
    stock = ScratchCourse(shutil.copytree(course.root, tmp_path / "stock", symlinks=True))
    (stock.root / "nbgrader_config.py").write_text("c.CourseDirectory.course_id = 'feature_importance'")
    stock.nbgrader("autograde", lesson)
    course.nbgrader("autograde", lesson)
    assert course.scores(lesson) == stock.scores(lesson)

    for student, answers in chosen.items():
        graded = json.loads((course.root / "autograded" / student / lesson / f"{lesson}.ipynb").read_text())
        named = {
            cell["outputs"][0]["ename"]
            for cell in graded["cells"]
            if grade_id(cell).startswith("test_") and cell["outputs"] and "ename" in cell["outputs"][0]
        }
        assert named == {answer.mistake for answer in answers if answer.label}
