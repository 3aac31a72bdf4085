"""A row's label and task. What a spelling means can depend on the data's other labels."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from spanex_common.messages import shown
from spanex_dataset.formats import values
from spanex_dataset.formats.notes import Reading
from spanex_dataset.formats.read_options import option
from spanex_dataset.names import is_fever_label, label_names, own_label
from spanex_dataset.schema import LABELS, Instance

_TRUTH_VALUES = {"false": 0, "true": 1}
_NO_LABEL, _DASH = "-1", "-"  # The first as SNLI and GLUE have it, and the second as SNLI's own files do.
_SNLI_IDS: dict[int | None, str] = dict(enumerate(LABELS))


def label_of(value: object, reading: Reading, *, is_pair: bool, is_claim: bool) -> str | None:
    """Numbers, and FEVER's and ANLI's spellings, are left for `with_label_names`."""
    if isinstance(value, list):
        if len(set(map(repr, value))) > 1:
            raise ValueError(f"the label is {shown(value)}, but an instance has one class. Keep one, or drop the field")
        value = value[0] if value else None
    name = values.name_of(value, "label")
    if name is None:
        return None
    number = _TRUTH_VALUES.get(name.casefold(), values.whole_number(value))
    given = reading.options.data_labels
    named = given.get(name.casefold()) or given.get(str(number))
    if named:
        name, reading.awaits_a_label = named, False
    elif (name == _DASH and not reading.is_users) or (name in (_NO_LABEL, _DASH) and (given or is_claim)):
        return None
    elif given and number is not None:
        raise ValueError(f"the label is {name}, but data_labels names only {', '.join(given)}. Name every class")
    elif is_pair and _is_class_id(value):
        if is_claim:
            raise ValueError(
                f"the label is {number}, and FEVER's classes have no agreed order. "
                f"Name them from class 0, as in {option('data_labels', 'supports,refutes,nei')}"
            )
        if number in _SNLI_IDS and not reading.is_users:  # Our own files have our own ids.
            return _SNLI_IDS[number]
        note_class_ids([value], reading)
    elif name.startswith(("[{", "[[")):
        raise ValueError(f"the label is {shown(name)}, which is no class name. Put spans under 'interactions'")
    return own_label(name)


def note_class_ids(labels: Iterable[object], reading: Reading) -> None:
    """Also those of rows that are not used, as what a number means must not depend on which are."""
    for label in filter(_is_class_id, labels):
        reading.class_ids.add(values.whole_number(label))


def with_label_names(instances: Sequence[Instance], reading: Reading) -> list[Instance]:
    """Under SpanEx's names, if the labels of the whole source are FEVER's, ANLI's or SNLI's numbers."""
    labels = sorted({instance.label for instance in instances if instance.label} - {_NO_LABEL, _DASH})
    are_pairs = any(instance.hypothesis is not None for instance in instances)
    names: dict[str, str | None] = dict(zip(labels, label_names(labels, of_pairs=are_pairs), strict=True))
    if are_pairs and reading.class_ids == _SNLI_IDS.keys() and not reading.options.data_labels:
        names |= {str(number): name for number, name in _SNLI_IDS.items()} | {_NO_LABEL: None}
        _note_snli_order(reading)
    elif not any(label.isdecimal() for label in labels) and not reading.class_ids:
        names[_NO_LABEL] = None  # Beside other numbers, it may well be a class.
    if "+" not in labels:
        names[_DASH] = None
    are_fevers = any(is_fever_label(label) and names[label] != label for label in labels)
    is_one_task = are_fevers and {"entailment", "contradiction"}.isdisjoint(labels)  # FEVER's may include "neutral".

    named = []
    for instance in instances:
        if instance.label and (is_one_task or names.get(instance.label, instance.label) != instance.label):
            task = instance.task or ("fever" if is_one_task or is_fever_label(instance.label) else None)
            instance = replace(instance, label=names.get(instance.label, instance.label), task=task)
        named.append(instance)
    return named


def _is_class_id(value: object) -> bool:
    return not isinstance(value, str) and values.whole_number(value) not in (None, -1)


def _note_snli_order(reading: Reading) -> None:
    if reading.class_names != LABELS:
        reading.remark(
            f"The labels 0, 1 and 2 are read as SNLI's: 0 entailment, 1 neutral, 2 contradiction, and -1 none. "
            f"If they mean something else, name them from class 0, as in {option('data_labels', 'a,b,c')}."
        )
    reading.class_names = LABELS
