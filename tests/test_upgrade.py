"""A course that was released, graded and marked by version 1.0 keeps every grade, mark and comment."""

import io
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from datetime import datetime

import pytest
from nbgrader.apps.api import NbGraderAPI

from ficourse.course import Course
from support import CARS, FULL, KREMS, LEFT_OUT, REPOSITORY, ScratchCourse, as_bytes, cell, read_csv

pytestmark = pytest.mark.slow
VERSION_1 = "82e97a6"
LESSONS = (KREMS, CARS)
# By Canvas's user id: an exercise that is left blank in each lesson, and the mark for the written answer.
STUDENTS = {"101": ({}, 3), "102": ({KREMS: "standardize", CARS: "gini"}, 1.5), "103": ({}, None)}
SHELL = """import sys, ficourse.cli, ficourse.workflows
statuses, sys.stdout = sys.stdout, sys.stderr
for line in sys.stdin:
    print(ficourse.cli.main(line.split()), file=statuses)"""
TRACKED = ("source", "course_assets", "answers", "release", "nbgrader_config.py")


class Version1(ScratchCourse):
    """Runs that version's own code, in one process that reads a command from each line."""

    def __init__(self, root, code):
        super().__init__(root)
        self.log = code / "output.log"
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [code / "src", code, LEFT_OUT]))}
        with self.log.open("w") as log:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
            self.process = subprocess.Popen(
                [sys.executable, "-Puc", SHELL], cwd=root, env=environment, text=True, **pipes
            )

    def run(self, *commands):
        for command in commands:
            print(command, file=self.process.stdin, flush=True)
            status = self.process.stdout.readline().strip()
            if "cannot confine" in self.log.read_text():
                pytest.skip("version 1.0 cannot confine students' code on this system")
            assert status == "0", self.log.read_text()


def write_download(course, lesson):
    rows = ["Student,ID,SIS Login ID,Section,Lab (77)", "    Points Possible,,,,30"]
    with zipfile.ZipFile(course.root / f"{lesson}.zip", "w") as archive:
        for student, (skipped, _) in STUDENTS.items():
            notebook = course.solved(lesson)
            if skipped:
                cell(notebook, skipped[lesson])["source"] = cell(course.blank(lesson), skipped[lesson])["source"]
            archive.writestr(f"sample_{student}_9{student}_{lesson}.ipynb", as_bytes(notebook))
            rows.append(f"Sample {student},{student},login{student},A,")
    (course.root / f"{lesson}.csv").write_text("\n".join(rows))


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    archive = shutil.which("git") and subprocess.run(["git", "archive", VERSION_1], cwd=REPOSITORY, capture_output=True)
    if not archive or archive.returncode:
        pytest.skip("this is not a git checkout with the history of version 1.0")
    code, root = tmp_path_factory.mktemp("version_1"), tmp_path_factory.mktemp("old_course")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(code, filter="data")
    course = Version1(root, code)
    course.run("init .", "release --practice")
    for lesson in LESSONS:
        write_download(course, lesson)
    course.run(*(f"grade {lesson} --from {lesson}.zip --sheet {lesson}.csv" for lesson in LESSONS))
    for lesson in LESSONS:
        names = {name[-3:]: name for name in course.scores(lesson)}
        for student, (_, mark) in STUDENTS.items():
            if mark is not None:
                course.mark(names[student], mark, f"A comment for {student}.", lesson)
    with course.gradebook() as gradebook:
        gradebook.find_assignment(KREMS).duedate = datetime(2027, 3, 1, 23, 59)
        override = gradebook.find_grade("test_gini", CARS, CARS, names["102"])
        override.manual_score, override.extra_credit = 1, 0.25
        gradebook.db.commit()
    course.run(f"extend {KREMS} {names['101']} --days 2", *(f"grade {lesson}" for lesson in LESSONS))
    course.process.communicate()
    return course


def everything_in_the_gradebook(course):
    found = {}
    with course.gradebook() as gradebook:
        for lesson in LESSONS:
            for submission in gradebook.assignment_submissions(lesson):
                (notebook,) = submission.notebooks
                key = lesson, submission.student_id
                found[key] = submission.duedate, submission.score
                found |= {(*key, g.name): (g.auto_score, g.manual_score, g.extra_credit) for g in notebook.grades}
                found |= {(*key, c.name, "comment"): c.manual_comment for c in notebook.comments}
    return found


def uploaded(course, lesson):
    rows = read_csv(course.root / "exports" / lesson / "canvas.csv")
    return {row["ID"]: float(row["Lab (77)"]) for row in rows if row["ID"] and row["Lab (77)"]}


def pull(course):
    """What `git pull` does to a clone: the tracked files become today's, and the others stay."""
    for name in TRACKED:
        if (REPOSITORY / name).is_dir():
            shutil.rmtree(course.root / name, ignore_errors=True)
            shutil.copytree(REPOSITORY / name, course.root / name, symlinks=True)
        elif (REPOSITORY / name).exists():
            shutil.copy(REPOSITORY / name, course.root)


@pytest.mark.parametrize("kind", ["init folder", "pulled clone"])
def test_every_grade_mark_and_comment_is_kept(old, kind, tmp_path):
    course = ScratchCourse(shutil.copytree(old.root, tmp_path / "course", symlinks=True))
    if kind == "pulled clone":
        pull(course)
    stored = everything_in_the_gradebook(old)
    assert uploaded(old, KREMS)["101"] == FULL + 3 and "103" not in uploaded(old, CARS)
    assert everything_in_the_gradebook(course) == stored

    loaded = Course.load(course.root)
    outcome = NbGraderAPI(loaded.directory, config=loaded.config).autograde(CARS, min(course.scores(CARS)))
    assert outcome["success"] and everything_in_the_gradebook(course) == stored, outcome

    for lesson in LESSONS:
        rows = course.grade(lesson, "--force")
        scores = {student: (row["automatic"], row["score"]) for student, row in rows.items()}
        assert scores == {student: (row["automatic"], row["score"]) for student, row in old.grades(lesson).items()}, (
            course.said
        )
        assert {row["status"] for row in rows.values()} == {"graded"}, course.said
        assert uploaded(course, lesson) == uploaded(old, lesson)
        for student in rows:
            assert student.endswith("103") or f"A comment for {student[-3:]}." in course.feedback(student, lesson)
    assert everything_in_the_gradebook(course) == stored
    record = f"release/{KREMS}/weather.csv"
    assert (course.root / record).read_bytes() == (old.root / record).read_bytes()
