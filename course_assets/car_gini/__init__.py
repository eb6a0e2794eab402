"""Helpers for the lesson on Gini importance, random forests and extra trees."""

from pathlib import Path

from ..lesson import Lesson
from ..probing import as_array
from .cars import column_groups, load_encoded, node_table
from .exercises import EXERCISES
from .trees import sealed

lesson = Lesson(Path(__file__).parent, EXERCISES)
check, hint, solved, progress = lesson.check, lesson.hint, lesson.solved, lesson.progress

__all__ = ["as_array", "check", "column_groups", "hint", "load_encoded", "node_table", "progress", "sealed", "solved"]
