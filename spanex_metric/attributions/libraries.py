"""SHAP's and LIME's explanation objects. Neither library is imported, so neither is needed."""

from typing import Any, TypeGuard

import numpy as np

from spanex_common.messages import log, shown
from spanex_metric.attributions.pieces import Piece

Foreign = Any  # Known by its attributes alone.


def is_shap(given: object) -> TypeGuard[Foreign]:
    return all(hasattr(given, name) for name in ("values", "base_values", "data"))


def shap_output(explanation: Foreign) -> tuple[list[float], list[str]]:
    """Its values, for the predicted class if it has several; and its pieces of text, if it names them."""
    values, data, base = explanation.values, explanation.data, explanation.base_values
    if data is not None and len(data) and np.ndim(data[0]):
        if len(data) > 1:
            raise ValueError(f"The explanation is of {len(data)} instances. Give one, as explanation[i].")
        values, data = values[0], data[0]
    values = np.asarray(values, dtype=float)
    if values.ndim == 2:
        if np.size(base) != values.shape[1] or base is None:
            raise ValueError(f"The explanation has the shape {values.shape}. Pick a class, as explanation[..., 1].")
        values = values[:, (np.ravel(base) + values.sum(0)).argmax()]  # That sum is the model's output.
    is_text = data is not None and all(isinstance(piece, str) for piece in data)
    return values.tolist(), list(data) if is_text else []


def is_lime(given: object) -> TypeGuard[Foreign]:
    return hasattr(given, "local_exp") and hasattr(getattr(given, "domain_mapper", None), "indexed_string")


def lime_pieces(explanation: Foreign) -> list[Piece]:
    """The whole text, in LIME's words and the gaps between them. Words that it left out get 0."""
    indexed = explanation.domain_mapper.indexed_string
    weights = [0.0] * len(indexed.as_list)
    for feature, weight in explanation.local_exp[_lime_class(explanation)]:
        for position in np.atleast_1d(indexed.positions[feature]):
            weights[position] = float(weight)
    return list(zip(indexed.as_list, weights, strict=True))


def _lime_class(explanation: Foreign) -> int:
    explained, predicted = list(explanation.local_exp), int(np.argmax(explanation.predict_proba))
    if predicted in explained:
        return predicted
    if len(explained) > 1:
        raise ValueError(
            f"LIME explained the classes {shown(explained)}, but {predicted} is predicted. Give it top_labels=1."
        )
    log.warning(
        "LIME explained class %d, but %d is predicted. Give it top_labels=1, or score with that class as the target.",
        explained[0],
        predicted,
    )
    return explained[0]
