"""Long texts: their sentences, evidence as sets of those, and the part that is left as it is."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, combinations, pairwise
from numbers import Integral, Real
from typing import cast

from spanex_common.messages import shown
from spanex_dataset.schema import PARTS, Instance, Interaction, Span
from spanex_dataset.segmentation import is_unspaced, sentence_starts

NONE = "none"
FIXED_PARTS = (*PARTS, NONE)

_LONGEST_UNSPACED_TOKEN = 8
_MOST_LINKS = 10  # From one instance's evidence.


def starts_when_joined(items: Sequence[str], *, are_sentences: bool) -> tuple[int, ...]:
    """With a space between them. A list of single tokens has no sentences."""
    is_prose = any(
        len(each.split()) > 1 or (len(each) > _LONGEST_UNSPACED_TOKEN and is_unspaced(each)) for each in items
    )
    return (0, *accumulate(len(each) + 1 for each in items[:-1])) if are_sentences or is_prose else ()


def sentences_of(instance: Instance, part: int = 0) -> list[Span]:
    """Without the spaces around each. One of a list may be empty."""
    text = instance.texts[part]
    spans = []
    for start, end in pairwise([*((part == 0 and instance.sentence_starts) or sentence_starts(text)), len(text)]):
        end = start + len(text[start:end].rstrip())
        spans.append(Span(end - len(text[start:end].lstrip()), end))
    return spans


def with_sentence_starts(instance: Instance, starts: Sequence[object]) -> Instance:
    offsets = tuple(int(start) for start in starts if isinstance(start, Integral))
    if offsets[:1] != (0,) or list(starts) != sorted(offsets) or offsets[-1] > len(instance.premise):
        raise ValueError(f"sentence_starts is {shown(starts)}. Give offsets into the first text, in order from 0")
    return replace(instance, sentence_starts=offsets)


def evidence_spans(instance: Instance, listed: Sequence[object]) -> list[dict[str, object]]:
    """From the numbers of sentences, or several alternative lists of them, to a row's interactions."""
    sentences = sentences_of(instance)
    sets = [each for each in listed if isinstance(each, list | tuple)]
    found = []
    for place, numbers in enumerate(sets if len(sets) == len(listed) else [listed]):
        for number in numbers:
            is_a_number = isinstance(number, Real) and not isinstance(number, bool)
            if not (is_a_number and number in range(len(sentences)) and list(numbers).count(number) == 1):
                raise ValueError(
                    f"evidence_sentences has {shown(number)} in {shown(numbers)}, and the text has {len(sentences):,} "
                    "sentences. Give each one's number from 0, once, as in [0, 2] or [[0, 2], [1]], and no mask"
                )
            start, end = sentences[int(cast(float, number))]
            span = {"start": start, "end": end, "text": instance.premise[start:end]}
            found.append({"premise": span, "evidence_set": place})
    return found


def with_evidence_links(interactions: Sequence[Interaction]) -> list[Interaction]:
    """In place of the spans of evidence sets, links between two of one set and text: the commonest and closest."""
    sets = defaultdict(list)
    for each in interactions:
        if each.evidence_set is not None:
            sets[each.explainer, each.annotator, each.evidence_set].append(replace(each, evidence_set=None))
    links: Counter[Interaction] = Counter()
    for members in sets.values():
        for one, other in combinations(sorted(set(members), key=_place)[: 2 * _MOST_LINKS], 2):
            if bool(one.premise) == bool(other.premise):
                links[replace(one, second=other.premise or other.hypothesis)] += 1

    def order(link: Interaction) -> tuple[int, int, str]:
        first, second = (_place(half) for half in link.halves)
        return -links[link], second.start - first.end, repr(link)

    commonest = sorted(links, key=order)
    return [*(each for each in interactions if each.evidence_set is None), *commonest[:_MOST_LINKS]]


def _place(interaction: Interaction) -> Span:
    return interaction.premise or interaction.hypothesis or Span(0, 0)


def with_fixed_part(instance: Instance, asked: str | None) -> Instance:
    """Unless a part is `asked` for, the row alone decides: evidence in a document is evidence for its claim."""
    fixed = asked or instance.fixed
    if instance.hypothesis is None:
        if fixed == "premise":
            raise ValueError(f"{shown(instance.premise)} is a single text, so it cannot be fixed. Leave that out.")
        fixed = None
    elif fixed is None and instance.annotations:
        is_evidence = all(
            (each.type, each.hypothesis, each.score) == (None, None, None) for each in instance.annotations
        )
        fixed = "hypothesis" if is_evidence and len(sentences_of(instance)) > 1 else None
    return instance if fixed == instance.fixed else replace(instance, fixed=fixed)
