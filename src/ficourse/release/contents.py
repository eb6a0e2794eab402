"""Which files go out with an assignment's notebooks."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

from ..course import Course, log
from ..engine.model import ASSETS
from ..files import is_litter

# What editors and merges leave, and any copy of a notebook that is not generated.
BACKUPS = ("*~", "#*#", "*.bak", "*.orig", "*.rej", "*.swp", "*.ipynb*")


def accompanying_files(course: Course, assignment: str, notebooks_text: str) -> dict[Path, Path]:
    """For each path in the release, the file that it is a copy of."""
    source, assets = course.folder("source", assignment), course.root / ASSETS
    notebooks = course.source_notebooks(assignment)
    files = {path.relative_to(source): path for path in _walk(course, source) if path not in notebooks}
    if assets.is_dir():
        files = {name: path for name, path in files.items() if name.parts[0] != ASSETS}
        code = notebooks_text + python_text(list(files.values()))
        if ASSETS in code:
            files |= {path.relative_to(course.root): path for path in _helpers(course, assignment, code)}
    backups = [name for name in files if any(fnmatch(name.name.lower(), pattern) for pattern in BACKUPS)]
    if backups:
        log.info(f"Left out of {assignment}, as backups or other notebooks: {', '.join(map(str, backups[:10]))}.")
    return {name: path for name, path in files.items() if name not in backups}


def _helpers(course: Course, assignment: str, code: str) -> list[Path]:
    """All of course_assets/ but the other assignments' packages, unless the code imports those too."""
    assets = course.root / ASSETS
    others = set(course.assignments()) - {assignment}
    everything = list(_walk(course, assets))
    while True:
        chosen = [path for path in everything if path.relative_to(assets).parts[0] not in others]
        imported = others & imported_words(code + python_text(chosen))
        if not imported:
            return chosen
        others -= imported


def imported_words(code: str) -> set[str]:
    """Every word of every import statement. Notebooks hold magics and blanks, so they are not parsed."""
    statements = re.findall(r"(?m)^[ \t]*(?:from \S+ )?import (?:\([^)]*\)|.*)", code)
    return set(re.findall(r"\w+", " ".join(statements)))


def imported_packages(code: str) -> set[str]:
    """The first name of each module that is imported, relative imports aside."""
    statements = re.findall(r"(?m)^[ \t]*(?:from (\w+)\S* import|import (.*))", code)
    return {name for package, listed in statements for name in re.findall(r"(?:^|, *)(\w+)", package or listed)}


def python_text(paths: list[Path]) -> str:
    return "".join("\n" + path.read_text(encoding="utf-8", errors="replace") for path in paths if path.suffix == ".py")


def _walk(course: Course, folder: Path) -> Iterator[Path]:
    """As in nbgrader, a link to a file is followed and a link to a folder is not."""
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not is_litter(name) and not is_ignored(course, name))
        yield from (
            Path(parent, name) for name in sorted(files) if not is_litter(name) and not is_ignored(course, name)
        )


def is_ignored(course: Course, name: str) -> bool:
    return any(fnmatch(name, pattern) for pattern in course.directory.ignore)


def editable_files(course: Course, assignment: str) -> list[str]:
    """The released files that students are meant to change."""
    return course.config.Autograde.get("exclude_overwriting", {}).get(assignment, [])
