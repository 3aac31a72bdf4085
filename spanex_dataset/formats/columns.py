"""A user's fields under our names, and which `columns` to suggest where a text is not found."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from spanex_dataset import prompt_fields
from spanex_dataset.formats import values
from spanex_dataset.formats.cells import list_in
from spanex_dataset.formats.fields import INTERACTION_FIELDS, KNOWN_FIELDS, PART_NAMES, PART_PATTERNS, TEXT_FIELDS
from spanex_dataset.formats.notes import Reading
from spanex_dataset.formats.read_options import NONE, option
from spanex_dataset.formats.unused import may_be_a_text
from spanex_dataset.formats.values import Fields

_PASSAGES = ("passage", "context", "paragraph", "document", "article", "abstract")  # Or else the columns' order holds.


class Renaming:
    """`columns` goes from our names to theirs. A text's name carries over to its spans, as in `passage_start`."""

    def __init__(self, columns: Mapping[str, str], reading: Reading) -> None:
        self._reading = reading
        self._ours: dict[str, str] = {}
        self._unwanted = {ours for ours, theirs in columns.items() if theirs == NONE}
        columns = {ours: theirs for ours, theirs in columns.items() if theirs != NONE}
        for ours, theirs in columns.items():
            for pattern in PART_PATTERNS if ours in TEXT_FIELDS else ():
                self._ours[pattern.format(theirs)] = pattern.format(ours)
        self._ours |= {theirs: ours for ours, theirs in columns.items()}
        self._inner = {theirs: ours for theirs, ours in self._ours.items() if ours in TEXT_FIELDS | INTERACTION_FIELDS}

    def part_of(self, name: str) -> int | None:
        """Which text, 0 or 1, the user's field of that name is."""
        return next((part for part, names in enumerate(PART_NAMES) if self._ours.get(name, name) in names), None)

    def row(self, fields: Fields) -> Fields:
        prompt_fields.gather(fields, self._reading.options.prompt_fields, self._reading.options.columns, KNOWN_FIELDS)
        for name in self._unwanted:
            fields.pop(name, None)
        return self._renamed(fields, self._ours)

    def interactions(self, items: object) -> object:
        """What is not a list of objects is left for the parser to refuse."""
        if not (self._reading.options.columns or self._inner) or not values.is_ordered(items):
            return items
        return [self._interaction(item) if isinstance(item, Mapping) else item for item in items]

    def _interaction(self, item: object) -> Fields:
        fields = values.fields_of(item, "an interaction")
        self._reading.field_names |= dict.fromkeys(fields)
        renamed = self._renamed(fields, self._inner)
        return fields if "start" in fields and "text" in fields and "text" in self._inner else renamed

    def _renamed(self, fields: Fields, ours: Mapping[str, str]) -> Fields:
        if not ours:
            return fields
        renamed = Fields({ours[name]: value for name, value in fields.items() if name in ours})
        for name, value in fields.items():
            if name not in ours:
                renamed[f"{name} (replaced)" if name in renamed else name] = value
        return renamed


def with_inner_fields(fields: Fields, wanted: Iterable[str]) -> Fields:
    """A name such as `responses.spans` reaches into an object, or a list of them. Its other fields come up too."""
    for name in wanted:
        while name not in fields:
            outer = next((key for key in fields if name.startswith(f"{key}_") and _inner(fields[key])), None)
            if outer is None:
                break
            fields.update({f"{outer}_{key}": value for key, value in _inner(fields.pop(outer)).items()})
    return fields


def _inner(value: object) -> Mapping[str, object]:
    value = list_in(value) if isinstance(value, str) else value  # A table's cell.
    if isinstance(value, Mapping):
        return values.fields_of(value, "a field")
    lists = defaultdict(list)
    for item in value if isinstance(value, list) else ():
        for key, inner in _inner(item).items():
            lists[key].append(inner)
    return lists


def no_text_advice(fields: Mapping[str, object], reading: Reading) -> str:
    texts: dict[str, str] = {}
    for name, value in fields.items():
        inner = {f"{name}.{key}": each for key, each in value.items()} if isinstance(value, Mapping) else {name: value}
        texts |= {key: str(each) for key, each in inner.items() if key not in KNOWN_FIELDS and may_be_a_text(key, each)}
    names = sorted(texts, key=lambda name: name not in _PASSAGES)
    choices = [{"premise": name} for name in names]
    if len(names) > 1 and fields.keys().isdisjoint(PART_NAMES[1]):
        one, two = names[:2]
        is_a_pair = len(names) == 2 and texts[one] not in texts[two] and texts[two] not in texts[one]
        choices = [{"premise": one, "hypothesis": two}, {"premise": two, "hypothesis": one}] if is_a_pair else []
    cure = reading.that_reads(choices) or option("columns", "premise=FIELD")
    return f"Say which it is, as in {cure}" + (", or the other way round" if "hypothesis=" in cure else "")


def second_text_advice(reading: Reading) -> str:
    cure = reading.that_reads([{"hypothesis": name} for name in reading.field_names if name not in KNOWN_FIELDS])
    return "Drop the span, or add the text" + (f", or name it with {cure}" if cure else "")
