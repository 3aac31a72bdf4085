"""Run a model by the fastest engine that agrees with its stock forward pass, on long inputs as well as short ones."""

from collections.abc import Sequence
from typing import NamedTuple

import torch

from spanex_common.messages import first_line, log
from spanex_metric.core.classifier import Progress
from spanex_metric.models.forward.batches import Runner
from spanex_metric.models.forward.engines import Engine
from spanex_metric.models.forward.token_rows import TokenRow
from spanex_metric.models.hardware import DTYPES, is_native
from spanex_metric.models.weights import device_of, own_precision


class Tolerance(NamedTuple):
    of_largest_logit: float
    in_probability: float


_EXACT = Tolerance(1e-4, 1e-4)
_ROUGH = Tolerance(0.05, 0.1)  # For weights that are not in fp32, whose stock outputs move as much with the batch.


class CheckedEngine:
    """An engine must first agree on the `probes`, and then on the longest row of each call, if that is a record.

    `engines` go from the fastest to the stock one. Weights that are not in fp32 run as they are, in any `precision`.
    """

    def __init__(
        self, engines: Sequence[Engine], model: torch.nn.Module, probes: Sequence[TokenRow], precision: str
    ) -> None:
        device, is_fp32 = device_of(model), own_precision(model) is None
        if not is_native(precision, device):
            log.warning("This %s has no %s arithmetic, so fp32 would be faster.", device.type, precision)
        self._dtype = DTYPES[precision] if is_fp32 else torch.float32
        is_reduced = not is_fp32 or precision != "fp32"
        self.cure_for_nan = "Run it in fp32, or check its weights." if is_reduced else "Check its weights."
        self._tolerance = _EXACT if is_fp32 else _ROUGH
        self._engines, self._probes = list(engines), probes
        self._stock = engines[-1].runner(torch.float32, False)
        self._expected = self._stock.logits(probes)
        self.used: list[str] = []  # The engines whose outputs were handed out.
        self._choose()

    def outputs(self, rows: Sequence[TokenRow], progress: Progress, *, fp32: bool) -> torch.Tensor:
        outputs = self._checked(self._exact if fp32 else self._chosen, rows, progress)
        while outputs is None:
            self._engines.pop(0)
            self._choose()
            outputs = self._checked(self._exact if fp32 else self._chosen, rows, progress)
        is_no_number = outputs.isposinf().any(dim=1) | outputs.isneginf().all(dim=1)
        if self._engines[0].name not in self.used:
            self.used.append(self._engines[0].name)
        return outputs.double().masked_fill(is_no_number[:, None], torch.nan)

    @property
    def name(self) -> str:
        return "; ".join(self.used or [self._engines[0].name])

    def _choose(self) -> None:
        """Leaves the first engine that agrees on the probes at the head of the list."""
        while not self._passes_trial(self._engines[0]):
            self._engines.pop(0)
        self._longest_checked = 0
        self._chosen = self._exact if self._dtype == torch.float32 else self._engines[0].runner(self._dtype, False)

    def _passes_trial(self, engine: Engine) -> bool:
        if len(self._engines) == 1:
            self._exact = self._stock
            return True
        try:
            self._exact = engine.runner(torch.float32, engine.onednn)
            return self._agree(self._exact.on_trial().logits(self._probes), self._expected)
        except Exception:  # Whatever stops a shortcut, the stock path is still there.
            return False

    def _checked(self, runner: Runner, rows: Sequence[TokenRow], progress: Progress) -> torch.Tensor | None:
        """None if the engine must be given up."""
        if len(self._engines) == 1:
            return runner.logits(rows, progress)
        try:
            outputs = runner.logits(rows, progress)
        except MemoryError:
            raise
        except Exception as error:  # If the fault is the model's own, the stock path raises it too.
            self._note_giving_up(first_line(error))
            return None
        places = self._to_check(rows)
        if not places:
            return outputs
        longest = [rows[place] for place in places]
        found = outputs[places] if runner is self._exact else self._exact.logits(longest)
        self._longest_checked = longest[0].length
        if self._agree(found, self._stock.logits(longest)):
            return outputs
        self._note_giving_up(f"it differs from the model's own forward pass on {self._longest_checked:,} tokens")
        return None

    def _note_giving_up(self, reason: str) -> None:
        if self._engines[0].name in self.used:
            log.warning("The engine %r ran shorter inputs, but is given up: %s.", self._engines[0].name, reason)

    def _to_check(self, rows: Sequence[TokenRow]) -> list[int]:
        """The longest row, if it is a record. It has no padding, so an engine that pads adds the next longest."""
        by_length = {row.length: place for place, row in enumerate(rows)}
        lengths = sorted(by_length, reverse=True)[: 2 if self._engines[0].pads else 1]
        return [by_length[length] for length in lengths] if lengths[0] > self._longest_checked else []

    def _agree(self, found: torch.Tensor, expected: torch.Tensor) -> bool:
        both = torch.cat([self._expected, expected])
        margin = self._tolerance.of_largest_logit * float(both.nan_to_num(0, 0, 0).abs().max())
        if found.shape != expected.shape or not torch.allclose(found, expected, rtol=0, atol=margin):
            return False
        return torch.allclose(found.softmax(1), expected.softmax(1), rtol=0, atol=self._tolerance.in_probability)
