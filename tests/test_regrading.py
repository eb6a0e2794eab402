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

from ficourse.course import Course
from ficourse.deadlines import parse_utc
from ficourse.files import folder_digest
from lab import LAB, RIGHT, WRONG_DOUBLE
from support import read_csv

KILLS = int(os.environ.get("FICOURSE_KILLS", 3))


def buttons(lab):
    """What Formgrader's buttons call."""
    loaded = Course.load(lab.root)
    return NbGraderAPI(loaded.directory, config=loaded.config)


def graded_notebooks(lab):
    return {path: path.stat().st_mtime_ns for path in lab.root.glob("autograded/*/*/*.ipynb")}


@pytest.mark.slow
def test_kills_at_random_moments_lose_nothing(lab, tmp_path):
    rng = random.Random(4)
    for number in range(8 * KILLS):
        lab.hand_in(f"sample_{number}", double=rng.choice([RIGHT["double"], WRONG_DOUBLE, None]))
    killed = lab.copy(tmp_path / "killed")
    lab.run()
    landed, started = 0, []
    for attempt in range(KILLS):
        command = [["ficourse", "grade", LAB], ["nbgrader", "autograde", LAB]][attempt % 2]
        # Most kills wait for work to begin, so that they do not all fall in the start-up.
        waits_for_work = attempt % 5 != 2
        written = graded_notebooks(killed)
        with psutil.Popen(
            command, cwd=killed.root, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True
        ) as grader:
            while waits_for_work and grader.poll() is None and graded_notebooks(killed) == written:
                time.sleep(0.005)
            time.sleep(rng.uniform(0, 0.05 if waits_for_work else 2))
            if grader.poll() is None:
                started += grader.children(recursive=True)
                os.killpg(grader.pid, signal.SIGKILL)
                landed += 1
    assert landed >= KILLS * 3 // 4
    assert killed.grade(LAB) == lab.grades(LAB) and killed.scores(LAB) == lab.scores(LAB)
    assert all(killed.feedback(student, LAB).endswith("</html>") for student in lab.grades(LAB))
    assert not [process for process in started if process.is_running() and process.status() != psutil.STATUS_ZOMBIE]


@pytest.mark.slow
def test_a_second_grader_stops_clearly(lab):
    lab.hand_in("all_right")
    with Course.load(lab.root).lock():
        assert "Another grader is already running" in lab.nbgrader("autograde", LAB, fails=True)
    assert not lab.scores(LAB)


@pytest.mark.slow
def test_only_what_is_stale_is_redone_and_marks_survive(lab):
    lab.hand_in("chose_b")
    lab.hand_in("chose_a", choice="choice = 'a'")
    assert lab.run()["chose_b"] == "", "the written answer is not marked"
    lab.in_formgrader("chose_b", "reply", 2.5)
    lab.in_formgrader("chose_b", "reply", comment="Name the outlier.")
    assert lab.run()["chose_b"] == "8.5" and "Ran 0;" in lab.said
    assert "Name the outlier." in lab.told("chose_b") and "8.5 / 9" in lab.told("chose_b")

    lab.edit_source('assert choice == "b"', 'assert choice in ("a", "b")', LAB)
    rows = lab.grade(LAB)
    assert "Ran 2;" in lab.said and "chose_a: 3 -> 6" in lab.said and "6 / 9" in lab.told("chose_a")
    assert rows["chose_b"]["score"] == "8.5" and "Name the outlier." in lab.told("chose_b")
    assert lab.grade(LAB, "--force") == rows and "Ran 2;" in lab.said and "No score changed." in lab.said

    lab.set_points("reply", 1)
    assert lab.run()["chose_b"] == "" and "its points have changed from 3 to 1" in lab.said
    lab.in_formgrader("chose_b", "reply", 2.5)
    assert lab.run()["chose_b"] == "" and "Mark it again" in lab.said


@pytest.mark.slow
def test_the_wording_of_an_earlier_release_is_not_taken_for_the_students(lab):
    lab.hand_in("untouched", **dict.fromkeys(RIGHT))
    lab.edit_source("A short lab on outliers", "A brief lab on outliers", LAB)
    lab.edit_source("values = [1, 2, 99]", "first = [1, 2, 98]", LAB)
    row = lab.grade(LAB)["untouched"]
    assert (row["status"], row["score"]) == ("graded", "0.0") and "lab on outliers" not in lab.told("untouched")


@pytest.mark.slow
def test_a_graded_notebook_that_was_opened_and_saved_is_written_afresh(lab):
    lab.hand_in("all_right")
    lab.run()
    path = lab.root / "autograded/all_right/lab/lab.ipynb"
    notebook = nbformat.read(path, 4)
    notebook.cells[1].outputs = [nbformat.v4.new_output("stream", text="a hidden value")]
    nbformat.write(notebook, path)
    lab.in_formgrader("all_right", "reply", 3)
    assert lab.run()["all_right"] == "9.0" and "a hidden value" not in lab.feedback("all_right", LAB)


@pytest.mark.slow
def test_a_resubmission_is_graded_afresh_and_reopens_only_changed_answers(lab):
    changes = {
        "same_text": lab.notebook(choice="choice = 'a'"),
        "new_text": lab.notebook(reply="Something else."),
        "now_blank": lab.notebook(**dict.fromkeys(RIGHT)),
        "now_broken": b"{",
    }
    for student in changes:
        lab.hand_in(student)
    lab.run()
    for student, notebook in changes.items():
        lab.in_formgrader(student, "reply", 3)
        lab.in_formgrader(student, "reply", comment="Good.")
        lab.submit(student, notebook, LAB)
        assert buttons(lab).autograde(LAB, student)["success"]
    assert "mark of 3 was reopened" in lab.formgraders_notes("new_text")
    assert lab.run() == {"same_text": "6.0", "new_text": "", "now_blank": "", "now_broken": ""}
    assert lab.grades(LAB)["now_blank"]["automatic"] == "0.0"
    assert "mark of 3 was reopened" in lab.grades(LAB)["new_text"]["notes"]
    assert "on an earlier version of your answerGood." in lab.told("new_text")
    lab.hand_in("now_broken")
    assert lab.run()["now_broken"] == "9.0" and "The marker's commentGood." in lab.told("now_broken")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("2 * x", "3 * x", "test_double"),
        ("### END HIDDEN TESTS", "", "No end hidden tests"),
        ('"test_choice"', '"test_renamed"', "Cannot add or remove"),
    ],
)
def test_a_failed_regeneration_leaves_the_old_release(lab, old, new, cause):
    lab.hand_in("all_right")
    lab.run()
    before = folder_digest(lab.root / "release")
    lab.source.write_text(lab.source.read_text().replace(old, new))
    outcome = buttons(lab).generate_assignment(LAB)
    assert not outcome["success"] and cause in outcome["log"]
    assert folder_digest(lab.root / "release") == before
    assert buttons(lab).autograde(LAB, "all_right")["success"]
    assert lab.scores(LAB)["all_right"]["test_double"] == 2


@pytest.mark.slow
def test_the_calls_behind_formgraders_buttons(lab):
    api = buttons(lab)
    lab.submit("renamed", lab.notebook(), LAB, "copy.ipynb")
    lab.hand_in("not_asked_for")
    for outcome in (api.generate_assignment(LAB), api.autograde(LAB, "renamed"), api.generate_feedback(LAB, "renamed")):
        assert outcome["success"], outcome
    assert list(lab.scores(LAB)) == ["renamed"] and "6 / 9" in lab.told("renamed")
    assert api.get_submission(LAB, "renamed")["code_score"] == 6


@pytest.mark.slow
def test_due_dates_extensions_and_the_late_policy(lab):
    def set_due_date(text, fails=False):
        return lab.nbgrader("db", "assignment", "add", LAB, "--duedate", text, fails=fails)

    lab.configure("c.LatePolicy.percent_per_day = 10")
    for student, stamp in {
        "in_time": "2027-03-02 04:58:00 UTC",
        "late": "2027-03-02 05:00:00 UTC",
        "very_late": "2027-06-01 00:00:00 UTC",
    }.items():
        lab.hand_in(student)
        lab.submit(student, stamp, LAB, "timestamp.txt")
    refusal = set_due_date("2027-03-01 23:59:00 PST", fails=True)
    assert "ambiguous" in refusal and "Traceback" not in refusal
    assert "Traceback" not in set_due_date("soon", fails=True)
    set_due_date("2027-03-01 23:59:00 -0500")
    assert [row["automatic"] for row in lab.grade(LAB).values()] == ["6.0", "5.4", "0.0"]
    assert "penalty 0.6" in lab.formgraders_notes("late")

    lab.in_formgrader("late", "reply", 3)
    lab.nbgrader("export")
    assert [row["score"] for row in read_csv(lab.root / "grades.csv") if row["student_id"] == "late"] == ["8.1"]
    lab.ficourse("extend", LAB, "late", "--hours", "1")
    assert lab.run()["late"] == "9.0" and "penalty" not in lab.told("late") + lab.formgraders_notes("late")
    set_due_date("2027-05-31 12:00 Europe/Vienna")
    assert lab.grade(LAB)["very_late"]["automatic"] == "5.4" and "Ran 0;" in lab.said
    assert "14.0 hours late" in lab.told("very_late")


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


@pytest.mark.slow
def test_odd_ids_stay_text(lab):
    for student in ("=1+1", "doe,jane", "<b>bold"):
        lab.submit(student, b"", LAB)
        lab.hand_in(f"{student} too")
    expected = {f"{student}{ending}" for student in ("'=1+1", "doe,jane", "<b>bold") for ending in ("", " too")}
    assert set(lab.run("--names")) == expected
    assert {row["student"] for row in read_csv(lab.exports / "marks.csv")} == {s for s in expected if " too" in s}
    lab.nbgrader("export")
    assert {row["student_id"] for row in read_csv(lab.root / "grades.csv")} == expected
    pages = [path.read_text() for path in lab.exports.glob("*.html")] + [lab.feedback("<b>bold", LAB)]
    assert len(pages) == 3 and "<b>bold" not in "".join(pages)
