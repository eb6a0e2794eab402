"""nbgrader's own commands, from a fresh copy of the repository's course."""

import json
import shutil

import pytest

from ficourse.answers import LESSONS
from support import FULL, REPOSITORY, ScratchCourse, read_csv


@pytest.mark.parametrize("lesson", LESSONS)
def test_the_solution_gets_every_automatic_point_and_the_blank_none(tmp_path, lesson):
    for name in ("source", "release", "autograded", "course_assets"):
        shutil.copytree(REPOSITORY / name, tmp_path / name)
    shutil.copy(REPOSITORY / "nbgrader_config.py", tmp_path)
    course = ScratchCourse(tmp_path)
    for command in ("generate_assignment", "release_assignment", "fetch_assignment"):
        course.nbgrader(command, lesson)
    notebook = tmp_path / lesson / f"{lesson}.ipynb"

    said = course.nbgrader("validate", str(notebook))
    assert "VALIDATION FAILED" in said and "Not started" in said and "Traceback" not in said
    course.nbgrader("submit", lesson, "--student", "untouched")
    notebook.write_text(json.dumps(course.solved(lesson)))
    assert "Success!" in course.nbgrader("validate", str(notebook))
    course.nbgrader("submit", lesson, "--student", "all_right")

    course.nbgrader("collect", lesson)
    course.submit("by_email", course.solved(lesson), lesson)
    course.nbgrader("autograde", lesson)
    course.nbgrader("generate_feedback", lesson)
    assert "by_email has no feedback, or did not submit through the exchange" in course.nbgrader(
        "release_feedback", lesson
    )
    course.nbgrader("export")

    rows = read_csv(tmp_path / "grades.csv")
    assert {row["student_id"]: float(row["score"]) for row in rows} == {
        "all_right": FULL,
        "by_email": FULL,
        "untouched": 0,
    }
    assert f"Score: {FULL} / 30" in course.feedback("all_right", lesson)
    assert len(list((tmp_path / "exchange/feature_importance/feedback").glob("*.html"))) == 2
