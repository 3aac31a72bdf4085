"""Recover each instance's split by looking it up in the corpus that it came from."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from spanex_common.messages import located
from spanex_dataset.building.corpora import Corpus
from spanex_dataset.formats import values
from spanex_dataset.formats.fever import without_codes
from spanex_dataset.formats.fields import PART_NAMES
from spanex_dataset.schema import Instance

Key = tuple[str, ...]


def with_splits(instances: Sequence[Instance], corpora: Iterable[Corpus]) -> list[Instance]:
    """Every instance with a split: its own, the one it is found in, or else `test`, marked unverified."""
    wanted: set[Key] = set()
    for instance in instances:
        if instance.split is None:
            wanted.update(_instance_keys(instance))
    found: dict[Key, set[str]] = defaultdict(set)
    for corpus in corpora:
        for split, records in corpus.items():
            for record in records:
                with located(record.place):
                    for key in wanted.intersection(_row_keys(record.row)):
                        found[key].add(split)

    def placed(instance: Instance) -> Instance:
        if instance.split is not None:
            return replace(instance, split_source=instance.split_source or "given")
        splits = next((found[key] for key in _instance_keys(instance) if key in found), set())
        if splits == {"train"}:
            return replace(instance, split="train", split_source="located")
        # A pair that is in the training split as well may have been trained on.
        return replace(
            instance, split="test", split_source="located" if splits and "train" not in splits else "unverified"
        )

    return [placed(instance) for instance in instances]


def _instance_keys(instance: Instance) -> list[Key]:
    if instance.task == "fever":
        return _claim_keys(str(instance.hypothesis), [instance.original_id])
    return [("pair", *map(_normalised, instance.texts))]


def _row_keys(row: object) -> list[Key]:
    fields = values.fields_of(row, "a row")
    premise, hypothesis = (values.first_of(fields, names) for names in PART_NAMES)
    if "claim" in fields:
        identifiers = [values.name_of(fields.get(name), name) for name in ("original_id", "id")]
        return _claim_keys(str(fields["claim"]), identifiers)
    if premise is None and hypothesis is None:
        raise ValueError("there is neither a premise and hypothesis nor a claim. Give SNLI or FEVER in its own columns")
    return [("pair", _normalised(str(premise)), _normalised(str(hypothesis)))]


def _claim_keys(claim: str, identifiers: Sequence[str | None]) -> list[Key]:
    """The most telling key first. An id alone could match by chance, so it only picks among equal claims."""
    claim = _normalised(without_codes(claim))
    return [*(("claim", claim, identifier) for identifier in identifiers if identifier), ("claim", claim)]


def _normalised(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())
