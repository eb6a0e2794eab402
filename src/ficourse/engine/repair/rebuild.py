"""Start from the master notebook, and graft in the student's answers and own cells."""

from dataclasses import dataclass

from ..model import ANSWERS, Master, MasterCell, Notes, Step, squeezed
from ..reading import SubmittedCell
from . import salvage
from .matching import START, Matching, as_code, binds


@dataclass
class Rebuilt:
    steps: list[Step]
    notes: Notes
    is_this_notebook: bool

    @property
    def answers(self) -> dict[str, str]:
        filled = [step for step in self.steps if step.role in ANSWERS and step.is_edited]
        return {step.master.key: step.source for step in filled if step.master}


def rebuild(master: Master, cells: list[SubmittedCell]) -> Rebuilt:
    matching = Matching(master, cells, notes := Notes())
    steps = _own_steps(matching, START)
    for cell in master.cells:
        if len(claims := matching.claims.get(cell.key, [])) > 1 and cell.nbgrader:
            notes.repair(f"Made one cell of the {len(claims)} that claim to be `{cell.key}`.")
        steps += _answer_steps(matching, cell) if cell.role in ANSWERS else _given_steps(cell, claims)
        steps += _own_steps(matching, cell.key)
    if gone := [cell.key for cell in master.cells if cell.nbgrader and not matching.claims.get(cell.key)]:
        more = f" and {len(gone) - 3} more" if gone[3:] else ""
        notes.repair(f"Put back the missing cell(s) {', '.join(gone[:3])}{more}.")
    steps = [salvage.without_broken_blocks(step, notes) for step in steps]
    steps = salvage.with_stray_answers(steps, matching.by_name, notes)
    return Rebuilt(salvage.with_late_helpers(steps, notes), notes, matching.is_this_notebook)


def _answer_steps(matching: Matching, slot: MasterCell) -> list[Step]:
    kind, filled = slot.released["cell_type"], matching.filled(slot)
    if any(cell.cell_type != kind for cell in filled):
        matching.notes.repair(f"Turned `{slot.key}` back into a {kind} cell.")
    if not filled:
        return [Step(kind, slot.source, slot)]
    if slot.role == "written":
        return [Step(kind, "\n\n".join(dict.fromkeys(cell.source for cell in filled)), slot)]
    last, *earlier = dict.fromkeys(as_code(cell) for cell in reversed(filled))
    if any(binds(source) & binds(last) & set(slot.defines) for source in earlier):
        matching.notes.doubt(f"There are different versions of `{slot.key}`. The last one counts.")
    return [*(Step(kind, source) for source in reversed(earlier)), Step(kind, last, slot)]


def _given_steps(cell: MasterCell, claims: list[SubmittedCell]) -> list[Step]:
    """As in nbgrader, code that is not locked is run as the student left it."""
    edits = [as_code(claim) for claim in claims if cell.is_editable and squeezed(claim.source) not in cell.versions]
    *earlier, last = [salvage.with_released_paths(edit, cell.source) for edit in edits] or [cell.source]
    return [*(Step("code", source) for source in earlier), Step(cell.released["cell_type"], last, cell)]


def _own_steps(matching: Matching, anchor: str) -> list[Step]:
    return [Step(cell.cell_type, cell.source) for cell in matching.own[anchor]]
