"""A row's interactions, from the loose format, the published one, or word scores."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from spanex_common.messages import shown
from spanex_dataset.formats import values
from spanex_dataset.formats.fields import BARE_OFFSETS, PART_NAMES
from spanex_dataset.formats.notes import BadSpanError, Reading
from spanex_dataset.formats.span_lists import is_offset_pair, spans_in
from spanex_dataset.formats.spans import span_of
from spanex_dataset.formats.values import Fields
from spanex_dataset.names import level_name, type_name
from spanex_dataset.schema import DANGLERS, LEVELS, PARTS, TYPES, Instance, Interaction, Span
from spanex_dataset.segmentation import english_words, words_of

MAX_INTERACTIONS = 10_000

Texts = tuple[str, str | None]

_PART_OF = {
    f"{name}{ending}": part for part in (0, 1) for name in PART_NAMES[part] for ending in ("", "_text", "_span")
}


def parse_interactions(items: object, instance: Instance, reading: Reading) -> tuple[Interaction, ...]:
    parsed: list[Interaction] = []
    for number, item in enumerate(spans_in(items, "the interactions"), 1):
        with reading.at(f"interaction {number}"), reading.one_span():
            parsed += parse_interaction(item, instance, reading)
        check_count(len(parsed))
    return tuple(parsed)


def parse_interaction(item: object, instance: Instance, reading: Reading) -> list[Interaction]:
    """One interaction for each annotator's judgement in `item`; or, if it has word scores, one for each word."""
    fields = values.fields_of(item, "an interaction")
    if any(_is_span_list(fields[name]) for name in _PART_OF.keys() & fields.keys()):
        return [each for line in _one_by_one(fields) for each in parse_interaction(line, instance, reading)]
    explainer = values.name_of(fields.pop("explainer", None), "explainer")
    if "word_scores" in fields:
        found = list(credited(ranked_words(fields.pop("word_scores"), instance), explainer or "word_scores"))
    else:
        texts = (instance.premise, instance.hypothesis)
        spans = _spans(fields, texts, reading)
        if not any(spans):
            raise BadSpanError(f"{shown(item)} has no span. Give one under 'premise', 'hypothesis' or both")
        found = _judged(fields, spans, instance, None if explainer == "annotation" else explainer, reading)
    reading.left_over(fields, beside_single_text=instance.hypothesis is None)
    return found


def ranked_words(scores: object, instance: Instance) -> tuple[Interaction, ...]:
    """One scored, one-sided interaction for each word, Part 1 first."""
    scores = values.list_of(scores, "word_scores")
    parts = list(map(words_of, instance.texts))
    word_count = sum(map(len, parts))
    if len(scores) != word_count:
        parts = list(map(english_words, instance.texts))  # Stored files may have a Chinese clause as one word.
    if len(scores) != sum(map(len, parts)):
        raise ValueError(
            f"there are {len(scores)} word scores for {word_count} words. "
            "Give one for each of spanex_dataset.words(text), Part 1 first"
        )
    check_count(len(scores))
    spans = []
    for part, words in enumerate(parts):
        spans += [(part, Span(start, end)) for start, end in zip(words.starts, words.ends, strict=True)]
    return tuple(
        Interaction(None if part else span, span if part else None, score=values.score_of(score))
        for (part, span), score in zip(spans, scores, strict=True)
    )


def check_count(count: int) -> None:
    if count > MAX_INTERACTIONS:
        raise ValueError(f"there are more than {MAX_INTERACTIONS:,} interactions on one instance. Keep the top ones")


def check_scores(interactions: Sequence[Interaction]) -> None:
    """An explainer ranks all of its interactions on an instance, or none."""
    ranked: dict[str | None, bool] = {}
    for number, interaction in enumerate(interactions, 1):
        if ranked.setdefault(interaction.explainer, interaction.score is not None) != (interaction.score is not None):
            raise ValueError(
                f"only some interactions have a score (number {number} differs from those before it). "
                "Give every one a score, or none"
            )


def credited(interactions: Sequence[Interaction], explainer: str) -> tuple[Interaction, ...]:
    """The interactions, with `explainer` on those that name none."""
    return tuple(replace(each, explainer=each.explainer or explainer) for each in interactions)


def _is_span_list(value: object) -> bool:
    if isinstance(value, Mapping):
        return bool(value) and all(isinstance(each, list) for each in value.values())
    return isinstance(value, list) and not is_offset_pair(value)


def _one_by_one(fields: Fields) -> Iterator[Fields]:
    """Nothing says which spans of two lists are partners, so each stands alone."""
    given = {name: fields.pop(name) for name in list(fields) if name in _PART_OF}
    for name, value in given.items():
        for span in spans_in(value, name) if _is_span_list(value) else [value]:
            names = {key: span.pop(key) for key in ("type", "annotator") if isinstance(span, dict) and key in span}
            yield Fields({**fields, **names, PARTS[_PART_OF[name]]: span})


def _spans(fields: Fields, texts: Texts, reading: Reading) -> list[Span | None]:
    if fields.keys().isdisjoint(BARE_OFFSETS):
        return [_side(fields, names, text, reading) for names, text in zip(PART_NAMES, texts, strict=True)]
    given = {key: fields.pop(key) for key in (*BARE_OFFSETS, "text") if key in fields}
    if texts[1] is not None:
        raise ValueError(f"{shown(given)} does not say which text it is in. Put it under 'premise' or 'hypothesis'")
    return [span_of(given, texts[0], PARTS[0], reading), None]


def _side(fields: Fields, names: Sequence[str], text: str | None, reading: Reading) -> Span | None:
    all_keys = " ".join(fields)
    for name in names:
        if name not in all_keys:  # As for most names, which makes this the quick way.
            continue
        start = values.take(fields, (f"start_{name}", f"{name}_start"))
        end = values.take(fields, (f"end_{name}", f"{name}_end"))
        stated = values.take(fields, (f"{name}_text", f"{name}_span"))
        if start is not None or end is not None:
            if stated is None and isinstance(fields.get(name), str):  # Beside offsets, this is the span's text.
                stated = fields.pop(name)
            return span_of([start, end], text, names[0], reading, stated)
        if name in fields:
            return span_of(fields.pop(name), text, names[0], reading, stated)
        if stated is not None:
            return span_of(stated, text, names[0], reading)
    return None


def _judged(
    fields: Fields, spans: Sequence[Span | None], instance: Instance, explainer: str | None, reading: Reading
) -> list[Interaction]:
    is_published, texts = "labels" in fields, (instance.premise, instance.hypothesis)
    has_our_ids = instance.split_source is not None or "source_type" in fields  # As in a built dataset.
    level = _class_of(fields.pop("level", None), "level", LEVELS if has_our_ids else ())
    score = values.score_of(fields.pop("score")) if "score" in fields else None
    source_id = values.name_of(fields.pop("id" if is_published else "source_id", None), "id")
    source_type = values.name_of(fields.pop("source_type", None), "source_type")
    given_partner, evidence_set = fields.pop("partner", None), values.whole_number(fields.pop("evidence_set", None))
    second = _side(fields, ("with",), texts[spans[0] is None], reading)
    if second and (all(spans) or any(span and span.start < second.end and second.start < span.end for span in spans)):
        raise BadSpanError("`with` links one span to another in the same text. They must not overlap, or have a third")

    found = []
    for given_type, annotator in _judgements(fields):
        spelling = _class_of(given_type, "type", TYPES if has_our_ids else ())
        kind = spelling and ((reading.type_map or {}).get(spelling) or type_name(spelling))
        premise, hypothesis, partner = _with_partner_apart(kind, spans, given_partner, texts, reading)
        interaction = Interaction(
            premise=premise,
            hypothesis=hypothesis,
            type=kind,
            level=level and level_name(level),
            annotator=values.annotator_of(annotator),
            explainer=explainer,
            score=score,
            partner=partner,
            source_id=source_id,
            second=second,
            evidence_set=evidence_set,
            source_type=spelling if is_published or reading.type_map is not None else source_type,
        )
        found.append(interaction)
    return found


def _judgements(fields: Fields) -> list[tuple[object, object]]:
    if "labels" not in fields:
        return [(fields.pop("type", None), fields.pop("annotator", None))]
    labels = values.list_of(fields.pop("labels"), "labels")
    if "annotators" in fields:
        annotators = values.list_of(fields.pop("annotators"), "annotators")
    else:
        annotators = [fields.pop("annotator", None)] * len(labels)
    if len(labels) != len(annotators) or not labels:
        raise ValueError(f"labels {shown(labels)} and annotators {shown(annotators)} must pair up, one or more each")
    return list(zip(labels, annotators, strict=True))


def _class_of(value: object, what: str, names: Sequence[str]) -> str | None:
    """The name that a class id stands for, or the name given."""
    return names[value] if isinstance(value, int) and 0 <= value < len(names) else values.name_of(value, what)


def _with_partner_apart(
    kind: str | None, spans: Sequence[Span | None], partner: object, texts: Texts, reading: Reading
) -> tuple[Span | None, Span | None, Span | None]:
    """Premise, hypothesis and partner. The published files give a dangler a span on its other side too."""
    if kind not in DANGLERS:
        return spans[0], spans[1], None
    own = DANGLERS.index(kind)
    if spans[own] is None:
        raise BadSpanError(f"a {kind} needs a span in the {PARTS[own]}. Add it, or change the type")
    other = spans[1 - own] or span_of(partner, texts[1 - own], PARTS[1 - own], reading)
    return (None, spans[1], other) if own else (spans[0], None, other)
