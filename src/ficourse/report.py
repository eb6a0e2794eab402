"""The class report: what to reteach, and who needs a look."""

import math
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass

from .engine.model import GRADED, REPAIRED
from .pages import render
from .standings import Item, Standing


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
    commonest: _Mistake | None


def class_report(assignment: str, items: list[Item], everyone: list[Standing]) -> str:
    scored = [standing for standing in everyone if standing.has_score]
    exercises = []
    mistakes: dict[str, _Mistake] = {}
    for index, item in enumerate(items):
        if item.automatic:
            failed = [mark for standing in scored if ((mark := standing.marks[index]).score or 0) < item.points]
            begun = [mark for mark in failed if not mark.mistake.endswith(".not_started")]
            sentences: dict[str, list[str]] = defaultdict(list)
            for mark in begun:
                sentences[mark.mistake or "any.marked_down"].append(mark.sentence or "Marked down by hand.")
            named = [_Mistake(key, item.title, told[0], len(told)) for key, told in sentences.items()]
            # Where two tests name one mistake, it is counted under the first.
            named = [mistake for mistake in named if mistake.id.startswith("any.") or mistake.id not in mistakes]
            mistakes |= {m.id + item.key * m.id.startswith("any."): m for m in named}
            commonest = max(named, key=lambda mistake: mistake.count, default=None)
            exercises.append(_Exercise(item, len(scored) - len(failed), len(failed) - len(begun), commonest))
    most = sum(item.points for item in items if item.automatic)
    totals = [sum(mark.score or 0 for mark in standing.marks if mark.item.automatic) for standing in scored]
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


def _distribution(totals: list[float], most: float) -> dict[str, int]:
    width = max(1, math.ceil(most / 9))
    bins = {f"{most:g} (all)": sum(total >= most for total in totals)}
    for low in reversed(range(0, math.ceil(most), width)):
        high = min(low + width, most)
        bins[f"{low} to under {high:g}"] = sum(low <= total < high for total in totals)
    return bins
