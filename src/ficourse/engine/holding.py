"""Find the scores that a person must look at before they count. A confident wrong 0 is the worst result."""

import importlib.util
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from . import names
from .copies import Chosen
from .judge.notebook import Judged
from .model import PICTURE_LEFT_OUT, Master, MasterCell, Step, squeezed

# A comment or a piece of text in quotes.
ASIDE = re.compile(r"""#.*|"{3}(?s:.*?)"{3}|'{3}(?s:.*?)'{3}|"[^"\n]*"|'[^'\n]*'""")
SHORTEST_SENTENCE = 20


@dataclass
class Hold:
    reason: str
    # The file to open, and anything else that the person's mark will rest on.
    file: PurePosixPath | None = None
    text: str = ""


class Holding:
    def __init__(
        self, master: Master, chosen: Chosen, judged: Judged, stray_files: list[PurePosixPath], working_files: list[str]
    ) -> None:
        """`stray_files` are neither released files nor copies of the notebook. It ran beside `working_files`."""
        self.master = master
        self.chosen = chosen
        self.steps = chosen.rebuilt.steps
        self.judged = judged
        self.stray_files = stray_files
        self.own_modules = {PurePosixPath(name).parts[0].removesuffix(".py") for name in working_files}

    def holds(self) -> dict[str, Hold]:
        found = {}
        for cell in self.master.cells:
            if cell.role == "test" and self.judged.outcomes[cell.key].verdict.has_failed:
                hold = next(self._for_failed_test(cell), None)
            elif cell.role != "test" and cell.nbgrader.get("grade"):
                hold = next(self._for_marked_answer(cell), None)
            elif cell.nbgrader.get("task") and self.stray_files:
                hold = Hold(f"Work for this task may be in {self.stray_files[0]}.", self.stray_files[0])
            else:
                continue
            if hold:
                found[cell.key] = hold
        return found

    def _for_failed_test(self, test: MasterCell) -> Iterator[Hold]:
        outcome = self.judged.outcomes[test.key]
        saved = [match.cell for match in self.chosen.rebuilt.matches if test.key in match.tests]
        if any(cell.says_right for cell in saved):
            yield Hold('The saved notebook shows "Right" here, but the grader disagrees.')
        if outcome.failed_visibly and (
            self.judged.passed_visibly(test) or any(cell.ran_without_error for cell in saved)
        ):
            yield Hold("The visible test passes in the student's notebook, but the grader disagrees.")
        if outcome.verdict.mistake.endswith(".out_of_time"):
            yield Hold("The notebook's time was used up before this test had run.")
        for answer in self.master.answers_for(test):
            if is_unanswered(answer, self.steps):
                yield from self._elsewhere(answer)
                yield from self._code_in_asides(answer)
            yield from self._in_other_copies(answer)
            yield from self._missing_packages(answer)
            if test.key in self.chosen.rebuilt.put_back and len(steps_that_define(answer, self.steps)) > 1:
                yield Hold(f"`{answer.key}` has several versions, and the test that stood among them was deleted.")

    def _for_marked_answer(self, answer: MasterCell) -> Iterator[Hold]:
        text = self.chosen.rebuilt.answers.get(answer.key, "")
        if PICTURE_LEFT_OUT in text:
            yield Hold(f"The answer holds a picture, which is in {self.chosen.path}.", self.chosen.path)
        if text:
            yield from self._in_other_copies(answer)
            yield from (
                Hold(f"The answer may go on in {path}.", path) for path in self.stray_files if _points_to(text, path)
            )
            return
        yield from self._elsewhere(answer)
        sentences = [aside for step in self.steps for aside in self._asides(step) if _is_sentence(aside)]
        own_code = [step.source for step in self.steps if step.master is None and answer.role == "answer"]
        if candidates := sentences + own_code:
            longest = max(candidates, key=len)
            yield Hold(f"The answer is blank, but may be in another cell: {_quoted(longest)}", text=longest)

    def _elsewhere(self, answer: MasterCell) -> Iterator[Hold]:
        copies = self.chosen.rivals | self.chosen.checkpoints
        answered = {path: answers[answer.key] for path, answers in copies.items() if answer.key in answers}
        if files := [*answered, *self.stray_files]:
            text = "\n".join(answered.values())
            yield Hold(f"`{answer.key}` is blank, but may be answered in {files[0]}.", files[0], text)
        if any(PICTURE_LEFT_OUT in step.source for step in self.steps if step.is_edited):
            yield Hold(f"`{answer.key}` is blank, but may be in a picture in {self.chosen.path}.", self.chosen.path)

    def _in_other_copies(self, answer: MasterCell) -> Iterator[Hold]:
        graded = squeezed(self.chosen.rebuilt.answers.get(answer.key, ""))
        for path, answers in self.chosen.rivals.items():
            if squeezed(answers.get(answer.key, graded)) != graded:
                yield Hold(f"{path} has another version of `{answer.key}`.", path, answers[answer.key])

    def _code_in_asides(self, answer: MasterCell) -> Iterator[Hold]:
        """Comments and text that stand in or beside the blank cell, or that name what it should define."""
        positions = [position for position, step in enumerate(self.steps) if step.master is answer]
        for position, step in enumerate(self.steps):
            is_beside = step.cell_type != "code" and any(abs(position - other) <= 2 for other in positions)
            for aside in self._asides(step):
                is_naming = any(re.search(rf"\bdef {name}\b|\b{name} *=", aside) for name in answer.defines)
                if (
                    is_naming
                    or (is_beside and step.master is None)
                    or (step.master is answer and _only_comments_added(step))
                ):
                    yield Hold(f"`{answer.key}` is blank, but may be answered here: {_quoted(aside)}", text=aside)

    def _missing_packages(self, answer: MasterCell) -> Iterator[Hold]:
        used = {name for step in steps_that_define(answer, self.steps) for name in names.words(step.source)}
        importing = [step for step in self.steps if step.is_students and "import" in names.words(step.source)]
        statements = [statement for step in importing for statement in step.statements]
        for name, target in names.imported(statements):
            package = target.partition(".")[0]
            if name in used and package not in self.own_modules and not _is_installed(package):
                cause = "which was not handed in beside the notebook, and is not installed where the grader runs"
                yield Hold(f"`{answer.key}` uses `{package}`, {cause}.")

    def _asides(self, step: Step) -> list[str]:
        """What the student wrote in this cell that does not run."""
        if not step.is_edited or step.role == "written":
            return []
        if step.cell_type != "code":
            return [step.source]
        released = " ".join(step.master.versions) if step.master else ""
        return [aside for aside in ASIDE.findall(step.source) if squeezed(aside) not in released]


def steps_that_define(answer: MasterCell, steps: list[Step]) -> list[Step]:
    edited = [step for step in steps if step.is_edited and step.cell_type == "code"]
    return [step for step in edited if step.master is answer or _touches(step, answer)]


def _touches(step: Step, answer: MasterCell) -> bool:
    # Where several exercises work on one table, each of their cells is still its own exercise's answer.
    if step.master and set(step.master.defines) & set(answer.defines):
        return False
    touched = names.bound(step.statements) | names.changed_in_place(step.statements)
    return bool(touched & set(answer.defines))


def is_unanswered(answer: MasterCell, steps: list[Step]) -> bool:
    """Whether no code of the student's, in any cell, could be this answer."""
    return all(_only_comments_added(step) for step in steps_that_define(answer, steps))


def _only_comments_added(step: Step) -> bool:
    """Also where lines of the scaffold were deleted or commented out."""
    if step.master is None or not names.compiles(step.source):
        return False
    return set(names.statement_texts(step.source)) <= set(names.statement_texts(step.master.source))


def _points_to(text: str, path: PurePosixPath) -> bool:
    """As in "see reply.pdf", or "it is in the PDF"."""
    return path.suffix.removeprefix(".").lower() in names.words(text.lower())


def _is_sentence(aside: str) -> bool:
    return len(aside) >= SHORTEST_SENTENCE or len(aside.split()) >= 4


def _is_installed(package: str) -> bool:
    try:
        return importlib.util.find_spec(package) is not None
    except (ImportError, ValueError):
        return False


def _quoted(text: str) -> str:
    text = squeezed(text)
    return f"“{text[:300]}…”" if text[300:] else f"“{text}”"
