"""What a check can say when an answer is not right."""

import textwrap

COMMON_MISTAKES = {
    "not_started": "Fill in every ... in the answer cell, run that cell, then run this check again.",
    "unfinished": "There is still a ... to fill in.",
    "not_defined": "Your answer is not defined. Run its cell, and mend any error that it shows.",
    "no_return": "Your function returns None. Printing a result shows it to you, but only `return` hands it on.",
    "raised": "Your code stopped with an error.",
    "wrong_shape": "Your result does not have the form that the docstring describes.",
    "unknown": "Your result differs from the expected one, in a way that this check cannot name.",
}


class Mistake(Exception):
    """Raised while probing an answer: the mistake's key, and details for the student."""

    def __init__(self, key: str, details: str = "") -> None:
        self.key = key
        self.details = details


class CheckFailed(AssertionError):
    """A failed check. Graders read `mistake` and `sentence`, which never depend on the answer's values."""

    verdict = "Not yet"

    def __init__(self, mistake: str, sentence: str, details: str = "") -> None:
        self.mistake = mistake
        self.sentence = sentence
        # nbgrader's Validate cuts lines after 83 characters.
        headline = textwrap.fill(f"{self.verdict}. {sentence}", 82)
        super().__init__(f"{headline}\n\n{details}".strip())

    def _render_traceback_(self) -> list[str]:
        """IPython shows these lines in place of a traceback through our code."""
        return str(self).splitlines()


class NotStarted(CheckFailed):
    verdict = "Not started"
