"""What the autograder knows about its assignment."""

from dataclasses import dataclass

from ..engine.model import Limits, Master

# Their names in the zip.
RECORD, RELEASED = "assignment.json", "released"


@dataclass
class Assignment:
    masters: list[Master]
    limits: Limits
    # By notebook: the tests whose results would let a student try each option in turn.
    withheld: dict[str, list[str]]
