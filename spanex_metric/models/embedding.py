"""A torch module as a function of its input's token embeddings, for gradients."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING

import torch

from spanex_metric.core.classifier import NO_GRADIENTS, Embedded
from spanex_metric.models.forward.token_rows import TokenRow
from spanex_metric.models.weights import device_of

if TYPE_CHECKING:
    from transformers import PreTrainedModel, PreTrainedTokenizerBase


def embedded(
    model: torch.nn.Module,
    tokenizer: PreTrainedTokenizerBase,
    row: TokenRow,
    token_words: Sequence[Collection[int]],
    probabilities_of: Callable[[Sequence[TokenRow]], torch.Tensor],
) -> Embedded[torch.Tensor]:
    """The model still gets the ids, so that positions and pooling stay right. A hook swaps their embeddings."""
    no_gradients = ValueError(f"{type(model).__name__} {NO_GRADIENTS}")
    tables = _token_tables(model)
    if not tables:
        raise no_gradients
    ids = torch.tensor([row.ids], device=device_of(model))
    inputs = tables[0](ids).float()
    is_word = torch.tensor(list(map(bool, token_words)), device=inputs.device)
    baseline = torch.where(is_word[None, :, None], _stand_in(tables[0], tokenizer, ids), inputs)

    def probabilities(batch: torch.Tensor) -> torch.Tensor:
        swaps = _Swaps(ids[0], batch)
        with ExitStack() as stack, torch.enable_grad():
            for table in tables:
                stack.enter_context(table.register_forward_hook(swaps))
            found = probabilities_of([row] * len(batch))
        if not (swaps.count and found.requires_grad):
            raise no_gradients
        return found

    return Embedded(inputs, baseline, token_words, probabilities)


class _Swaps:
    """Puts a batch of embeddings wherever a table is asked for these ids."""

    def __init__(self, ids: torch.Tensor, batch: torch.Tensor) -> None:
        self._ids, self._batch, self.count = ids, batch, 0

    def __call__(
        self, table: torch.nn.Module, arguments: tuple[torch.Tensor, ...], output: torch.Tensor
    ) -> torch.Tensor:
        if arguments and len(self._ids) > 1 and torch.equal(arguments[0][:, 0], self._ids.to(output.device)):
            self.count += 1  # XLNet has the batch on its second axis.
            return self._batch.transpose(0, 1).to(output)
        # An answer or padding may follow the ids. A classifier's decoder gets them one place on, without the last.
        for start in (0, 1):
            ids = self._ids[: len(self._ids) - start]
            if arguments and len(ids) and torch.equal(arguments[0][0, start : start + len(ids)], ids.to(output.device)):
                self.count += 1
                own = self._batch[:, : len(ids)].to(output)
                return torch.cat([output[:, :start], own, output[:, start + len(ids) :]], dim=1)
        return output


def _token_tables(model: PreTrainedModel) -> list[torch.nn.Module]:
    """The table of token embeddings, and those that share its weights. A plain module's is its largest."""
    tables = [module for module in model.modules() if isinstance(module, torch.nn.Embedding)]
    try:
        first = model.get_input_embeddings()
    except (AttributeError, NotImplementedError):
        first = max(tables, key=lambda table: table.num_embeddings, default=None)
    if first is None:
        return []
    return [
        first,
        *(table for table in tables if table is not first and table.weight is getattr(first, "weight", None)),
    ]


def _stand_in(table: torch.nn.Module, tokenizer: PreTrainedTokenizerBase, ids: torch.Tensor) -> torch.Tensor:
    """Zeros are the last resort: a model that normalises its input hardly changes on the way from them."""
    for id_ in (tokenizer.mask_token_id, tokenizer.unk_token_id, tokenizer.pad_token_id, tokenizer.eos_token_id):
        if id_ is not None:
            return table(ids.new_tensor([[id_]])).float()
    return torch.zeros_like(table(ids[:, :1]), dtype=torch.float32)
