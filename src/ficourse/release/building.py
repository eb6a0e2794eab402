"""Generate an assignment with nbgrader's preprocessors, prove it, and only then replace the old release."""

import copy
import re
import shutil
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
from nbconvert.exporters.exporter import ResourcesDict
from nbgrader.converters import GenerateAssignment
from nbgrader.preprocessors import ClearSolutions, SaveCells
from nbgrader.utils import find_all_files, is_solution, temp_attrs
from traitlets.utils.importstring import import_item

from ..course import Course, log
from ..engine.master import build_master, remember_earlier_sources
from ..errors import CourseError
from ..files import digest, files_below, folder_digest
from ..gradebook import store
from .proof import prove

ASSETS = "course_assets"


class ClearToBlanks(ClearSolutions):
    """Also turns a region that opens with `### BEGIN SOLUTION: mean = ...` into the text after the colon."""

    def preprocess_cell(self, cell: Any, resources: Any, cell_index: int) -> Any:
        begin, end = re.escape(self.begin_solution_delimeter), re.escape(self.end_solution_delimeter)
        if is_solution(cell):
            cell.source, blanks = re.subn(rf"(?ms)^( *)#+ *{begin}: ([^\n]*)$.*?{end}[^\n]*", r"\1\2", cell.source)
            if blanks and self.begin_solution_delimeter not in cell.source:
                return cell, resources
        return super().preprocess_cell(cell, resources, cell_index)


@dataclass
class _Stages:
    solved: Any
    tested: Any
    released: Any
    resources: dict[str, Any]


def source_digest(course: Course, assignment: str) -> str:
    assets = course.root / ASSETS
    return digest(folder_digest(course.folder("source", assignment)), assets.is_dir() and folder_digest(assets))


def generate(course: Course, assignment: str, converter: Any = None, blanks_must_fail: bool = False) -> str:
    """Returns what was proved, in words."""
    converter = converter or GenerateAssignment(
        coursedir=course.directory, config=course.config, log=log.getChild("nbgrader")
    )
    source, destination = course.folder("source", assignment), course.folder("release", assignment)
    with course.lock(), tempfile.TemporaryDirectory(prefix=".staging-", dir=course.root) as staging:
        fingerprint = source_digest(course, assignment)
        converter.notebooks = [
            f"{converter._format_source(assignment, '.')}/{path.name}" for path in sorted(source.glob("*.ipynb"))
        ]
        stages = {Path(path).stem: _preprocess(converter, path) for path in converter.notebooks}
        editable = course.config.Autograde.get("exclude_overwriting", {}).get(assignment, [])
        masters = [build_master(name, nb.solved, nb.tested, nb.released, editable) for name, nb in stages.items()]
        with temp_attrs(course.directory, release_directory=f"{Path(staging).name}/new", notebook_id="*"):
            staged = course.folder("release", assignment)
            _stage(course, assignment, stages, staged)
            solved_notebooks = {name: _with_solutions(nb) for name, nb in stages.items()}
            proof = prove(course, masters, solved_notebooks, staged, blanks_must_fail)
            if not converter.no_database:
                _save(course, assignment, converter, stages, store.Release(fingerprint, masters))
            converter.set_permissions(assignment, ".")
        destination.parent.mkdir(parents=True, exist_ok=True)
        if destination.exists():
            destination.rename(Path(staging, "old"))
        staged.rename(destination)
    return proof


def _preprocess(converter: Any, path: str) -> _Stages:
    """All the configured preprocessors but SaveCells, which has to wait for the proof."""
    resources = ResourcesDict(**converter.init_single_notebook_resources(path))
    resources["metadata"] = ResourcesDict(name=Path(path).stem, path=str(Path(path).parent))
    try:
        solved = tested = notebook = nbformat.read(path, as_version=4)
        for entry in converter.preprocessors:
            kind = import_item(entry) if isinstance(entry, str) else entry
            if issubclass(kind, ClearSolutions):
                solved, kind = copy.deepcopy(notebook), ClearToBlanks if kind is ClearSolutions else kind
            if issubclass(kind, SaveCells):
                tested = copy.deepcopy(notebook)
            else:
                notebook, resources = kind(parent=converter)(notebook, resources)
    except Exception as error:
        cause = (str(error).strip() or type(error).__name__).splitlines()[0][:300].rstrip(".")
        raise CourseError(f"{Path(path).name} was not released: {cause}. Correct it and generate again.") from None
    return _Stages(solved, tested, notebook, resources)


def _stage(course: Course, assignment: str, stages: dict[str, _Stages], staged: Path) -> None:
    source, assets = course.folder("source", assignment), course.root / ASSETS
    files = {
        Path(file).relative_to(source): Path(file)
        for file in find_all_files(str(source), [*course.directory.ignore, "*.ipynb"])
    }
    if any(ASSETS in cell.source for nb in stages.values() for cell in nb.released.cells):
        other_lessons = set(course.assignments()) - {assignment}
        files |= {
            path.relative_to(course.root): path
            for path in files_below(assets)
            if path.relative_to(assets).parts[0] not in other_lessons
        }
    staged.mkdir(parents=True)
    for name, path in files.items():
        (staged / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, staged / name)
    for notebook, nb in stages.items():
        nbformat.write(nb.released, staged / f"{notebook}.ipynb")


def _with_solutions(stages: _Stages) -> dict[str, Any]:
    pairs = zip(stages.solved.cells, stages.released.cells, strict=True)
    return {**stages.released, "cells": [solved if is_solution(solved) else released for solved, released in pairs]}


def _save(course: Course, assignment: str, converter: Any, stages: dict[str, _Stages], release: store.Release) -> None:
    try:
        converter.init_assignment(assignment, ".")
        for nb in stages.values():
            SaveCells(parent=converter).preprocess(nb.tested, nb.resources)
    except Exception as error:
        raise CourseError(
            f"{assignment} was not released: {error}. Undo that change, or use a new assignment name."
        ) from None
    with course.gradebook() as gradebook:
        if previous := store.load_release(gradebook, assignment):
            remember_earlier_sources(release.masters, previous.masters)
        store.save_release(gradebook, assignment, release)


def write_upload(course: Course, assignment: str) -> Path:
    folder, path = course.folder("release", assignment), course.root / "uploads" / f"{assignment}.zip"
    path.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in files_below(folder):
            archive.write(file, Path(assignment, file.relative_to(folder)))
    return path
