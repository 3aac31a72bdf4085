"""A causal language model's answers, with each beginning that prompts share run only once.

The prompts and their answers form a tree of tokens. It goes through the model as one long text, depth first and a
slice at a time. Each token has its true position, and sees only its ancestors.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch

from spanex_metric.core.classifier import Progress, no_progress
from spanex_metric.models.forward.batches import halved
from spanex_metric.models.forward.token_rows import TokenRow
from spanex_metric.models.wording import Ids, common_length

_TRIAL_TOKENS = 16

# For each layer, the keys and values of some nodes: a batch of one, by head, node and width.
Held = list[tuple[torch.Tensor, torch.Tensor]]


class Slice(NamedTuple):
    """The new nodes of one pass."""

    tokens: torch.Tensor
    positions: torch.Tensor
    sees: torch.Tensor  # For each of them: which of the held nodes, and then of the new ones, it attends to.
    asked: torch.Tensor  # Which of them need logits.
    held: Held  # Empty in the first slice.
    kept: torch.Tensor  # Which of the held and new nodes later slices need.


# Gives the logits that were asked for, and what is kept.
SlicePass = Callable[[Slice], tuple[torch.Tensor, Held]]


class Tree(NamedTuple):
    """Nodes are numbered depth first, so a node's descendants follow it up to its `end`."""

    tokens: torch.Tensor
    depths: torch.Tensor
    ends: torch.Tensor
    # For each row, answer and token of that answer: the node that the token follows. -1 past an answer's end.
    before_answers: torch.Tensor

    @classmethod
    def of(cls, prompts: Sequence[Ids], answers: Sequence[Ids]) -> Tree:
        texts = []
        for row, prompt in enumerate(prompts):
            texts += [(prompt + answer[:-1], row, number) for number, answer in enumerate(answers)]
        tokens: list[int] = []
        depths: list[int] = []
        ends: dict[int, int] = {}
        path: list[int] = []
        before_answers = np.full((len(prompts), len(answers), max(map(len, answers))), -1)
        previous: Ids = ()
        for text, row, number in sorted(texts):
            shared = common_length(previous, text)
            ends |= dict.fromkeys(path[shared:], len(tokens))
            path[shared:] = range(len(tokens), len(tokens) + len(text) - shared)
            tokens += text[shared:]
            depths += range(shared, len(text))
            before_answers[row, number, : len(answers[number])] = path[len(prompts[row]) - 1 :]
            previous = text
        in_order = [ends.get(node, len(tokens)) for node in range(len(tokens))]
        return cls(*map(torch.tensor, (tokens, depths, in_order, before_answers)))


@dataclass
class PrefixTree:
    """`budget` is the tokens in a slice. Besides a slice's own, only the keys and values of one prompt are held."""

    run_slice: SlicePass
    answers: Sequence[Ids]
    budget: int
    window: int | None  # Our mask replaces the model's own, which is the same until a token leaves its window.

    def logits(self, rows: Sequence[TokenRow], progress: Progress = no_progress) -> torch.Tensor:
        tree = Tree.of([row.ids for row in rows], self.answers)
        if self.window and tree.depths.max() >= self.window:
            raise ValueError(f"an input is longer than the window of {self.window:,} tokens")
        asked = tree.before_answers[tree.before_answers >= 0].unique()
        answer_tokens, columns = self._answer_tokens()
        found, start = [], 0
        held_nodes, held = torch.zeros(0, dtype=torch.long), Held()
        while start < len(tree.tokens):
            stop = min(start + self.budget, len(tree.tokens))
            new = torch.arange(start, stop)
            nodes = torch.cat([held_nodes, new])
            sees = (nodes <= new[:, None]) & (new[:, None] < tree.ends[nodes])
            (kept,) = torch.where(tree.ends[nodes] > stop)
            own = asked[(start <= asked) & (asked < stop)] - start
            try:
                logits, now_held = self.run_slice(Slice(tree.tokens[new], tree.depths[new], sees, own, held, kept))
                found.append(logits.float().log_softmax(dim=1)[:, answer_tokens])
            except (RuntimeError, MemoryError) as error:
                self.budget = halved(error, len(new), too_large=len(nodes) if len(new) == 1 else None)
                continue
            progress(len(new) / len(tree.tokens))
            held_nodes, held, start = nodes[kept], now_held, stop
        by_token = torch.cat(found).cpu()[torch.searchsorted(asked, tree.before_answers), columns]
        return by_token.masked_fill(tree.before_answers < 0, 0).sum(dim=2)

    def on_trial(self) -> PrefixTree:
        return replace(self, budget=_TRIAL_TOKENS)

    def _answer_tokens(self) -> tuple[torch.Tensor, torch.Tensor]:
        """The distinct tokens of the answers; and for each answer, where its own are among them."""
        longest = max(map(len, self.answers))
        padded = [answer + answer[:1] * (longest - len(answer)) for answer in self.answers]
        return torch.tensor(padded).unique(return_inverse=True)
