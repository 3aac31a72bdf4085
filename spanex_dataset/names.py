"""Recognise labels, levels and interaction types by their meaning, however they are spelt."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import product

from spanex_dataset.schema import DANGLERS, LABELS, LEVELS

FEVER_LABELS = dict(zip(LABELS, ("supports", "nei", "refutes"), strict=True))

TWO_WAY = "not_entailment"  # Neutral or contradiction.

_FEVER_SPELLINGS = {
    **dict.fromkeys(("supports", "supported", "support"), "entailment"),
    **dict.fromkeys(("nei", "notenoughinfo", "notenoughinformation", "noinfo"), "neutral"),
    **dict.fromkeys(("refutes", "refuted", "refute", "contradict", "contradicts"), "contradiction"),
}
_LABEL_SPELLINGS = {**{label: label for label in LABELS}, **_FEVER_SPELLINGS}
_ANLI_LETTERS = {label[0]: label for label in LABELS}
_OTHER_SPELLINGS = {"neg": "negative", "pos": "positive"} | dict.fromkeys(("notentailment", "nonentailment"), TWO_WAY)
_SPLITS = {"train": "train", "test": "test", **dict.fromkeys(("validation", "valid", "val", "dev"), "validation")}
_SIDES = (
    ("p", "p1", "premise", "part1", "evidence"),
    ("h", "p2", "hyp", "hypothesis", "part2", "claim"),
)


def _type_spellings() -> dict[str, str]:
    spellings = {"synonym": "synonym", "antonym": "antonym", "synonymsys": "synonym_sys"}
    # In "hypernym-p-2-h" the 2 means "to". The side named first holds the more general span.
    for one, link, two in product(_SIDES[0], ("", "2", "to"), _SIDES[1]):
        spellings[f"hypernym{one}{link}{two}"] = "hypernym_p1_p2"
        spellings[f"hypernym{two}{link}{one}"] = "hypernym_p2_p1"
    for dangler, sides in zip(DANGLERS, _SIDES, strict=True):
        for system, side in product(("", "sys", "system"), sides):
            spellings[f"dangler{system}{side}"] = dangler
    return spellings


_TYPE_SPELLINGS = _type_spellings()


def squeezed(name: str) -> str:
    """The name without case or separators."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


@lru_cache(maxsize=1024)
def own_label(name: str) -> str:
    """The label in lower case."""
    return squeezed(name) if squeezed(name) in LABELS else unicodedata.normalize("NFC", name).strip().casefold()


@lru_cache(maxsize=1024)
def label_name(name: str) -> str:
    """SpanEx's name for a label that is known to be NLI's or FEVER's."""
    return _LABEL_SPELLINGS.get(squeezed(name), own_label(name))


def label_names(names: Sequence[str], *, of_pairs: bool = True) -> list[str]:
    """A whole set of labels: "support" is not FEVER's beside "sales", nor is "c" ANLI's beside "a"."""
    keys = set(map(squeezed, names))
    if of_pairs and keys <= _ANLI_LETTERS.keys() and keys != {"n"}:  # By itself, that is as likely "no".
        return [_ANLI_LETTERS[squeezed(name)] for name in names]
    clear_verdicts = {_FEVER_SPELLINGS[key] for key in keys - {"support", "refute"} if key in _FEVER_SPELLINGS}
    has_no_others = keys <= {*_LABEL_SPELLINGS, "disputed"} and (of_pairs or not keys <= {"support", "neutral"})
    are_fever = has_no_others or len(clear_verdicts) > 1
    return list(map(label_name if are_fever else own_label, names))


@lru_cache(maxsize=1024)
def label_meaning(name: str) -> str:
    """What a model's class and a gold label are matched by, as each was named by its own set."""
    key = squeezed(name)
    return _ANLI_LETTERS.get(key) or _OTHER_SPELLINGS.get(key) or label_name(name)


def split_name(name: str) -> str | None:
    """The split that a word stands for, if any."""
    return _SPLITS.get(name.casefold())


def splits_named_in(file_name: str) -> set[str]:
    return set(filter(None, map(split_name, re.findall("[a-z]+", file_name.lower()))))


@lru_cache(maxsize=1024)
def level_name(name: str) -> str:
    key = squeezed(name).removesuffix("level")
    return key if key in LEVELS else name.casefold()


def is_fever_label(name: str) -> bool:
    return squeezed(name) in _FEVER_SPELLINGS


@lru_cache(maxsize=1024)
def type_name(name: str) -> str:
    """SpanEx's name for an interaction type; any other type keeps its own."""
    key = squeezed(name)
    return "synonym_sys" if key.startswith("synonymsystem") else _TYPE_SPELLINGS.get(key, name.strip())


@lru_cache(maxsize=4096)
def column_name(name: str) -> str:
    return re.sub(r"[\s.-]+", "_", name.strip().casefold())
