"""Which `columns` to suggest, where a text is not found."""

from collections.abc import Mapping

from spanex_dataset.formats.fields import KNOWN_FIELDS, PART_NAMES
from spanex_dataset.formats.notes import Reading
from spanex_dataset.formats.read_options import option
from spanex_dataset.formats.unused import may_be_a_text

_PASSAGES = ("passage", "context", "paragraph", "document", "article", "abstract")  # Or else the columns' order holds.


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
    return f"Say which it is, as in {cure}"


def second_text_advice(reading: Reading) -> str:
    cure = reading.that_reads([{"hypothesis": name} for name in reading.field_names if name not in KNOWN_FIELDS])
    return "Drop the span, or add the text" + (f", or name it with {cure}" if cure else "")
