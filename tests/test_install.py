"""From a wheel and from a git URL, in a clean environment outside the checkout."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from ficourse.engine.sandbox import confinement
from support import FULL, KREMS, REPOSITORY, ScratchCourse, insert_after


def run(*command, cwd):
    done = subprocess.run([str(part) for part in command], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_init_and_demo_work_when_installed(tmp_path, way):
    if way == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, REPOSITORY, cwd=tmp_path)
        (target,) = tmp_path.glob("*.whl")
    elif shutil.which("git") and (REPOSITORY / ".git").exists():
        target = f"git+{REPOSITORY.as_uri()}"
    else:
        pytest.skip("this is not a git checkout")
    run(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    run(tmp_path / "env/bin/pip", "install", "--quiet", target, cwd=tmp_path)
    ficourse = tmp_path / "env/bin/ficourse"

    assert len(re.findall(rf"all_right +{FULL}", run(ficourse, "demo", cwd=tmp_path))) == 2
    run(ficourse, "init", "course", cwd=tmp_path)
    course = ScratchCourse(tmp_path / "course")
    expected = {
        "source",
        "release",
        "autograded",
        "course_assets",
        "docs",
        "nbgrader_config.py",
        "environment.yml",
        "README.md",
        ".gitignore",
    }
    assert {path.name for path in course.root.iterdir()} == expected
    run(ficourse, "release", "--practice", cwd=course.root)

    if confinement.is_available():
        # The installed package carries the solutions, in a folder that Python must otherwise be able to read.
        (template,) = tmp_path.glob("env/lib/*/site-packages/ficourse/course_template/source/car_gini/car_gini.ipynb")
        course.submit("reader", insert_after(course.solved(), "standardize", f"open({str(template)!r})"))
        run(ficourse, "grade", KREMS, cwd=course.root)
        assert "PermissionError" in course.feedback("reader") and float(course.grades()["reader"]["automatic"]) == FULL


def test_help_imports_nothing_heavy():
    script = "import json, sys; from ficourse import cli; print(json.dumps(list(sys.modules)))"
    assert not {"nbgrader", "numpy", "sqlalchemy", "IPython"} & set(
        json.loads(run(sys.executable, "-c", script, cwd=REPOSITORY))
    )


def test_errors_are_one_sentence_with_the_next_step(course, tmp_path):
    said = [
        ScratchCourse(tmp_path).ficourse("release", fails=True),
        course.ficourse("grade", "car_ginny", fails=True),
        course.ficourse("init", ".", fails=True),
        course.ficourse("demo", ".", fails=True),
        course.ficourse("weather", "absent.csv", fails=True),
        course.ficourse("extend", KREMS, "anyone", "--days", "1", fails=True),
    ]
    course.configure("c.Grading.cell_second = 3")
    said.append(course.ficourse("release", fails=True))
    course.configure("this is not Python")
    said.append(course.ficourse("release", fails=True))
    assert all(re.fullmatch(r"ficourse: [^\n]+; [^\n]+\.\n", text) for text in said), said
