"""The four functions that a student calls: check, hint, solved and progress."""

import contextlib
import json
import sys
import textwrap
from collections import Counter
from pathlib import Path

from .drawing import is_grading
from .exercise import Exercise, judge
from .history import blank_lines, names_used
from .probing import Namespace
from .saved_notebook import submission_warnings
from .verdicts import COMMON_MISTAKES, CheckFailed, Mistake, NotStarted


class Lesson:
    def __init__(self, folder: Path, exercises: list[Exercise]) -> None:
        self.name = folder.name
        self.exercises = {exercise.name: exercise for exercise in exercises}
        self.known_outputs = json.loads((folder / "outputs.json").read_text(encoding="utf-8"))
        self._passed: set[str] = set()
        self._hints_shown: Counter[str] = Counter()

    def check(self, name: str) -> None:
        """Say that the answer is right, or raise an error that says what is wrong with it."""
        self._passed.discard(name)
        self.examine(name, sys._getframe(1).f_globals)
        self._passed.add(name)
        exercise = self.exercises[name]
        verdict = "Recorded, and marked after you submit" if exercise.marked_later else "Right"
        print(f"{verdict}: {exercise.title}")

    def credit(self, name: str) -> None:
        """The check without its message, to close a test cell."""
        self.examine(name, sys._getframe(1).f_globals)

    def hint(self, name: str) -> None:
        """Show the next hint. After the last one they start again."""
        hints = self._exercise(name).hints
        index = self._hints_shown[name] % len(hints)
        self._hints_shown[name] += 1
        print(textwrap.fill(f"Hint {index + 1} of {len(hints)}: {hints[index]}", 90))

    def solved(self, *names: str) -> bool:
        """Whether the checks of these exercises have passed. If not, say which are open."""
        waiting = [self._exercise(name).title for name in names if name not in self._passed]
        if waiting and not is_grading():
            print(
                "Not started: this cell waits for the checks below. Run it again once they pass.", *waiting, sep="\n  "
            )
        return not waiting

    def progress(self) -> None:
        """Run every check again, and warn of anything that would cost points on submission."""
        if is_grading():
            return
        namespace = sys._getframe(1).f_globals
        for name, exercise in self.exercises.items():
            try:
                with contextlib.redirect_stdout(None):
                    self.examine(name, namespace)
                status = "Recorded" if exercise.marked_later else "Right"
            except CheckFailed as failure:
                status = failure.verdict
            print(f"{status:<12} {exercise.title}")
        answers = [exercise.variable or name for name, exercise in self.exercises.items()]
        for warning in submission_warnings(self.name, answers, namespace):
            print("\n" + textwrap.fill(f"Before you submit: {warning}", 90))

    def examine(self, name: str, namespace: Namespace) -> None:
        exercise = self._exercise(name)
        if exercise.builds_on:
            self.examine(exercise.builds_on, namespace)
        try:
            # Validate takes anything on stderr for a failure, a harmless warning too.
            with contextlib.redirect_stderr(sys.stdout):
                judge(exercise.probe(namespace), self.known_outputs.get(name, {}))
        except Mistake as mistake:
            key, details = mistake.key, mistake.details
            # A blank that is left can surface as any odd result, so it comes first.
            if lines := blank_lines(exercise.variable or name, namespace):
                started = len(lines) < self.known_outputs["blanks"].get(name, 0)
                key = "unfinished" if started else "not_started"
                details = f"See line {', '.join(map(str, lines))} of your cell." if started else ""
            elif borrowed := sorted(names_used(name, namespace) & self.exercises.keys() - self._passed - {name}):
                details += f"\nIt uses `{borrowed[0]}`, whose check has not passed. It can be solved without."
            failure = NotStarted if key == "not_started" else CheckFailed
            raise failure(f"{name}.{key}", (COMMON_MISTAKES | exercise.mistakes)[key], details.strip()) from None

    def _exercise(self, name: str) -> Exercise:
        if name not in self.exercises:
            raise CheckFailed("no_such_exercise", f"Give one of these names, in quotes: {', '.join(self.exercises)}.")
        return self.exercises[name]
