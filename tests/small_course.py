"""A course with a small assignment of an instructor's own, which releases in a fraction of a lesson's time."""

import shutil

import nbformat

from ficourse.release import building
from support import REPOSITORY, ScratchCourse

SHORT = "def square(x):\n    ### BEGIN SOLUTION\n    return x * x\n    ### END SOLUTION"
HIDDEN = "assert square(2) == 4\n### BEGIN HIDDEN TESTS\nassert square(-31) == 961\n### END HIDDEN TESTS"
MODEL_ANSWER = "A negative number times itself is positive, because the two signs cancel."
RUBRIC = "- (1) Says that the two signs cancel one another in the product."
WRITTEN = f"{MODEL_ANSWER}\n\n=== BEGIN MARK SCHEME ===\n{RUBRIC}\n=== END MARK SCHEME ==="
KINDS = {
    "given": {"locked": True},
    "answer": {"solution": True},
    "test": {"grade": True, "locked": True, "points": 2},
    "written": {"grade": True, "solution": True, "points": 1},
    "task": {"task": True, "locked": True, "points": 1},
}


def new_cell(kind, name, source, **nbgrader):
    """`kind` is one of nbgrader's, or "code" or "prose" for a cell without its metadata."""
    is_prose = kind in ("written", "task", "prose")
    cell = (nbformat.v4.new_markdown_cell if is_prose else nbformat.v4.new_code_cell)(source, id=name)
    if kind in KINDS:
        plain = {"grade_id": name, "schema_version": 3, "grade": False, "solution": False, "locked": False}
        cell.metadata.nbgrader = plain | KINDS[kind] | nbgrader
    return cell


def usual_cells():
    return [
        new_cell("given", "setup", "import math"),
        new_cell("answer", "square", SHORT),
        new_cell("test", "test_square", HIDDEN),
        new_cell("written", "why", WRITTEN),
    ]


class SmallCourse(ScratchCourse):
    def __init__(self, root):
        super().__init__(root)
        self.root.mkdir(parents=True, exist_ok=True)
        shutil.copy(REPOSITORY / "nbgrader_config.py", self.root)

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def author(self, assignment="lab", cells=None, notebook=None, **metadata):
        made = nbformat.v4.new_notebook(cells=cells or usual_cells(), metadata=metadata)
        return self.write(f"source/{assignment}/{notebook or assignment}.ipynb", nbformat.writes(made))


def with_lab(root):
    """A course with the assignment `lab`."""
    course = SmallCourse(root)
    course.author()
    return course


def skip_the_proof(monkeypatch):
    """For tests of what is written. Running the solution takes seconds, and is tested elsewhere."""
    monkeypatch.setattr(building, "prove", lambda *_: "not run")
