"""How each item is marked: its points, its model answer and its rubric, as the source notebook gives them."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import nbformat

from .items import Item

MARK_SCHEME = re.compile(r"(?ms)^[^\n]*BEGIN MARK SCHEME[^\n]*\n(.*?)^[^\n]*END MARK SCHEME[^\n]*$")
# "- (1) Says that...", with any kind of bullet, and also as "(0,5 points)" or "[2 pts]".
CRITERION = re.compile(r"(?:[-*+]|\d+[.)])?\s*[(\[]\s*\+?(\d*[.,]?\d+)\s*[a-z]*\.?\s*[)\]]:?\s*(\S.*)", re.IGNORECASE)
SOLUTION_MARKER = re.compile(r"(?m)^.*\b(?:BEGIN|END) SOLUTION\b.*\n?")


@dataclass(frozen=True)
class Criterion:
    """One item of a rubric, and the share of it that an answer has earned: 0, 0.5 or 1."""

    text: str
    points: float
    share: float = 0.0


@dataclass
class Scheme:
    points: float
    # Its points are scaled to add up to the cell's.
    rubric: list[Criterion] = field(default_factory=list)
    # What the rubric's points add up to as they are written.
    rubric_points: float = 0.0
    # The lines of the mark scheme that are no criterion.
    guidance: str = ""
    model_answer: str = ""
    is_code: bool = False


# By notebook and cell.
Schemes = dict[str, dict[str, Scheme]]


def score_of(rubric: list[Criterion]) -> float:
    return round(sum(criterion.points * criterion.share for criterion in rubric), 2)


def read_schemes(source: Path, items: list[Item]) -> Schemes:
    schemes: Schemes = {}
    for notebook in dict.fromkeys(item.notebook for item in items):
        # The release has validated it already, which is the slow part of reading.
        read = nbformat.reader.reads((source / f"{notebook}.ipynb").read_text("utf-8-sig"))
        cells = nbformat.convert(read, 4).cells
        by_key = {cell["metadata"].get("nbgrader", {}).get("grade_id"): cell for cell in cells}
        schemes[notebook] = {}
        for item in items:
            if item.notebook == notebook:
                cell = by_key.get(item.answer, {"source": "", "cell_type": "markdown"})
                schemes[notebook][item.key] = parse_scheme(item, cell["source"], cell["cell_type"] == "code")
    return schemes


def parse_scheme(item: Item, source: str, is_code: bool) -> Scheme:
    """`source` is that of the cell which holds the solution."""
    model_answer = "" if item.is_task else SOLUTION_MARKER.sub("", MARK_SCHEME.sub("", source)).strip()
    scheme = Scheme(item.points, model_answer=model_answer, is_code=is_code)
    # Where an answer is both tested and marked by a person, the rubric is the person's.
    if item.automatic:
        return scheme
    text = "\n".join(MARK_SCHEME.findall(source))
    if is_code:
        text = re.sub(r"(?m)^ *# ?", "", text)
    criteria, guidance = [], []
    for line in _joined_lines(text):
        if found := CRITERION.fullmatch(line):
            criteria.append(Criterion(found[2], float(found[1].replace(",", "."))))
        else:
            guidance.append(line)
    scheme.guidance = "\n\n".join(guidance)
    scheme.rubric_points = sum(criterion.points for criterion in criteria)
    if scheme.rubric_points:
        scale = item.points / scheme.rubric_points
        scheme.rubric = [Criterion(criterion.text, criterion.points * scale) for criterion in criteria]
    return scheme


def _joined_lines(text: str) -> list[str]:
    """An indented line carries on the one above it, unless it is a criterion itself."""
    lines: list[str] = []
    for line in text.splitlines():
        stripped = line.strip()
        if lines and stripped and line[0].isspace() and not CRITERION.fullmatch(stripped):
            lines[-1] += f" {stripped}"
        elif stripped:
            lines.append(stripped)
    return lines
