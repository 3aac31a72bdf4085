"""Whether a module ends in a softmax or a sigmoid, and so gives probabilities already."""

from collections.abc import Callable, Sequence
from typing import Literal

import torch
from torch.overrides import TorchFunctionMode

from spanex_metric.models.forward.batches import Forward
from spanex_metric.models.forward.token_rows import TokenRow

Ending = Literal["softmax", "sigmoid"] | None

_NAMES: dict[str, Ending] = {"softmax": "softmax", **dict.fromkeys(("sigmoid", "sigmoid_", "special_expit"), "sigmoid")}


class _Squashings(TorchFunctionMode):
    def __init__(self) -> None:
        super().__init__()
        self.results: list[tuple[Ending, torch.Tensor]] = []

    def __torch_function__(
        self, func: Callable[..., torch.Tensor], types: object, args: tuple = (), kwargs: dict | None = None
    ) -> object:
        result = func(*args, **(kwargs or {}))
        if getattr(func, "__name__", "") in _NAMES:
            self.results.append((_NAMES[func.__name__], result))
        return result


def ending_of(forward: Forward, probes: Sequence[TokenRow]) -> Ending:
    """Small logits lie between 0 and 1 too, so the output must be the very numbers that a squashing gave."""
    endings: set[Ending] = set()
    for row in probes:
        with _Squashings() as squashings:
            output = forward([row]).float().cpu()
        # Larger ones are inside the model, as in attention.
        final = [(kind, result) for kind, result in squashings.results if result.numel() <= max(2, output.numel())]
        sums_to_one = output.shape[1] > 1 and abs(output.sum() - 1) < 1e-5
        if not (((output >= 0) & (output <= 1)).all() and (final or sums_to_one)):
            return None
        values = torch.cat([torch.zeros(0), *(result.float().cpu().flatten() for _, result in final)])
        endings.add(final[-1][0] if torch.isin(output, values).all() else "softmax" if sums_to_one else None)
    if None in endings or len(endings) > 1:
        raise ValueError(
            "It is unclear whether the model gives logits or probabilities: it computes on after a sigmoid or softmax. "
            "Return the logits; or pass a function from text pairs to its probabilities as the model."
        )
    return endings.pop()
