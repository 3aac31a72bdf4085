"""Fields that nothing read: which are plainly harmless, and what to say of the others."""

import re
from collections.abc import Container, Mapping
from difflib import get_close_matches
from itertools import islice

from spanex_common.messages import shown
from spanex_dataset.formats.fields import KNOWN_FIELDS, TEXT_FIELDS
from spanex_dataset.formats.read_options import option
from spanex_dataset.formats.values import is_missing
from spanex_dataset.schema import PARTS
from spanex_dataset.segmentation import is_unspaced

_MOST_NAMED = 100
_MOST_ADVISED = 10

Unused = tuple[str, object]  # Where a field was first met, and its value there.

_SECOND_TEXTS = ("question", "query", "statement", "aspect", "target", "topic")
_LIKE_A_SPAN = re.compile(r"[0-9]+$|\[[0-9]|\{.*(start|begin|premise|hypothesis)")
_REMARKS = re.compile(r"(\w+_)?(comments?|notes?|explanation|justification|at|date|time|timestamp)(_[0-9]+)?")
_HARMLESS = re.compile(r"_\w+|\w+_parse|annotator_labels|input_ids|token_type_ids|attention_mask")
_BESIDE_ANLIS_PAIRS = ("reason", "tag", "model_label", "emturk")
# Harmless unless one holds a sentence or a list. An id of a person, a class or a span is not: it may be meant as ours.
_BOOKKEEPING = re.compile(
    r"(?!annotator|worker|rater|user|label|class|(premise|hypothesis|start|end)_(idx|index))"
    r"((\w+_|u|gu|uu|q|s|pair|caption|prompt|doc|example)?id|unnamed.*"
    r"|(\w+_)?(idx|index|row|number|url|time|timestamp|date|at|year|version|length)"
    r"|source|dataset|genre|domain|lang|language|meta|metadata|comments?|notes?|file|filename|document|instance"
    r"|verifiable)"
)


def may_be_a_text(name: str, value: object) -> bool:
    is_ours = name in KNOWN_FIELDS and name not in TEXT_FIELDS
    if is_ours or not isinstance(value, str) or _HARMLESS.fullmatch(name) or _REMARKS.fullmatch(name):
        return False
    return _is_prose(value) or (name in _SECOND_TEXTS and any(map(str.isalpha, value)))


def _is_prose(value: object) -> bool:
    return isinstance(value, str) and (len(value.split(maxsplit=2)) > 2 or is_unspaced(value))


def is_harmless(name: str, value: object, *, beside_single_text: bool) -> bool:
    if is_missing(value) or value in ([], {}) or _HARMLESS.fullmatch(name):
        return True
    if name in _BESIDE_ANLIS_PAIRS:
        return not beside_single_text
    return bool(_BOOKKEEPING.fullmatch(name)) and not _is_prose(value) and not isinstance(value, list)


def unused_notes(fields: Mapping[str, Unused], filled: Container[str]) -> list[str]:
    """One for each field that seems meant as one of ours, and one for all the others."""
    notes: list[str] = []
    others = []
    for name, (place, value) in islice(fields.items(), _MOST_NAMED):
        is_inner = "interaction " in place
        ours = _meant_as(name, value, "" if is_inner else "_text") if len(notes) < _MOST_ADVISED else None
        if ours and (is_inner or ours not in filled):
            cure = option("columns", f"{ours}={name}")
            notes.append(f"{place}: {shown(name)} is not used. If it is the {ours}, give {cure}.")
        else:
            others.append(name)
    if others:
        more = f" and {len(fields) - _MOST_NAMED:,} more" if len(fields) > _MOST_NAMED else ""
        unknown = [name for name in others if name not in KNOWN_FIELDS]
        cure = f" To read one, name it as in {option('columns', f'FIELD={unknown[0]}')}." if unknown else ""
        notes.append(f"{fields[others[0]][0]}: not used: {', '.join(map(shown, others))}{more}.{cure}")
    return notes


def _meant_as(name: str, value: object, span_ending: str) -> str | None:
    if name in ("labels", "label_text"):
        return "label"
    if name in KNOWN_FIELDS:
        return None
    stem, _, ending = name.partition("_")
    if isinstance(value, list) and _LIKE_A_SPAN.match(str(value[0])) and not _BOOKKEEPING.fullmatch(name):
        return stem + span_ending if stem in PARTS else "interactions"
    for part in PARTS:
        if stem and part.startswith(stem) and f"{part}_{ending}" in KNOWN_FIELDS:  # As in hyp_text.
            return f"{part}_{ending}"
    near = get_close_matches(name[:100], sorted(KNOWN_FIELDS), n=1, cutoff=0.8)
    return near[0] if near else None
