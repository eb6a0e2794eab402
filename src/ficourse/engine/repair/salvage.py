"""Mend a student's code where what they meant is clear: a stray line, an answer or a helper in another cell."""

import ast
import re
from dataclasses import replace

from .. import names
from ..model import MasterCell, Notes, Step

MAX_BROKEN_BLOCKS = 10


def without_broken_blocks(step: Step, notes: Notes) -> Step:
    """A syntax error costs the top-level block that it is in. If that is the answer, it is left to show."""
    lines = step.source.split("\n")
    for _ in range(MAX_BROKEN_BLOCKS if step.cell_type == "code" and step.is_students else 0):
        try:
            defined = names.bound(names.parse(source := "\n".join(lines)).body)
        except SyntaxError as error:
            starts = [number for number, line in enumerate(lines) if re.match(r"[^\s#)\]}]", line)]
            first = max((number for number in starts if number < (error.lineno or 1)), default=0)
            last = min((number for number in starts if number > first), default=len(lines))
            lines[first:last] = [f"# {line}" for line in lines[first:last]]
        except (*names.UNPARSABLE, RuntimeError):
            break
        else:
            if source == step.source or not defined or (step.master and not defined >= set(step.master.defines)):
                break
            notes.repair("Commented out lines that are not valid Python.")
            return replace(step, source=source)
    return step


def with_released_paths(source: str, released: str) -> str:
    """Turn "C:/Users/me/data.csv" back into "data.csv", where the released cell reads that file."""
    path = re.compile(r"""(["'])[^"'\n]{0,300}[/\\]([\w.-]+\.\w+)\1""")
    quoted = re.findall(r"""["']([\w.-]+)["']""", released)
    return path.sub(lambda match: f'"{match[2]}"' if match[2] in quoted else match[0], source)


def with_stray_answers(steps: list[Step], answer_of: dict[str, MasterCell], notes: Notes) -> list[Step]:
    """An unfinished answer cell takes the last finished version from any other cell of the student's."""
    mended = list(steps)
    for index, step in enumerate(steps):
        if step.master is None or not (wanted := {name for name in step.master.defines if name in answer_of}):
            continue
        others = [other for other in steps if other is not step and other.is_edited]
        versions = [_slice(other.statements, wanted) for other in others if names.bound(other.statements) & wanted]
        finished = [version for version in versions if not _is_unfinished(version)]
        own = _slice(step.statements, wanted)
        if finished and (_is_unfinished(own) or not step.is_edited or (step.statements and not own)):
            # Values may be spread over several cells, so every version is kept, in order.
            pieces = [step.source] * step.is_edited + [names.text(version) for version in finished]
            mended[index] = replace(step, source="\n".join(pieces))
            notes.repair(f"Took `{step.master.key}` from another cell.")
        elif any(
            isinstance(version[-1], ast.FunctionDef) and names.text(version[-1:]) != names.text(own[-1:])
            for version in finished
        ):
            notes.doubt(f"`{step.master.key}` has two versions. The last one above its test counts.")
    return mended


def _slice(statements: list[ast.stmt], wanted: set[str]) -> list[ast.stmt]:
    """The statements of one cell that these names depend on."""
    kept, needed = [], set(wanted)
    for statement in reversed(statements):
        if (names.bound([statement]) | names.changed_in_place(statement) & wanted) & needed:
            kept.append(statement)
            needed |= names.read(names.text([statement]))
    return kept[::-1]


def _is_unfinished(statements: list[ast.stmt]) -> bool:
    return bool(re.search(r"(?m)(=|return) ?\.\.\.($|[,)])|raise NotImplementedError", names.text(statements)))


def with_late_helpers(steps: list[Step], notes: Notes) -> list[Step]:
    """Copy up what an answer needs from further down: it worked because cells were run out of order."""
    rebuilt: list[Step] = []
    defined = set(names.BUILTINS)
    for index, step in enumerate(steps):
        defined |= names.bound(step.statements)
        if step.role == "answer" and (missing := names.read(step.source) - defined):
            later = [statement for other in steps[index + 1 :] if other.is_students for statement in other.statements]
            helpers: list[ast.stmt] = []
            while needed := [statement for statement in later if names.bound([statement]) & missing]:
                helpers += needed
                defined |= names.bound(needed)
                missing = names.read(names.text(needed)) - defined
            if helpers:
                rebuilt.append(Step("code", names.text(sorted(helpers, key=later.index))))
                notes.repair(f"Defined {', '.join(sorted(names.bound(helpers)))} before the answer that needs it.")
        rebuilt.append(step)
    return rebuilt
