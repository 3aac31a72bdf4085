"""Run token rows in length-sorted batches under a token budget."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import torch

from spanex_common.messages import log
from spanex_metric.core.classifier import Progress, no_progress
from spanex_metric.models.forward.token_rows import TokenRow

Forward = Callable[[Sequence[TokenRow]], torch.Tensor]

_TRIAL_TOKENS = 2048


class Runner(Protocol):
    def logits(self, rows: Sequence[TokenRow], progress: Progress = no_progress) -> torch.Tensor:
        """A line for each row, in fp32 on the host."""

    def on_trial(self) -> "Runner":
        """The same, set so that a few short rows meet all its shortcuts."""


@dataclass
class Batcher:
    """`shortest_share` is how short a row may be beside a batch's longest: 1 for no padding, 0 for packed rows."""

    forward: Forward
    budget: int
    shortest_share: float
    end_id: int | None = None

    def logits(self, rows: Sequence[TokenRow], progress: Progress = no_progress) -> torch.Tensor:
        order = sorted(range(len(rows)), key=lambda index: (self._kind(rows[index]), -rows[index].length))
        ordered = [rows[index] for index in order]
        total = sum(row.length for row in rows)
        outputs, done = [], 0
        while done < len(ordered):
            batch = self._next_batch(ordered, done)
            tokens = sum(row.length for row in batch)
            try:
                outputs.append(self.forward(batch))
            except (RuntimeError, MemoryError) as error:
                self.budget = halved(error, min(self.budget, tokens), too_large=tokens if len(batch) == 1 else None)
                continue
            done += len(batch)
            progress(tokens / total)
        # The one copy to the host, so that an accelerator is not made to wait after each batch.
        return torch.cat(outputs).float().cpu()[torch.tensor(order).argsort()]

    def on_trial(self) -> "Batcher":
        """One that pads at all pads more on trial than it ever will again."""
        return replace(self, budget=_TRIAL_TOKENS, shortest_share=1 if self.shortest_share == 1 else 0)

    def _kind(self, row: TokenRow) -> int:
        """BART and T5 need equally many end tokens in every row of a batch."""
        return 0 if self.end_id is None else row.ids.count(self.end_id)

    def _next_batch(self, ordered: Sequence[TokenRow], start: int) -> Sequence[TokenRow]:
        longest, kind = ordered[start].length, self._kind(ordered[start])
        stop, tokens = start + 1, longest
        while stop < len(ordered):
            row = ordered[stop]
            tokens += longest if self.shortest_share else row.length
            if tokens > self.budget or row.length < self.shortest_share * longest or self._kind(row) != kind:
                break
            stop += 1
        return ordered[start:stop]


def halved(error: Exception, budget: int, too_large: int | None) -> int:
    """The budget to go on with. `too_large` is an input's tokens, if the batch cannot be made any smaller."""
    if not is_out_of_memory(error):
        raise error
    if too_large:
        raise MemoryError(f"One input of {too_large} tokens does not fit in memory. Use a larger device.") from None
    budget = max(1, budget // 2)
    log.warning("Out of memory; going on with batches of %d tokens.", budget)
    return budget


def is_out_of_memory(error: BaseException) -> bool:
    phrases = ("out of memory", "can't allocate memory", "not enough memory", "bad_alloc")
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or any(p in str(error).lower() for p in phrases)
