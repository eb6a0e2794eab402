"""Start from the master notebook, and graft in the student's answers and own cells."""

import ast
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

from . import names
from .model import Master, MasterCell, Step
from .reading import SubmittedCell

ANSWERS = ("answer", "written")
START = ""
HIDDEN_TESTS = re.compile(r"(?ms)^[^\n]{0,80}BEGIN HIDDEN TESTS.*?(END HIDDEN TESTS[^\n]*|\Z)")


@dataclass
class Rebuilt:
    steps: list[Step] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)
    looks: list[str] = field(default_factory=list)
    is_this_notebook: bool = True

    @property
    def answers(self) -> dict[str, str]:
        return {
            step.master.key: step.source
            for step in self.steps
            if step.master and step.role in ANSWERS and step.is_edited
        }


def rebuild(master: Master, cells: list[SubmittedCell]) -> Rebuilt:
    return _Rebuilder(master).run(cells)


def _squeezed(source: str) -> str:
    return " ".join(source.split())


def _code(cell: SubmittedCell) -> str:
    """The cell as code, also after it was turned to Markdown and fenced."""
    return cell.source if cell.cell_type == "code" else re.sub(r"(?m)^```\w*\s*$", "", cell.source)


def _binds(source: str) -> set[str]:
    # A cell with a syntax error still shows which answer it is.
    return names.bound(names.statements(source)) or set(re.findall(r"(?m)^def (\w+)", source))


class _Rebuilder:
    def __init__(self, master: Master) -> None:
        self.master = master
        self.by_key = {cell.key: cell for cell in master.cells}
        self.by_id = {cell.released["id"]: cell for cell in master.cells if "id" in cell.released}
        self.by_text = {_squeezed(cell.source): cell for cell in master.cells if cell.role not in ANSWERS}
        uses = Counter(name for cell in master.cells for name in cell.defines)
        self.by_name = {name: cell for cell in master.cells for name in cell.defines if uses[name] == 1}
        self.blanks = {_squeezed(cell.source) for cell in master.cells if cell.role in ANSWERS}
        self.claims: dict[str, list[SubmittedCell]] = defaultdict(list)
        # The student's own cells, under the key of the master cell that they follow.
        self.own: dict[str, list[SubmittedCell]] = defaultdict(list)
        self.result = Rebuilt()

    def run(self, cells: list[SubmittedCell]) -> Rebuilt:
        self._sort(cells)
        recognised = len(self.claims)
        self._adopt_strays()
        if 3 * recognised < len(self.master.cells) and not any(
            self.claims.get(cell.key) for cell in self.by_name.values()
        ):
            self.result.is_this_notebook = any(
                self.by_key[key].role in ANSWERS and self.claims[key] for key in self.claims
            )
        steps = self._own_steps(START)
        for cell in self.master.cells:
            steps += self._answer_steps(cell) if cell.role in ANSWERS else self._given_steps(cell)
            steps += self._own_steps(cell.key)
        self.result.steps = self._with_late_helpers(steps)
        self._report_layout()
        return self.result

    def _sort(self, cells: list[SubmittedCell]) -> None:
        anchor, order, unmarked = START, [], 0
        for cell in self._rejoined(cells):
            if HIDDEN_TESTS.search(cell.source):
                cell = replace(cell, source=HIDDEN_TESTS.sub("", cell.source))
                self._look("The notebook holds hidden tests, so it is, or was made from, the instructor's copy.")
            if owner := self._owner(cell):
                anchor = owner.key
                if anchor not in self.claims:
                    order.append(anchor)
                self.claims[anchor].append(cell)
                unmarked += cell.grade_id != owner.nbgrader.get("grade_id", "")
            elif cell.source.strip():
                self.own[anchor].append(cell)
        if unmarked:
            self._repair(f"Recognised {unmarked} cell(s) whose nbgrader metadata was lost or changed.")
        if order != [key for key in self.by_key if key in self.claims]:
            self._repair("Put the cells back in order.")

    def _rejoined(self, cells: list[SubmittedCell]) -> list[SubmittedCell]:
        """Join the halves of code that was split in mid-statement."""
        joined: list[SubmittedCell] = []
        for cell in cells:
            if joined and cell.cell_type == joined[-1].cell_type == "code" and cell.source.strip():
                first = joined[-1]
                whole = f"{first.source}\n{cell.source}"
                continues = cell.source.lstrip("\n")[0] in " \t"
                same_cell = bool(cell.grade_id) and cell.grade_id == first.grade_id
                is_open = (
                    bool(first.source.strip())
                    and not names.statements(first.source)
                    and not names.statements(cell.source)
                )
                is_part = (
                    (continues or is_open)
                    and len(whole) < 20_000
                    and cell.grade_id in ("", first.grade_id) + (cell.grade_id,) * (not first.grade_id)
                )
                if is_part and (names.statements(whole) or (same_cell and continues)):
                    joined[-1] = replace(first, source=whole, grade_id=first.grade_id or cell.grade_id)
                    self._repair("Joined a cell that was split in two.")
                    continue
            joined.append(cell)
        return joined

    def _owner(self, cell: SubmittedCell) -> MasterCell | None:
        marked = self.by_key.get(cell.grade_id) if cell.grade_id else None
        marked = marked or self.by_id.get(cell.id)
        same_text = self.by_text.get(_squeezed(cell.source))
        if same_text and not (marked and _squeezed(marked.source) == _squeezed(cell.source)):
            return same_text if cell.source.strip() else marked
        if marked and marked.role in ANSWERS:
            # A copy of one answer cell may have been rewritten into another answer.
            binds = _binds(_code(cell))
            if not binds & set(marked.defines) and (others := sorted(binds & set(self.by_name))):
                return self.by_name[others[0]]
        return marked

    def _is_filled(self, cell: SubmittedCell) -> bool:
        return bool(cell.source.strip()) and _squeezed(_code(cell)) not in self.blanks

    def _adopt_strays(self) -> None:
        """An answer cell that is blank or gone is looked for among the student's own cells."""
        anchor = START
        for slot in self.master.cells:
            anchor = slot.key if slot.key in self.claims else anchor
            if slot.role not in ANSWERS or any(map(self._is_filled, self.claims.get(slot.key, []))):
                continue
            is_gone, nearby = slot.key not in self.claims, self.own[anchor]
            named = {name for name in slot.defines if name in self.by_name}
            if named:
                strays = [cell for cells in self.own.values() for cell in cells if _binds(_code(cell)) & named]
            elif slot.role == "written":
                strays = [cell for cell in nearby if cell.cell_type == "markdown"]
            else:
                strays = [cell for cell in nearby if cell.cell_type == "code"][:1] if is_gone else []
            if strays:
                self.claims[slot.key] = strays
                self.own = defaultdict(
                    list,
                    {
                        key: [cell for cell in cells if not any(cell is stray for stray in strays)]
                        for key, cells in self.own.items()
                    },
                )
                self._repair(f"Took `{slot.key}` from a cell that was not marked as that answer.")

    def _answer_steps(self, slot: MasterCell) -> list[Step]:
        kind, claims = slot.released["cell_type"], self.claims.get(slot.key, [])
        filled = [cell for cell in claims if self._is_filled(cell)]
        if len(claims) > 1:
            self._repair(f"Merged the {len(claims)} cells that claim to be `{slot.key}`.")
        if any(cell.cell_type != kind for cell in filled):
            self._repair(f"Turned `{slot.key}` back into a {kind} cell.")
        if not filled:
            return [Step(kind, slot.source, slot)]
        if slot.role == "written":
            return [Step(kind, "\n\n".join(dict.fromkeys(cell.source for cell in filled)), slot)]
        *earlier, last = list(dict.fromkeys(_code(cell) for cell in reversed(filled)))[::-1]
        if any(_binds(source) & _binds(last) & set(slot.defines) for source in earlier):
            self._look(f"There are different versions of `{slot.key}`. They were run in order, so the last one counts.")
        return [*(Step(kind, source) for source in earlier), Step(kind, last, slot)]

    def _given_steps(self, cell: MasterCell) -> list[Step]:
        """The master's cell, and whatever the student added to it."""
        kind = cell.released["cell_type"]
        edits = [claim for claim in self.claims.get(cell.key, []) if _squeezed(claim.source) != _squeezed(cell.source)]
        steps = [Step(kind, cell.source, cell)]
        if len(self.claims.get(cell.key, [])) > 1 and cell.nbgrader:
            self._repair(f"Kept one copy of the cell `{cell.key}`.")
        if cell.role == "given" and not cell.nbgrader.get("locked") and edits:
            return [*(Step(kind, _code(edit)) for edit in edits[:-1]), Step(kind, _code(edits[-1]), cell)]
        for edit in edits:
            if cell.role == "prose":
                added = "\n".join(line for line in edit.source.split("\n") if line not in cell.source)
                steps += [Step(edit.cell_type, added)] if added.strip() else []
                continue
            known = {names.text([statement]) for statement in names.statements(cell.source)}
            extra = [s for s in names.statements(_code(edit)) if names.text([s]) not in known and names.bound([s])]
            self._repair(f"Restored the locked cell `{cell.key}`.")
            if extra:
                steps.insert(len(steps) - (cell.role == "test"), Step("code", names.text(extra)))
        return steps

    def _own_steps(self, anchor: str) -> list[Step]:
        steps = []
        for cell in filter(self._is_filled, self.own[anchor]):
            steps.append(Step(cell.cell_type, cell.source))
            redefined = [s.name for s in names.statements(cell.source) if isinstance(s, ast.FunctionDef)]
            for name in sorted(set(redefined) & set(self.by_name)) if cell.cell_type == "code" else []:
                self._look(
                    f"`{name}` is defined again in a cell of the student's. The version in force at its test counts."
                )
        return steps

    def _with_late_helpers(self, steps: list[Step]) -> list[Step]:
        """Copy up what an answer needs from further down: it worked because cells were run out of order."""
        code = [names.statements(step.source) if step.cell_type == "code" else [] for step in steps]
        rebuilt: list[Step] = []
        defined = set(names.BUILTINS)
        for index, step in enumerate(steps):
            defined |= names.bound(code[index])
            if step.cell_type == "code" and step.is_students and step.role in ("answer", "own"):
                missing, helpers = set(names.read(step.source)) - defined, []
                later = (
                    [
                        s
                        for other, body in zip(steps[index + 1 :], code[index + 1 :], strict=True)
                        if other.is_students
                        for s in body
                    ]
                    if missing
                    else []
                )
                while needed := [s for s in later if names.bound([s]) & missing]:
                    helpers += needed
                    defined |= names.bound(needed)
                    missing = set(names.read(names.text(needed))) - defined
                if helpers:
                    rebuilt.append(Step("code", names.text(sorted(helpers, key=later.index))))
                    self._repair(f"Defined {', '.join(sorted(names.bound(helpers)))} before the cell that needs it.")
            rebuilt.append(step)
        return rebuilt

    def _report_layout(self) -> None:
        gone = [cell.key for cell in self.master.cells if cell.nbgrader and not self.claims.get(cell.key)]
        if gone:
            more = f" and {len(gone) - 5} more" if len(gone) > 5 else ""
            self._repair(f"Put back the missing cell(s) {', '.join(gone[:5])}{more}.")

    def _repair(self, note: str) -> None:
        if note not in self.result.repairs:
            self.result.repairs.append(note)

    def _look(self, note: str) -> None:
        if note not in self.result.looks:
            self.result.looks.append(note)
