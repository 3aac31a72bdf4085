"""A sequence-to-sequence model's answers, with one pass of its encoder for them all."""

import torch

from spanex_metric.models.forward.answers import Answers


class EncodedOnce(Answers):
    def _inputs(self, prompts: torch.Tensor) -> dict[str, torch.Tensor]:
        inputs = super()._inputs(prompts)
        with self._one_pass():
            return {**inputs, "encoder_outputs": self._model.get_encoder()(**inputs)}
