"""The model's own forward pass."""

import inspect
from collections.abc import Mapping, Sequence

import torch

from spanex_common.messages import first_line
from spanex_metric.models.forward.borrowing import one_pass
from spanex_metric.models.forward.token_rows import Padded, TokenRow


class Stock:
    def __init__(
        self, model: torch.nn.Module, device: torch.device, pad_id: int | None, dtype: torch.dtype = torch.float32
    ) -> None:
        self.model, self._device, self._pad_id = model, device, pad_id or 0
        self._one_pass = one_pass(model, device, dtype)
        parameters = inspect.signature(model.forward).parameters
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
        self.optional_inputs = [
            name for name in ("attention_mask", "token_type_ids") if takes_any or name in parameters
        ]

    def check_callable(self, row: TokenRow) -> None:
        try:
            self([row])
        except (TypeError, KeyError) as error:
            inputs = ", ".join(["input_ids", *self.optional_inputs])
            raise ValueError(
                f"{type(self.model).__name__}.forward cannot be called with {inputs} "
                f"({first_line(error)}). Wrap it in a function from text pairs to probabilities, such as "
                "lambda pairs: model(tokenizer([list(pair) for pair in pairs], padding=True, return_tensors='pt')"
                ".input_ids).softmax(-1), and pass that as the model."
            ) from None

    def __call__(self, rows: Sequence[TokenRow]) -> torch.Tensor:
        output = self.output(rows)
        if isinstance(output, tuple | list):
            output = output[0]
        logits = output.get("logits") if isinstance(output, Mapping) else getattr(output, "logits", output)
        if isinstance(logits, torch.Tensor) and logits.ndim < 2 and logits.numel() % len(rows) == 0:  # It was squeezed.
            logits = logits.reshape(len(rows), -1)
        if not isinstance(logits, torch.Tensor) or logits.ndim != 2:
            raise ValueError(
                f"{type(self.model).__name__} gives no row of class logits for each input. "
                "Load it with AutoModelForSequenceClassification."
            )
        return logits

    def output(self, rows: Sequence[TokenRow], **options: bool) -> object:
        padded = Padded.of(rows, self._pad_id)
        inputs = {}
        for name, tensor in zip(("input_ids", "token_type_ids", "attention_mask"), padded, strict=True):
            if tensor is not None and name in ("input_ids", *self.optional_inputs):
                inputs[name] = tensor.to(self._device, non_blocking=self._device.type == "cuda")
        with self._one_pass():
            return self.model(**inputs, **options)
