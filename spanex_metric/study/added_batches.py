"""What the `evaluate` module collects. Rows are kept as they were given, so that they can be read as one source."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from datasets import Features

from spanex_common.arguments import Json, is_list_like
from spanex_common.messages import shown
from spanex_dataset.reading import (
    Data,
    Reading,
    is_dataset,
    is_dataset_dict,
    is_ordered,
    plain,
    read_data,
    row_decoder,
    rows_of,
)
from spanex_dataset.schema import to_row
from spanex_metric.study.given_explanations import with_explanations


class Batch(NamedTuple):
    """Plain JSON, which a later change to the caller's rows cannot reach, and which another process can read."""

    rows: list[object]
    predictions: list[object] | None
    features: Json  # A dataset's, which name its class ids.
    options: Json  # For reading.
    found: Json | None  # What reading it found, if it was a whole source and so is read already.
    size: int = 0  # In instances.

    @classmethod
    def of(cls, predictions: object, references: object, options: Json) -> "Batch":
        """A bad row is refused now, since it could not be taken out later."""
        if predictions is not None and not is_list_like(predictions):
            raise ValueError(
                f"The predictions must be one list of interactions for each instance, not {shown(predictions)}."
            )
        reading = Reading.of(options)
        features: Json = {}
        found = None
        if isinstance(references, str | os.PathLike) or is_dataset_dict(references):  # These are whole sources.
            rows: list[object] = list(map(to_row, read_data(references, None, reading).instances))
            options, found = {}, {**reading.outcome(), "class_names": reading.class_names}
        elif is_dataset(references):
            rows, features = list(references.with_format(None)), (references.features or Features()).to_dict()
        else:
            rows = list(rows_of(references, reading))
        parts = [rows, predictions, features, options, found]
        batch = cls(*json.loads(json.dumps(parts, default=_plain, skipkeys=True)))
        if batch.rows or batch.predictions:
            return batch._replace(size=len(_read([batch], is_trial=True).instances))
        return batch

    def read_with(self, options: Json) -> "Batch":
        if options and self.found is not None:
            raise ValueError(
                f"A source that was added is read already. Add it with {', '.join(options)} to a new metric."
            )
        return self._replace(options=self.options | options)


def check_alike(batches: Iterable[Batch]) -> None:
    if len({batch.predictions is None for batch in batches if batch.rows}) > 1:
        raise ValueError("Some instances come with predictions and some without. Give them for all, or none.")


def read_batches(batches: Sequence[Batch]) -> tuple[Data, list[object] | None]:
    """The instances, and their explanations if any were given. Batches with the same options are one source."""
    filled = [batch for batch in batches if batch.rows]
    if not filled:
        raise ValueError("There is nothing to score. Pass references=..., or call add or add_batch first.")
    check_alike(filled)
    first, *others = (_read(list(group)) for _, group in groupby(sorted(filled, key=_options), _options))
    instances, reading = list(first.instances), first.reading
    for other in others:
        instances += other.instances
        reading.include(other.reading.outcome())
        reading.class_names = reading.class_names or other.reading.class_names
    data = read_data(instances, None, reading) if others else first
    return data, None if filled[0].predictions is None else [to_row(each)["interactions"] for each in data.instances]


def _options(batch: Batch) -> str:
    return repr(Reading.of(batch.options).options)


def _read(batches: Sequence[Batch], *, is_trial: bool = False) -> Data:
    reading = Reading.of(batches[0].options)
    reading.is_trial = is_trial
    rows: list[object] = []
    predictions: list[object] = []
    for batch in batches:
        decode = row_decoder(batch.features, reading)
        rows += map(decode, batch.rows) if decode else batch.rows
        predictions += batch.predictions or ()
        if batch.found:
            reading.include(batch.found)
            reading.class_names = batch.found["class_names"] or reading.class_names
    data = read_data(rows, None, reading)
    if batches[0].predictions is None:
        return data
    return Data(data.name, with_explanations(data.instances, predictions, reading, "predictions"), reading)


def _plain(value: object) -> object:
    if plain(value) is not value:
        return plain(value)
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if is_ordered(value) else str(value)
