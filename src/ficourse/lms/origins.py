"""Who each imported student is on their platform, kept in imports/ASSIGNMENT/students.json."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..course import Course
from ..files import write_whole


@dataclass
class Origin:
    platform: str
    # The platform's id for the student.
    key: str
    name: str
    # What a feedback file's name must start with, for the platform to take it back.
    feedback_prefix: str = ""
    late: bool = False
    # The local time of the present version, where the platform gives one.
    time: str = ""
    # Sorts versions where the platform does: Canvas's attachment id, Blackboard's time.
    order: int = 0
    current: str = ""
    seen: list[str] = field(default_factory=list)


def imports_folder(course: Course, assignment: str) -> Path:
    return course.root / "imports" / assignment


def load_origins(course: Course, assignment: str) -> dict[str, Origin]:
    path = imports_folder(course, assignment) / "students.json"
    stored = json.loads(path.read_bytes()) if path.exists() else {}
    origins = {student: Origin(**fields) for student, fields in stored.items()}
    # Deleting a student's folder here is how a mistaken import is taken back.
    return {name: origin for name, origin in origins.items() if not origin.current or (path.parent / name).is_dir()}


def save_origins(course: Course, assignment: str, origins: dict[str, Origin]) -> None:
    text = json.dumps({student: asdict(origin) for student, origin in origins.items()}, indent=1)
    write_whole(imports_folder(course, assignment) / "students.json", text)
