"""Class ids as the names that their own dataset gives them, which may be in another order than ours."""

from collections.abc import Callable, Iterator
from typing import Any

Decoder = Callable[[Any], Any]


def named_rows(dataset: Any) -> Iterator[Any]:
    decode = class_decoder(dataset.features.to_dict() if dataset.features else {})
    return map(decode, dataset.with_format(None)) if decode else iter(dataset.with_format(None))


def class_decoder(feature: Any) -> Decoder | None:
    """For a feature as `datasets` writes it in JSON; None if it holds no ClassLabel."""
    if isinstance(feature, list):
        feature = {"_type": "List", "feature": feature[0]}
    if feature.get("_type") == "ClassLabel":
        names = feature["names"]
        return lambda value: names[value] if isinstance(value, int) and 0 <= value < len(names) else value
    if "_type" in feature:
        each = class_decoder(feature["feature"]) if "feature" in feature else None
        return each and (lambda value: list(map(each, value)) if isinstance(value, list) else value)
    fields = {name: decode for name, own in feature.items() if (decode := class_decoder(own))}

    def decode_fields(value: Any) -> Any:
        return value and value | {name: decode(value[name]) for name, decode in fields.items() if name in value}

    return decode_fields if fields else None
