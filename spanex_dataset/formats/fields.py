"""The names of the fields that we read."""

from itertools import chain, product

PART_NAMES = (("premise", "evidence", "sentence1", "text"), ("hypothesis", "claim", "sentence2", "text_pair"))
TEXT_FIELDS = frozenset(chain(*PART_NAMES))
LABEL_FIELDS = ("label", "gold_label")
LIST_FIELDS = ("interactions", "relations")

SPAN_PATTERNS = ("start_{}", "end_{}", "{}_start", "{}_end", "{}_text", "{}_span")
SPAN_FIELDS = frozenset(pattern.format(name) for pattern, name in product(SPAN_PATTERNS, {*TEXT_FIELDS, "with"}))
BARE_OFFSETS = ("start", "end")  # Into a single text.

TREE_PATTERN = "{}_parse"  # A text's constituency tree.
TREE_FIELDS = frozenset(map(TREE_PATTERN.format, TEXT_FIELDS))
PART_PATTERNS = (*SPAN_PATTERNS, TREE_PATTERN)  # All that is named after a text.

_ORIGIN_FIELDS = ("id", "original_id", "task", "split", "split_source", "evidence_source", "spanex_format")
_FURTHER_FIELDS = ("evidence_sentences", "fixed", "prompt_fields")
INSTANCE_FIELDS = TEXT_FIELDS | TREE_FIELDS | {*LABEL_FIELDS, *_ORIGIN_FIELDS, *_FURTHER_FIELDS}
JUDGEMENT_FIELDS = frozenset({"type", "level", "score", "labels"})
SOURCE_FIELDS = frozenset({"annotator", "annotators", "explainer"})
INTERACTION_FIELDS = SPAN_FIELDS | JUDGEMENT_FIELDS | SOURCE_FIELDS | {*BARE_OFFSETS}
KNOWN_FIELDS = INSTANCE_FIELDS | INTERACTION_FIELDS | {*LIST_FIELDS, "word_scores"}
