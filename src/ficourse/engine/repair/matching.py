"""Decide which of the master's cells each submitted cell is: by its text, its metadata, its names or its place."""

import re
from collections import Counter, defaultdict
from dataclasses import replace

from .. import names
from ..model import ANSWERS, Master, MasterCell, Notes, squeezed
from ..reading import SubmittedCell

START = ""
HIDDEN_TESTS = re.compile(r"(?ms)^[^\n]{0,80}BEGIN HIDDEN TESTS.*?(END HIDDEN TESTS[^\n]*|\Z)")
LONGEST_JOIN = 20_000


def as_code(cell: SubmittedCell) -> str:
    """The cell as code, also after it was turned to Markdown and fenced."""
    return cell.source if cell.cell_type == "code" else re.sub(r"(?m)^```\w*[ \t]*$", "", cell.source)


def binds(source: str) -> set[str]:
    # A cell with a syntax error still shows which answer it is.
    return names.bound(names.statements(source)) or set(re.findall(r"(?m)^def (\w+)", source))


class Matching:
    def __init__(self, master: Master, cells: list[SubmittedCell], notes: Notes) -> None:
        self.master, self.notes = master, notes
        self.by_key = {cell.key: cell for cell in master.cells}
        self.by_id = {cell.released["id"]: cell for cell in master.cells if "id" in cell.released}
        given = [cell for cell in master.cells if cell.role not in ANSWERS and cell.source.strip()]
        self.by_text = {text: cell for cell in given for text in cell.versions}
        uses = Counter(name for cell in master.cells for name in cell.defines)
        self.by_name = {name: cell for cell in master.cells for name in cell.defines if uses[name] == 1}
        self.blanks = {"", *(text for cell in master.cells if cell.role in ANSWERS for text in cell.versions)}
        # By the key of a master cell: the submitted cells that are it, and the student's own that follow it.
        self.claims: dict[str, list[SubmittedCell]] = defaultdict(list)
        self.own: dict[str, list[SubmittedCell]] = defaultdict(list)

        self.marked = {owner.key for cell in cells if (owner := self._marked_as(cell))}
        self._sort(self._rejoined(cells))
        same_texts = {squeezed(cell.source) for cell in cells} & set(self.by_text)
        has_an_answer = any(self.claims.get(cell.key) for cell in master.cells if cell.role in ANSWERS)
        self.is_this_notebook = has_an_answer or 2 * len(same_texts) > len(given)
        self._adopt_by_place()

    def filled(self, slot: MasterCell) -> list[SubmittedCell]:
        return [cell for cell in self.claims.get(slot.key, []) if squeezed(as_code(cell)) not in self.blanks]

    def _rejoined(self, cells: list[SubmittedCell]) -> list[SubmittedCell]:
        joined: list[SubmittedCell] = []
        for cell in cells:
            if joined and _is_second_half(joined[-1], cell):
                first = joined.pop()
                cell = replace(first, source=f"{first.source}\n{cell.source}", grade_id=first.grade_id or cell.grade_id)
                self.notes.repair("Joined a cell that was split in two.")
            joined.append(cell)
        return joined

    def _sort(self, cells: list[SubmittedCell]) -> None:
        anchor, unmarked = START, 0
        for cell in cells:
            if HIDDEN_TESTS.search(cell.source):
                cell = replace(cell, source=HIDDEN_TESTS.sub("", cell.source))
                self.notes.doubt("The notebook holds hidden tests, so it was made from the instructor's copy.")
            if owner := self._owner(cell):
                anchor = owner.key
                self.claims[anchor].append(cell)
                unmarked += cell.grade_id != owner.nbgrader.get("grade_id", "")
                self._keep_additions(owner, cell)
            elif squeezed(cell.source) not in self.blanks:
                self.own[anchor].append(cell)
        if unmarked:
            self.notes.repair(f"Recognised {unmarked} cell(s) whose nbgrader metadata was lost or changed.")
        if list(self.claims) != [key for key in self.by_key if key in self.claims]:
            self.notes.repair("Put the cells back in order.")

    def _marked_as(self, cell: SubmittedCell) -> MasterCell | None:
        return self.by_key.get(cell.grade_id) or self.by_id.get(cell.id)

    def _owner(self, cell: SubmittedCell) -> MasterCell | None:
        marked = self._marked_as(cell)
        if marked and squeezed(cell.source) in marked.versions:
            return marked
        if not (marked and marked.role in ANSWERS):
            marked = self.by_text.get(squeezed(cell.source), marked)
        if marked and marked.role not in ANSWERS:
            return marked
        bound = binds(as_code(cell))
        named = [self.by_name[name] for name in sorted(bound & set(self.by_name))]
        if marked:
            # A copy of one answer cell may have been rewritten into another answer.
            return named[0] if named and not bound & set(marked.defines) else marked
        return next((slot for slot in named if slot.key not in self.marked), None)

    def _keep_additions(self, owner: MasterCell, cell: SubmittedCell) -> None:
        """What a student typed into the lesson's text or into a locked cell becomes a cell of their own."""
        if owner.role in ANSWERS or owner.is_editable or squeezed(cell.source) in owner.versions:
            return
        if owner.role == "prose":
            added, anchor = "\n".join(line for line in cell.source.split("\n") if line not in owner.source), owner.key
        else:
            self.notes.repair(f"Restored the locked cell `{owner.key}`.")
            given = {names.text([statement]) for statement in names.statements(owner.source)}
            typed = [statement for statement in names.statements(as_code(cell)) if names.bound([statement])]
            added, cell = names.text(s for s in typed if names.text([s]) not in given), replace(cell, cell_type="code")
            keys = [START, *self.by_key]
            anchor = keys[keys.index(owner.key) - (owner.role == "test")]
        if added.strip():
            self.own[anchor].append(SubmittedCell(cell.cell_type, added))

    def _adopt_by_place(self) -> None:
        anchor = START
        for slot in self.master.cells:
            before, anchor = anchor, slot.key if slot.key in self.claims else anchor
            if slot.role == "answer" and slot.key not in self.claims:
                self._adopt(slot, [cell for cell in self.own[anchor] if cell.cell_type == "code"][:1])
            elif slot.role == "answer" and slot.nbgrader.get("grade") and not self.filled(slot):
                self._adopt(slot, self.own[anchor][:1])
            elif slot.role == "written" and not self.filled(slot):
                nearby = [cell for key in dict.fromkeys((before, anchor)) for cell in self.own[key]]
                self._adopt(slot, [cell for cell in nearby if cell.cell_type == "markdown" or _is_prose(cell.source)])
        # Rather than give 0 for "no response", show the marker any text that is left.
        empty = [slot for slot in self.master.cells if slot.role == "written" and not self.filled(slot)]
        if len(empty) == 1:
            self._adopt(empty[0], [cell for cell in self._all_own() if cell.cell_type == "markdown"])

    def _all_own(self) -> list[SubmittedCell]:
        return [cell for cells in self.own.values() for cell in cells]

    def _adopt(self, slot: MasterCell, strays: list[SubmittedCell]) -> None:
        if strays:
            self.claims[slot.key], taken = strays, set(map(id, strays))
            for cells in self.own.values():
                cells[:] = [cell for cell in cells if id(cell) not in taken]
            self.notes.repair(f"Took `{slot.key}` from a cell that was not marked as that answer.")


def _is_prose(source: str) -> bool:
    """Whether a code cell may be a written reply: one that defines nothing, or only stores a sentence."""
    return not binds(source) or (len(binds(source)) == 1 and bool(re.match(r"""\w+ *= *["']+\s*\w+ \w+""", source)))


def _is_second_half(first: SubmittedCell, second: SubmittedCell) -> bool:
    """Whether code was split in mid-statement between these two."""
    whole = f"{first.source}\n{second.source}"
    are_different_cells = first.grade_id and second.grade_id and first.grade_id != second.grade_id
    are_code = first.cell_type == second.cell_type == "code" and first.source.strip() and second.source.strip()
    if not are_code or are_different_cells or len(whole) > LONGEST_JOIN:
        return False
    is_indented = second.source.lstrip("\n")[0] in " \t"
    if is_indented and first.grade_id and first.grade_id == second.grade_id:
        return True
    return (
        (is_indented or not names.statements(second.source))
        and names.statements(whole) != []
        and (names.text(names.statements(whole)) != names.text(names.statements(first.source)))
    )
