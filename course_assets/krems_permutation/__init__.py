"""Helpers for the lesson on linear weights and permutation importance."""

from pathlib import Path

from ..lesson import Lesson
from ..probing import as_array
from .exercises import EXERCISES
from .forecast import LinearForecast, least_squares, load_record

lesson = Lesson(Path(__file__).parent, EXERCISES)
check, hint, solved, progress = lesson.check, lesson.hint, lesson.solved, lesson.progress

__all__ = ["LinearForecast", "as_array", "check", "hint", "least_squares", "load_record", "progress", "solved"]
