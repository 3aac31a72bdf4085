"""How a pair is laid out as a brat document, and the names that brat shows."""

import re

from spanex_dataset.names import FEVER_LABELS
from spanex_dataset.schema import LEVELS, MARKED_TYPES, Instance

PAIRS_FILE = "pairs.jsonl"
RELATIONS = dict(zip(MARKED_TYPES, ("Synonym", "Antonym", "Hypernym-P1-P2", "Hypernym-P2-P1"), strict=True))
ENTITIES = {level: level.title() for level in LEVELS}
HINT_PREFIX = "Hint-"  # And then the phrase's label, such as NP.

_LINE_BREAK = re.compile("[\t\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")


def document(instance: Instance) -> tuple[str, tuple[int, int]]:
    """The text, with the gold label and each part on a line, and the offset at which each part starts."""
    label = str(instance.label)
    heading = f"Label: {FEVER_LABELS.get(label, label) if instance.task == 'fever' else label}\n"
    premise, hypothesis = (_LINE_BREAK.sub(" ", text) for text in instance.texts)
    return f"{heading}{premise}\n{hypothesis}\n", (len(heading), len(heading) + len(premise) + 1)
