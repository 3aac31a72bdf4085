"""A row's label and task. What a spelling means can depend on the data's other labels."""

from collections.abc import Sequence
from dataclasses import replace

from spanex_common.messages import shown
from spanex_dataset.formats import values
from spanex_dataset.formats.notes import Reading
from spanex_dataset.formats.read_options import option
from spanex_dataset.names import is_fever_label, label_names, own_label
from spanex_dataset.schema import LABELS, Instance

_TRUTH_VALUES = {"false": 0, "true": 1}
_NO_LABEL = ("-1", "-")  # SNLI's two ways to say that there is no gold label.


def label_of(value: object, reading: Reading, *, is_pair: bool, is_claim: bool) -> str | None:
    """FEVER's and ANLI's spellings are left for `with_label_names`."""
    name = values.name_of(value, "label")
    if name is None:
        return None
    number = _TRUTH_VALUES.get(name.casefold(), values.whole_number(value))
    given = reading.options.data_labels
    named = given.get(name.casefold()) or given.get(str(number))
    if named:
        name, reading.awaits_a_label = named, False
    elif name in _NO_LABEL:
        if number and not is_pair:
            cure = option("data_labels", "-1=negative,1=positive")
            reading.remark(f"the label -1 is read as no label. If it is a class, give {cure}.")
        return None
    elif given and number is not None:
        raise ValueError(f"the label is {name}, but data_labels names only {', '.join(given)}. Name every class")
    elif is_pair and number is not None and not isinstance(value, str | bool):
        name = _nli_class(number, reading, is_claim=is_claim)
    elif name.startswith(("[{", "[[")):
        raise ValueError(f"the label is {shown(name)}, which is no class name. Put spans under 'interactions'")
    return own_label(name)


def with_label_names(instances: Sequence[Instance]) -> list[Instance]:
    """FEVER's and ANLI's labels under SpanEx's names, if the labels as a whole are theirs."""
    labels = sorted({instance.label for instance in instances if instance.label})
    are_pairs = any(instance.hypothesis is not None for instance in instances)
    names = dict(zip(labels, label_names(labels, of_pairs=are_pairs), strict=True))
    named = []
    for instance in instances:
        if instance.label and names[instance.label] != instance.label:
            task = instance.task or ("fever" if is_fever_label(instance.label) else None)
            instance = replace(instance, label=names[instance.label], task=task)
        named.append(instance)
    return named


def _nli_class(number: int, reading: Reading, *, is_claim: bool) -> str:
    if is_claim:
        raise ValueError(
            f"the label is {number}, and FEVER's classes have no agreed order. "
            f"Name them from class 0, as in {option('data_labels', 'supports,refutes,nei')}"
        )
    if not 0 <= number < len(LABELS):
        raise ValueError(
            f"label {number} is not a class id ({values.numbered(LABELS)}). "
            f"Name your classes from class 0, as in {option('data_labels', 'a,b,c,d')}"
        )
    reading.remark(
        f"numbers as labels are read as SNLI's: {values.numbered(LABELS)}, and -1 none. "
        f"If they mean something else, name them from class 0, as in {option('data_labels', 'no,yes')}."
    )
    reading.assumed_class_order, reading.class_names = True, LABELS
    return LABELS[number]
