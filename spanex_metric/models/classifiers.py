"""Class probabilities for perturbed inputs, from a torch model or from a function of text."""

import copy
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

import numpy as np
import torch

from spanex_common.messages import log, shown
from spanex_dataset.schema import Instance
from spanex_metric.core.layout import Layout
from spanex_metric.core.settings import Settings
from spanex_metric.models.encoded import Encoded, EncodedText, EncodedTokens
from spanex_metric.models.forward.batches import Progress
from spanex_metric.models.forward.engines import fastest_engine
from spanex_metric.models.forward.hardware import DTYPES, is_native
from spanex_metric.models.forward.stock import Stock
from spanex_metric.models.forward.tokens import Tokens, max_length

_FUNCTION_BATCH = 64
_PROBES = (
    Instance("Two women are running in a park near the old river, and it is not raining.", "Nobody is outside."),
    Instance("A dog sleeps.", "A cat runs."),
    Instance("A cat runs.", "A dog sleeps."),
)


class Classifier(Protocol):
    engine: str

    def encode(self, instance: Instance) -> Encoded: ...

    def probabilities(self, rows: Sequence[Any], progress: Progress = ..., *, fp32: bool = ...) -> np.ndarray: ...


class FunctionClassifier:
    engine = "function"

    def __init__(self, function: Callable[[list[Any]], Any]) -> None:
        self._function = function

    def encode(self, instance: Instance) -> Encoded:
        layout = Layout.of(instance)
        return EncodedText(layout, visible=frozenset(range(len(layout))), cut=frozenset())

    def probabilities(
        self, rows: Sequence[Hashable], progress: Progress = lambda _: None, *, fp32: bool = False
    ) -> Any:
        batches = []
        for start in range(0, len(rows), _FUNCTION_BATCH):
            batches.append(self._checked(list(rows[start : start + _FUNCTION_BATCH])))
            progress(len(batches[-1]) / len(rows))
        return np.concatenate(batches)

    def _checked(self, pairs: list[Hashable]) -> np.ndarray:
        output = self._function(pairs)
        try:
            found = np.array(output.tolist() if hasattr(output, "tolist") else output, dtype=np.float64)
        except (TypeError, ValueError):
            found = np.zeros(0)
        if found.shape in ((len(pairs),), (len(pairs), 1)):
            found = np.column_stack([1 - found, found])
        if (
            found.ndim != 2
            or len(found) != len(pairs)
            or not ((found >= 0).all() and np.allclose(found.sum(1), 1, atol=0.01))
        ):
            raise ValueError(
                f"For {len(pairs)} pairs, the model function returned {shown(output)}. "
                "It must return a row of class probabilities for each pair, summing to 1: apply softmax to logits."
            )
        return found


class TorchClassifier:
    """Use it inside `borrowed(model)`."""

    def __init__(self, model: Any, tokenizer: Any, settings: Settings) -> None:
        self.model, self._protocol = model, settings.protocol
        self._tokens = Tokens(tokenizer, max_length(tokenizer, model), str(settings.operator))
        self._vocabulary = getattr(getattr(model, "config", None), "vocab_size", None)
        device = device_of(model)
        if not is_native(settings.precision, device):
            log.warning("This %s has no %s arithmetic, so fp32 would be faster.", device.type, settings.precision)
        pad_id = getattr(getattr(model, "config", None), "pad_token_id", tokenizer.pad_token_id)
        pad_id = None if pad_id is None or pad_id < 0 else pad_id
        self.stock = Stock(model, device, pad_id)
        probes = [self.encode(instance).without(()) for instance in _PROBES]
        if any(probes[0].segments or ()) and "token_type_ids" not in self.stock.optional_inputs:
            log.warning("%s.forward has no token_type_ids, so it gets no segment ids.", type(model).__name__)
        engine = fastest_engine(model, device, pad_id, probes, settings.batch_tokens)
        self.engine = engine.name
        self._fp32, self._chosen = engine.batcher(torch.float32), engine.batcher(DTYPES[settings.precision])

    def encode(self, instance: Instance) -> EncodedTokens:
        encoded = self._tokens.encode(Layout.of(instance, self._protocol))
        if self._vocabulary and (highest := max((*encoded.intact.ids, encoded.mask_id or 0))) >= self._vocabulary:
            raise ValueError(
                f"The tokenizer gives id {highest}, but the model has {self._vocabulary}. Use the model's own."
            )
        return encoded

    def probabilities(self, rows: Sequence[Any], progress: Progress = lambda _: None, *, fp32: bool = False) -> Any:
        logits = (self._fp32 if fp32 else self._chosen).logits(rows, progress).double()
        if logits.shape[1] == 1:  # A softmax over (0, logit) is the sigmoid.
            logits = torch.cat([torch.zeros_like(logits), logits], dim=1)
        probabilities = logits.softmax(dim=1)
        if not probabilities.isfinite().all():
            raise ValueError("The model's output is not a number. Use --precision fp32, or check its weights.")
        return probabilities.numpy()


@contextmanager
def borrowed(model: Any) -> Iterator[Any]:
    """The model in fp32 and without dropout or gradients; whatever that changes in it is put back afterwards."""
    if any(parameter.is_floating_point() and parameter.dtype != torch.float32 for parameter in model.parameters()):
        model = copy.deepcopy(model).float()
    modes = [(module, module.training) for module in model.modules()]
    config: Any = getattr(model, "config", None)
    lacks_pad = getattr(config, "pad_token_id", 0) is None
    try:
        model.eval()
        if lacks_pad:  # GPT-2 refuses batches without one. No token has this id, and such batches get no padding.
            config.pad_token_id = -1
        with torch.no_grad(), torch.autocast(device_of(model).type, enabled=False):
            yield model
    finally:
        if lacks_pad:
            config.pad_token_id = None
        for module, mode in modes:
            module.training = mode


def device_of(model: Any) -> torch.device:
    return next((tensor.device for tensor in (*model.parameters(), *model.buffers())), torch.device("cpu"))
