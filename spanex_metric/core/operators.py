"""The ways to perturb words."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Operator:
    """`perturb` takes an input's items, whether each is hit, and what would stand in for each."""

    name: str
    action: str  # As in "masking them lowers its confidence".
    needs_mask: bool
    perturb: Callable[[Iterable[int], Sequence[bool], Iterable[int]], tuple[int, ...]]


def _mask(items: Iterable[int], is_hit: Sequence[bool], stand_ins: Iterable[int]) -> tuple[int, ...]:
    return tuple(stand_in if hit else item for item, hit, stand_in in zip(items, is_hit, stand_ins, strict=False))


def _delete(items: Iterable[int], is_hit: Sequence[bool], stand_ins: Iterable[int]) -> tuple[int, ...]:
    return tuple(item for item, hit in zip(items, is_hit, strict=True) if not hit)


# The default is the first that every model of a run can follow.
OPERATORS = {
    operator.name: operator
    for operator in (
        Operator("mask", "masking", needs_mask=True, perturb=_mask),
        Operator("delete", "deleting", needs_mask=False, perturb=_delete),
    )
}


def other_operator(name: str) -> str:
    """The one that a cross-check runs under."""
    return next(other for other in OPERATORS if other != name)
