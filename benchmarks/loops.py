"""What the scorer is timed against. Both ways get their rows ready tokenised, and share no inference code with it."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import torch
from captum.attr import FeatureAblation
from transformers import PreTrainedModel

from spanex_metric.models.forward.token_rows import TokenRow

BATCH = 32


class Rows(NamedTuple):
    """What one explanation needs run."""

    intact: TokenRow
    without: TokenRow
    only: TokenRow


class StockModel(NamedTuple):
    model: PreTrainedModel
    pad_id: int
    answers: list[int] | None  # A language model's, each of one token.

    @torch.no_grad()
    def probabilities(self, rows: Sequence[TokenRow]) -> torch.Tensor:
        inputs = {
            "input_ids": self._padded([row.ids for row in rows], self.pad_id),
            "attention_mask": self._padded([[1] * len(row.ids) for row in rows], 0),
        }
        if rows[0].segments is not None:
            inputs["token_type_ids"] = self._padded([row.segments or () for row in rows], 0)
        if self.answers is None:
            return self.model(**inputs).logits.softmax(-1).cpu()
        positions = (inputs["attention_mask"].cumsum(1) - 1).clamp(min=0)
        logits = self.model(**inputs, position_ids=positions, logits_to_keep=1, use_cache=False).logits
        return logits[:, -1, self.answers].softmax(-1).cpu()

    def _padded(self, lines: Sequence[Sequence[int]], filler: int) -> torch.Tensor:
        side = "right" if self.answers is None else "left"
        tensors = [torch.tensor(line) for line in lines]
        return torch.nn.utils.rnn.pad_sequence(tensors, True, filler, side).to(self.model.device)


def careful_loop(stock: StockModel, explanations: Sequence[Rows]) -> dict[TokenRow, torch.Tensor]:
    """Distinct rows, sorted by length, in batches."""
    distinct: dict[TokenRow, None] = {}
    for own in explanations:
        distinct |= dict.fromkeys(own)
    rows = sorted(distinct, key=lambda row: len(row.ids))
    found = torch.cat([stock.probabilities(rows[start : start + BATCH]) for start in range(0, len(rows), BATCH)])
    return dict(zip(rows, found, strict=True))


def captum_ablation(stock: StockModel, explanations: Sequence[Rows]) -> torch.Tensor:
    """An input has two features, the explanation and the rest. Explanations share batches, sorted by length."""

    def forward(kept: torch.Tensor, batch: list[Rows]) -> torch.Tensor:
        rows = []
        for (has_explanation, has_rest), own in zip(kept.tolist(), batch, strict=True):
            rows.append(own.intact if has_explanation and has_rest else own.without if has_rest else own.only)
        return stock.probabilities(rows)

    ordered, drops = sorted(explanations, key=lambda own: len(own.intact.ids)), []
    for start in range(0, len(ordered), BATCH):
        batch = ordered[start : start + BATCH]
        ablation = FeatureAblation(partial(forward, batch=batch))
        drops.append(ablation.attribute(torch.ones(len(batch), 2), target=0))
    return torch.cat(drops)
