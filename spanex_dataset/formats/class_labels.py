"""Class ids as the names that their own dataset gives them, which may be in another order than ours."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from spanex_common.arguments import Json
from spanex_dataset.formats.fields import LABEL_FIELDS
from spanex_dataset.formats.notes import Reading
from spanex_dataset.names import column_name

if TYPE_CHECKING:
    from datasets import Dataset

Decoder = Callable[[object], object]


def named_rows(dataset: "Dataset", reading: Reading) -> Iterator[object]:
    decode = row_decoder(dataset.features.to_dict() if dataset.features else {}, reading)
    return map(decode, dataset.with_format(None)) if decode else iter(dataset.with_format(None))


def row_decoder(features: Json, reading: Reading) -> Decoder | None:
    """`data_labels` names the class ids in place of the dataset's own names."""
    options = reading.options
    label_fields, decoded = {options.columns.get(name, name) for name in LABEL_FIELDS}, dict(features)
    for name, feature in features.items():
        if column_name(name) in label_fields and "names" in feature:
            if options.data_labels:
                del decoded[name]
            else:
                reading.class_names = feature["names"]
    return _class_decoder(decoded)


def _class_decoder(feature: Json | list[Json]) -> Decoder | None:
    """For a feature as `datasets` writes it in JSON; None if it holds no ClassLabel."""
    if isinstance(feature, list):
        feature = {"_type": "List", "feature": feature[0]}
    if feature.get("_type") == "ClassLabel":
        return partial(_class_name, feature["names"])
    if "_type" in feature:
        decode_item = _class_decoder(feature["feature"]) if "feature" in feature else None
        return partial(_decoded_list, decode_item) if decode_item else None
    decoders = {}
    for name, inner in feature.items():
        decode = _class_decoder(inner)
        if decode:
            decoders[name] = decode
    return partial(_decoded_fields, decoders) if decoders else None


def _class_name(names: Sequence[str], value: object) -> object:
    return names[value] if isinstance(value, int) and 0 <= value < len(names) else value


def _decoded_list(decode: Decoder, value: object) -> object:
    return list(map(decode, value)) if isinstance(value, list) else value


def _decoded_fields(decoders: Mapping[str, Decoder], value: object) -> object:
    if not isinstance(value, dict):
        return value
    return value | {name: decode(value[name]) for name, decode in decoders.items() if name in value}
