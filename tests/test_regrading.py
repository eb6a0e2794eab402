"""The instructor's side: kills, changes, marks and lateness."""

import os
import random
import signal
import subprocess
import time

import nbformat
import psutil
import pytest
from nbgrader.apps import NbGraderAPI

from ficourse.answers import collection
from ficourse.course import Course
from ficourse.deadlines import parse_utc
from ficourse.files import folder_digest
from support import FULL, KREMS, cell, read_csv



def test_twenty_kills_at_random_moments_lose_nothing(new_course):
    rng, unbroken, killed = random.Random(4), new_course(), new_course()
    for number, answer in enumerate(rng.sample(collection(unbroken.root, KREMS), 60)):
        for course in (unbroken, killed):
            course.submit(f"sample_{number}", course.solved(**{answer.cell: answer.source}))
    expected = unbroken.grade()
    landed, started = 0, []
    for attempt in range(20):
        command = rng.choice([["ficourse", "grade"], ["nbgrader", "autograde"]]) + [KREMS]
        written = {path: path.stat().st_mtime_ns for path in killed.root.glob("autograded/*/*/*.ipynb")}
        with psutil.Popen(
            command, cwd=killed.root, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True
        ) as grader:
            # Most kills wait for work to begin, so that they do not all fall in the start-up.
            while (
                attempt % 5
                and grader.poll() is None
                and all(
                    written.get(path) == path.stat().st_mtime_ns for path in killed.root.glob("autograded/*/*/*.ipynb")
                )
            ):
                time.sleep(0.005)
            time.sleep(rng.uniform(0, 0.2 if attempt % 5 else 3))
            if grader.poll() is None:
                started += grader.children(recursive=True)
                os.killpg(grader.pid, signal.SIGKILL)
                landed += 1
    assert landed >= 15
    assert killed.grade() == expected and killed.scores() == unbroken.scores()
    assert all(killed.feedback(student).endswith("</html>") for student in expected)
    assert not [process for process in started if process.is_running() and process.status() != psutil.STATUS_ZOMBIE]


def test_a_second_grader_stops_clearly(course):
    course.submit("all_right", course.solved())
    with Course.load(course.root).lock():
        assert "Another grader is already running" in course.nbgrader("autograde", KREMS, fails=True)
    assert not course.scores()


def test_only_what_is_stale_is_redone_and_marks_survive(course):
    course.submit("chose_a", course.solved())
    course.submit("chose_b", course.solved(twin_choice="twin_choice = 'b'"))
    assert course.grade()["chose_a"]["score"] == "", "the written answer is not marked"
    course.mark("chose_a", 2.5, "Name the identity.")
    assert course.grade()["chose_a"]["score"] == "29.5" and "Ran 0;" in course.said
    assert "Name the identity." in course.feedback("chose_a") and "29.5 / 30" in course.feedback("chose_a")

    course.edit_source("letter(twin_choice)", 'letter(twin_choice).replace("b", "a")')
    rows = course.grade()
    assert "Ran 2;" in course.said and "chose_b: 25 -> 27" in course.said and "27 / 30" in course.feedback("chose_b")
    assert rows["chose_a"]["score"] == "29.5" and "Name the identity." in course.feedback("chose_a")
    assert course.grade(KREMS, "--force") == rows and "Ran 2;" in course.said and "No score changed." in course.said

    path = course.root / "source" / KREMS / f"{KREMS}.ipynb"
    cell(notebook := nbformat.read(path, 4), "forecast_reply").metadata.nbgrader.points = 1
    nbformat.write(notebook, path)
    assert course.grade()["chose_a"]["score"] == "" and "Mark it again" in course.said


def test_the_wording_of_an_earlier_release_is_not_taken_for_the_students(course):
    course.submit("untouched", course.blank())
    course.edit_source("a town on the Danube", "a town by the Danube")
    course.edit_source("weather.head(8)", "first = weather.head(9)")
    row = course.grade()["untouched"]
    assert (row["status"], row["score"]) == ("graded", "0.0") and "Danube" not in course.feedback("untouched")


def test_a_graded_notebook_that_was_opened_and_saved_is_written_afresh(course):
    course.submit("all_right", course.solved())
    course.grade()
    path = course.root / "autograded/all_right" / KREMS / f"{KREMS}.ipynb"
    notebook = nbformat.read(path, 4)
    notebook.cells[-2].outputs = [nbformat.v4.new_output("stream", text="a hidden value")]
    nbformat.write(notebook, path)
    course.mark("all_right", 3)
    assert course.grade()["all_right"]["score"] == "30.0" and "a hidden value" not in course.feedback("all_right")


def test_a_resubmission_is_graded_afresh_and_reopens_only_changed_answers(course):
    changes = {
        "same_text": course.solved(twin_choice="twin_choice = 'b'"),
        "new_text": course.solved(forecast_reply="Something else."),
        "now_blank": course.blank(),
        "now_broken": b"{",
    }
    for student in changes:
        course.submit(student, course.solved())
    course.grade()
    for student, notebook in changes.items():
        course.mark(student, 3, "Good.")
        course.submit(student, notebook)
    course.nbgrader("autograde", KREMS)
    rows = course.grade()
    assert {student: row["score"] for student, row in rows.items()} == {
        "same_text": "28.0",
        "new_text": "",
        "now_blank": "0.0",
        "now_broken": "",
    }
    assert "mark of 3 was reopened" in rows["new_text"]["notes"] and "Good." in course.feedback("new_text")
    course.submit("now_broken", course.solved())
    assert course.grade()["now_broken"]["score"] == "30.0"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("2 * weights**2", "3 * weights**2", "test_expected_scores"),
        ("### END HIDDEN TESTS", "", "No end hidden tests"),
        (None, None, "Cannot add or remove"),
    ],
)
def test_a_failed_regeneration_leaves_the_old_release(course, old, new, cause):
    course.submit("all_right", course.solved())
    course.grade()
    before = folder_digest(course.root / "release")
    if old:
        course.edit_source(old, new)
    else:
        path = course.root / "source" / KREMS / f"{KREMS}.ipynb"
        path.write_text(path.read_text().replace('"test_standardize"', '"test_renamed"'))
    assert cause in course.nbgrader("generate_assignment", KREMS, "--force", fails=True)
    assert folder_digest(course.root / "release") == before
    course.nbgrader("autograde", KREMS, "--force")
    assert course.scores()["all_right"]["test_expected_scores"] == 3


def test_the_calls_behind_formgraders_buttons(course):
    loaded = Course.load(course.root)
    api = NbGraderAPI(loaded.directory, config=loaded.config)
    course.submit("renamed", course.solved(), name="copy.ipynb")
    course.submit("not_asked_for", course.solved())
    for outcome in (
        api.generate_assignment(KREMS),
        api.autograde(KREMS, "renamed"),
        api.generate_feedback(KREMS, "renamed"),
    ):
        assert outcome["success"], outcome
    assert list(course.scores()) == ["renamed"] and f"{FULL} / 30" in course.feedback("renamed")
    assert api.get_submission(KREMS, "renamed")["code_score"] == FULL


def test_due_dates_extensions_and_the_late_policy(course):
    course.configure("c.LatePolicy.percent_per_day = 10")
    for student, stamp in {
        "in_time": "2027-03-02 04:58:00 UTC",
        "late": "2027-03-02 05:00:00 UTC",
        "very_late": "2027-06-01 00:00:00 UTC",
    }.items():
        course.submit(student, course.solved())
        course.submit(student, stamp, name="timestamp.txt")
    assert "ambiguous" in course.nbgrader(
        "db", "assignment", "add", KREMS, "--duedate", "2027-03-01 23:59:00 PST", fails=True
    )
    assert "Traceback" not in course.nbgrader("db", "assignment", "add", KREMS, "--duedate", "soon", fails=True)
    course.nbgrader("db", "assignment", "add", KREMS, "--duedate", "2027-03-01 23:59:00 -0500")
    assert [row["automatic"] for row in course.grade().values()] == ["27.0", "24.3", "0.0"]

    course.mark("late", 3)
    course.nbgrader("export")
    assert [
        row["score"]
        for row in read_csv(course.root / "grades.csv")
        if (row["assignment"], row["student_id"]) == (KREMS, "late")
    ] == ["27.0"]
    course.ficourse("extend", KREMS, "late", "--hours", "1")
    assert course.grade()["late"]["score"] == "30.0" and "penalty" not in course.feedback("late")
    course.nbgrader("db", "assignment", "add", KREMS, "--duedate", "2027-05-31 12:00 Europe/Vienna")
    assert course.grade()["very_late"]["automatic"] == "24.3" and "Ran 0;" in course.said
    assert "14.0 hours late" in course.feedback("very_late")


@pytest.mark.parametrize(
    "text",
    [
        "2027-07-01 23:59:00 -0500",
        "2027-07-01T23:59 -05:00",
        "2027-07-02 04:59",
        "2027-07-02T04:59Z",
        "2027-07-02 04:59:00.000000 UTC",
    ]
    + ["2027-07-02 06:59 Europe/Vienna", "2027-07-02 06:59 UTC+2", "July 1, 2027 11:59 PM America/Chicago"],
)
def test_times_are_read_with_their_zones(text):
    assert str(parse_utc(text)) == "2027-07-02 04:59:00"


@pytest.mark.parametrize("text", ["01/02/2027 10:00", "2027-01-02 10:00 IST", "2027-01-02 10:00PST", "soon", "10:00"])
def test_unclear_times_are_refused(text):
    with pytest.raises(ValueError, match="ambiguous|not a clear time"):
        parse_utc(text)


def test_odd_ids_stay_text(course):
    for student in ("=1+1", "doe,jane", "<b>bold"):
        course.submit(student, b"")
    assert set(course.grade()) == {"'=1+1", "doe,jane", "<b>bold"}
    course.nbgrader("export")
    assert {row["student_id"] for row in read_csv(course.root / "grades.csv")} == {"'=1+1", "doe,jane", "<b>bold"}
    assert "<b>bold" not in (course.root / "exports" / KREMS / "report.html").read_text() + course.feedback("<b>bold")
