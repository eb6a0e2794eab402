"""The class report: what to reteach, and who needs a look."""

import math
import statistics
from collections import Counter
from dataclasses import dataclass

from ..engine.model import GRADED, REPAIRED
from ..gradebook.standings import Item, Mark, Standing
from .pages import render


@dataclass
class _Mistake:
    id: str
    title: str
    sentence: str
    count: int


@dataclass
class _Exercise:
    item: Item
    passed: int
    not_started: int
    # The commonest first.
    mistakes: list[_Mistake]


def class_report(assignment: str, items: list[Item], everyone: list[Standing]) -> str:
    scored = [standing for standing in everyone if standing.has_score]
    exercises = [
        _exercise(item, [s.marks[index] for s in scored]) for index, item in enumerate(items) if item.automatic
    ]
    # Where an exercise's two tests name one mistake, it is listed under the first.
    mistakes = {mistake.id: mistake for row in reversed(exercises) for mistake in row.mistakes}
    most = sum(item.points for item in items if item.automatic)
    totals = [standing.raw_automatic_score for standing in scored]
    page = render(
        "report.html",
        assignment=assignment,
        statuses=Counter(standing.status for standing in everyone),
        unmarked=sum(not standing.is_final for standing in scored),
        scored=len(scored),
        median=statistics.median(totals or [0]),
        automatic_points=most,
        distribution=_distribution(totals, most),
        exercises=exercises,
        weakest=sorted((row for row in exercises if row.passed < len(scored)), key=lambda row: row.passed)[:3],
        mistakes=sorted(mistakes.values(), key=lambda mistake: -mistake.count)[:15],
        attention=[standing for standing in everyone if standing.status not in (GRADED, REPAIRED)],
    )
    return "<!DOCTYPE html>\n" + page


def _exercise(item: Item, marks: list[Mark]) -> _Exercise:
    failed = [mark for mark in marks if (mark.score or 0) < item.points]
    begun = [mark for mark in failed if not mark.is_not_started]
    sentences = {mark.mistake: mark.sentence for mark in begun}
    counts = Counter(mark.mistake for mark in begun if mark.mistake)
    mistakes = [_Mistake(key, item.title, sentences[key], count) for key, count in counts.most_common()]
    return _Exercise(item, len(marks) - len(failed), len(failed) - len(begun), mistakes)


def _distribution(totals: list[float], most: float) -> dict[str, int]:
    width = max(1, math.ceil(most / 9))
    bins = {f"{most:g} (all)": sum(total >= most for total in totals)}
    for low in reversed(range(0, math.ceil(most), width)):
        high = min(low + width, most)
        bins[f"{low} to under {high:g}"] = sum(low <= total < high for total in totals)
    return bins
