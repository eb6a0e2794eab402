"""Prove that the solution earns every point of an assignment, and the blank none."""

import json
import tempfile
from pathlib import Path
from typing import Any

from ..course import Course, log
from ..engine.grader import grader
from ..engine.model import Master
from ..errors import CourseError


def prove(
    course: Course, masters: list[Master], solved_notebooks: dict[str, Any], staged_folder: Path, blanks_must_fail: bool
) -> str:
    """Returns what was proved, in words. `solved_notebooks` are the released ones with the solutions filled in."""
    # This is the instructor's own code, so it may run where there is no confinement.
    with (
        tempfile.TemporaryDirectory() as folder,
        grader(masters, staged_folder, course.limits, course.secret_folders(), True) as job,
    ):
        for name, notebook in solved_notebooks.items():
            Path(folder, f"{name}.ipynb").write_text(json.dumps(notebook), encoding="utf-8")
        solution, blank = job.grade(Path(folder)), job.grade(staged_folder)
    if failure := solution.result.unreadable or blank.result.unreadable:
        raise CourseError(f"Nothing was released, because the proof could not run: {failure[0]}")
    total, failures, unearned = 0.0, [], {}
    for master in masters:
        errors = solution.errors[master.name]
        for cell in master.cells:
            cell.uses_objects = cell.key in solution.used_objects[master.name]
            place = f"{master.name}.ipynb, cell `{cell.key}`"
            verdict = solution.result.notebooks[master.name].verdicts.get(cell.key)
            if cell.key in errors or (verdict and verdict.score < cell.nbgrader["points"]):
                failures.append(f"{place} ({errors.get(cell.key) or (verdict and verdict.sentence)})")
            elif verdict:
                total += verdict.score
                if score := blank.result.notebooks[master.name].verdicts[cell.key].score:
                    unearned[place] = score
    if failures:
        raise CourseError(
            f"{staged_folder.name} was not generated, because your solution fails in {'; '.join(failures)}. Correct that; or, "
            "if it passes in JupyterLab, see what cannot cross the process boundary in docs/adding-an-exercise.md."
        )
    if unearned:
        message = f"In {staged_folder.name}, a blank passes {'; '.join(unearned)}; make each test depend on an answer."
        if blanks_must_fail:
            raise CourseError(message)
        log.warning(message)
    return f"the solution scores {total:g} of {total:g} automatic points, and the blank {sum(unearned.values()):g}"
