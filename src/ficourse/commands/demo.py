"""The whole cycle on a sample class, in a scratch course."""

import json
import shutil
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from ..answers import LESSONS, collection, filled_in, grade_id, solutions
from ..course import Course, log
from ..errors import CourseError
from ..files import write_whole
from ..lms.importing import ImportOptions
from ..weather import install
from .grade import GradeOptions, grade_class
from .init import write_course
from .release import release

MARKER = ".ficourse-demo"
MISTAKES = {
    "krems_permutation": [
        "standardize.sample_deviation",
        "published_protocol.other_stream",
        "agreement_choice.independent",
    ],
    "car_gini": ["hand_gains.rounded", "weighted_trees.raw_counts", "held_out_importance.separately"],
}


def sample_class(course: Path, lesson: str) -> dict[str, str]:
    """Submitted files by their path, in a folder that is named for what each shows."""
    solved, answers = solutions(course, lesson), collection(course, lesson)
    wrong = {answer.cell: answer.source for answer in answers if answer.label in MISTAKES[lesson]}
    other_style = {answer.cell: answer.source for answer in answers if not answer.label}
    untidy = filled_in(course, lesson, solved)
    untidy["cells"] = [cell for cell in untidy["cells"] if not grade_id(cell).startswith("test_")][::-1]
    notebooks = {
        f"all_right/{lesson}.ipynb": filled_in(course, lesson, solved),
        f"another_style/{lesson}.ipynb": filled_in(course, lesson, solved | other_style),
        f"example_with_mistakes/{lesson}.ipynb": filled_in(course, lesson, solved | wrong),
        f"half_done/{lesson}.ipynb": filled_in(course, lesson, dict(list((solved | wrong).items())[:4])),
        f"renamed_and_shuffled/{lesson} (1).ipynb": untidy,
        f"untouched/{lesson}.ipynb": filled_in(course, lesson, {}),
    }
    files = {name: json.dumps(notebook) for name, notebook in notebooks.items()}
    return files | {f"cut_off_upload/{lesson}.ipynb": files[f"all_right/{lesson}.ipynb"][:5000]}


def run_demo(folder: Path) -> None:
    if (folder / MARKER).exists():
        shutil.rmtree(folder)
    write_course(folder)
    (folder / MARKER).touch()
    course = Course.load(folder.resolve())
    # The samples are our own code.
    course.settings = replace(course.settings, allow_unconfined=True)
    try:
        release(course, practice=False)
    except CourseError as error:
        if install.installed_name(course) != install.PRACTICE:
            raise
        log.info(f"{str(error).partition('. Try again')[0]}. The demo uses the practice record, which is simulated.")
        release(course, practice=True)
    for lesson in LESSONS:
        downloads = folder / "sample_class" / lesson
        for name, text in sample_class(course.root, lesson).items():
            write_whole(downloads / name, text)
        grade_class(course, lesson, GradeOptions(ImportOptions(downloads), automatic_only=True))
    log.info(
        f"\nOpen in a browser:\n  {folder}/exports/car_gini/report.html\n"
        f"  {folder}/feedback/example_with_mistakes/car_gini/car_gini.html"
    )


def run(arguments: Namespace) -> None:
    run_demo(arguments.folder)
