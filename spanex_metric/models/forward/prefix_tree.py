"""A causal language model's answers, with each beginning that prompts share run only once.

The prompts and their answers form a tree of tokens. It goes through the model's own forward pass as one long text,
depth first and a slice at a time. Each token has its true position, and sees only its ancestors.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import torch
import transformers

from spanex_metric.core.classifier import Progress, no_progress
from spanex_metric.models.forward.answers import parameters_of
from spanex_metric.models.forward.batches import halved
from spanex_metric.models.forward.borrowing import one_pass
from spanex_metric.models.forward.prompt_tokens import Ids
from spanex_metric.models.forward.token_rows import TokenRow

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from transformers import PreTrainedModel

# Rough arithmetic can hide a fault from the check, so weights that are not in fp32 must be of a kind that is tested.
TESTED_KINDS = ("llama", "mistral", "qwen2", "qwen3", "gemma2", "gemma3_text", "phi3", "olmo2", "gpt2", "gpt_neox")

_TRIAL_TOKENS = 16

# For each layer, the keys and the values of the tokens that are held.
Held = list[tuple[torch.Tensor, torch.Tensor]]


def can_run_as_tree(model: PreTrainedModel, *, is_fp32: bool) -> bool:
    """Its tokens must meet only in attention, under the mask that it is given, at the positions that it is given."""
    config = model.config.get_text_config()
    has_only_attention = set(getattr(config, "layer_types", None) or ()) <= {"full_attention", "sliding_attention"}
    takes_any_mask = getattr(model, "_supports_attention_backend", False) and not getattr(model, "_is_stateful", False)
    scales = any(kind in str(getattr(config, "rope_parameters", "")) for kind in ("dynamic", "longrope"))
    is_hooked = any(module._forward_hooks or module._forward_pre_hooks for module in model.modules())
    is_certain = is_fp32 or (config.model_type in TESTED_KINDS and not is_hooked)
    return bool(has_only_attention and takes_any_mask and not scales and is_certain)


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
        before_answers = torch.full((len(prompts), len(answers), max(map(len, answers))), -1).numpy()
        previous: Ids = ()
        for text, row, number in sorted(texts):
            shared = _common_length(previous, text)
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

    model: PreTrainedModel
    device: torch.device
    answers: Sequence[Ids]
    dtype: torch.dtype
    budget: int
    rerouting: AbstractContextManager[object]

    def logits(self, rows: Sequence[TokenRow], progress: Progress = no_progress) -> torch.Tensor:
        tree = Tree.of([row.ids for row in rows], self.answers)
        self._check_window(int(tree.depths.max()) + 1)
        asked = tree.before_answers[tree.before_answers >= 0].unique()
        answer_tokens, columns = self._answer_tokens()
        found, start = [], 0
        held_nodes, held = torch.zeros(0, dtype=torch.long), Held()
        while start < len(tree.tokens):
            stop = min(start + self.budget, len(tree.tokens))
            nodes = torch.cat([held_nodes, torch.arange(start, stop)])
            try:
                logits, cache = self._slice(tree, nodes, held, asked[(start <= asked) & (asked < stop)] - start)
                log_probabilities = logits.float().log_softmax(dim=1)[:, answer_tokens]
                (ancestors,) = torch.where(tree.ends[nodes] > stop)
                held = [(layer.keys[:, :, ancestors], layer.values[:, :, ancestors]) for layer in cache.layers]
            except (RuntimeError, MemoryError) as error:
                self.budget = halved(error, stop - start, too_large=len(nodes) if stop - start == 1 else None)
                continue
            found.append(log_probabilities)
            progress((stop - start) / len(tree.tokens))
            held_nodes, start = nodes[ancestors], stop
        by_token = torch.cat(found).cpu()[torch.searchsorted(asked, tree.before_answers), columns]
        return by_token.masked_fill(tree.before_answers < 0, 0).sum(dim=2)

    def on_trial(self) -> PrefixTree:
        return replace(self, budget=_TRIAL_TOKENS)

    def _slice(
        self, tree: Tree, nodes: torch.Tensor, held: Held, asked: torch.Tensor
    ) -> tuple[torch.Tensor, transformers.DynamicCache]:
        """The logits at the `asked` ones of the new nodes, and the keys and values of all `nodes`."""
        cache = transformers.DynamicCache()
        for layer, (keys, values) in enumerate(held):
            cache.update(keys, values, layer)
        new = nodes[cache.get_seq_length() :]
        is_seen = (nodes <= new[:, None]) & (new[:, None] < tree.ends[nodes])
        mask = torch.zeros(is_seen.shape, dtype=self.model.dtype).masked_fill_(~is_seen, -torch.inf)
        inputs = {
            "input_ids": tree.tokens[new][None],
            "position_ids": tree.depths[new][None],
            "attention_mask": mask[None, None],
            "logits_to_keep": asked,
        }
        on_device = {name: tensor.to(self.device) for name, tensor in inputs.items()}
        cache_name = "cache" if "cache" in parameters_of(self.model) else "past_key_values"
        with one_pass(self.model, self.device, self.dtype)(), self.rerouting:
            (logits,) = self.model(**on_device, **{cache_name: cache}, use_cache=True).logits
        if len(logits) != len(asked):
            raise ValueError("it gives other logits than were asked for")
        return logits, cache

    def _answer_tokens(self) -> tuple[torch.Tensor, torch.Tensor]:
        """The distinct tokens of the answers; and for each answer, where its own are among them."""
        longest = max(map(len, self.answers))
        padded = [answer + answer[:1] * (longest - len(answer)) for answer in self.answers]
        return torch.tensor(padded).unique(return_inverse=True)

    def _check_window(self, longest: int) -> None:
        """Our mask replaces the model's own, which is the same as long as no token falls out of its window."""
        window = getattr(self.model.config.get_text_config(), "sliding_window", None)
        if window and longest > window:
            raise ValueError(f"an input is longer than its window of {window:,} tokens")


def _common_length(one: Ids, other: Ids) -> int:
    if one == other:
        return len(one)
    for position, (first, second) in enumerate(zip(one, other, strict=False)):
        if first != second:
            return position
    return min(len(one), len(other))
