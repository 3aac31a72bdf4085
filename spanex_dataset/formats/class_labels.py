"""Class ids as the names that their own dataset gives them, which may be in another order than ours."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from spanex_common.arguments import Json
from spanex_dataset.formats.fields import LABEL_FIELDS
from spanex_dataset.formats.notes import Reading
from spanex_dataset.names import column_name

if TYPE_CHECKING:
    from datasets import Dataset


def named_rows(dataset: "Dataset", reading: Reading) -> Iterator[object]:
    decode = row_decoder(dataset.features.to_dict() if dataset.features else {}, reading)
    return map(decode, dataset.with_format(None)) if decode else iter(dataset.with_format(None))


def row_decoder(features: Json, reading: Reading) -> Callable[[object], object] | None:
    """`data_labels` names the class ids in place of the dataset's own names."""
    options = reading.options
    label_fields = {options.columns.get(name, name) for name in LABEL_FIELDS}
    with_classes = {name: feature for name, feature in features.items() if "ClassLabel" in str(feature)}
    for name, feature in features.items():
        if column_name(name) in label_fields and "names" in feature:
            if options.data_labels:
                with_classes.pop(name, None)
            else:
                reading.class_names = feature["names"]
    return partial(_named, with_classes) if with_classes else None


def _named(feature: Json | list[Json], value: object) -> object:
    """`feature` is as `datasets` writes it in JSON."""
    feature = {"_type": "List", "feature": feature[0]} if isinstance(feature, list) else feature
    if feature.get("_type") == "ClassLabel":
        return feature["names"][value] if isinstance(value, int) and 0 <= value < len(feature["names"]) else value
    if "_type" in feature:
        inner = feature.get("feature")
        return [_named(inner, item) for item in value] if inner and isinstance(value, list) else value
    if not isinstance(value, dict):
        return value
    return value | {name: _named(inner, value[name]) for name, inner in feature.items() if name in value}
