"""The ways to perturb words."""

from typing import NamedTuple

LONG = WINDOWS, TRUNCATE = "windows", "truncate"  # What is done with an input that does not fit.


class Operator(NamedTuple):
    name: str
    action: str  # As in "masking them lowers its confidence".
    needs_mask: bool  # It puts a stand-in in a word's place. Or else the word leaves nothing behind.


class Rules(NamedTuple):
    """Those of a run's settings that a game is played by."""

    operator: Operator
    protocol: str = "text"
    seed: int = 0
    long: str = WINDOWS
    unit: str = "word"


# The default is the first that every model of a run can follow.
OPERATORS = {"mask": Operator("mask", "masking", True), "delete": Operator("delete", "deleting", False)}


def other_operator(name: str) -> str:
    """The one that a cross-check runs under."""
    return next(other for other in OPERATORS if other != name)
