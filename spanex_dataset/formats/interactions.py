"""A row's interactions, from the loose format, the published one, or word scores."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from spanex_common.messages import located, shown
from spanex_dataset.formats import values
from spanex_dataset.names import level_name, type_name
from spanex_dataset.schema import DANGLERS, LEVELS, PARTS, TYPES, Instance, Interaction, Span
from spanex_dataset.segmentation import words_of

MAX_INTERACTIONS = 10_000
PART_NAMES = (("premise", "evidence", "sentence1", "text"), ("hypothesis", "claim", "sentence2", "text_pair"))

TypeMap = Mapping[str, str]


def parse_interactions(items: object, instance: Instance, type_map: TypeMap | None = None) -> tuple[Interaction, ...]:
    items = values.list_of(items, "the interactions")
    parsed: list[Interaction] = []
    for number, item in enumerate(items, 1):
        with located(f"interaction {number}"):
            parsed.extend(parse_interaction(item, instance, type_map))
        check_count(len(parsed))
    return tuple(parsed)


def parse_interaction(item: object, instance: Instance, type_map: TypeMap | None) -> Iterator[Interaction]:
    """One interaction for each annotator's judgement in `item`. With a `type_map`, spellings are kept."""
    fields = values.fields_of(item, "an interaction")
    texts = (instance.premise, instance.hypothesis)
    if "start" in fields or "end" in fields:
        if instance.hypothesis is not None:
            raise ValueError(f"{shown(item)} does not say which text it is in. Put it under 'premise' or 'hypothesis'")
        fields["premise"] = {key: fields.get(key) for key in ("start", "end", "text")}
    spans = [_side(fields, names, text) for names, text in zip(PART_NAMES, texts, strict=True)]
    if not any(spans):
        raise ValueError(f"{shown(item)} has no span. Give one under 'premise', 'hypothesis' or both")
    level = values.class_of(fields.get("level"), "level", LEVELS)
    explainer = values.name_of(fields.get("explainer"), "explainer")
    score = values.score_of(fields["score"]) if "score" in fields else None
    source_id = values.name_of(fields.get("id" if "labels" in fields else "source_id"), "id")

    for given_type, annotator in _judgements(fields):
        spelling = values.class_of(given_type, "type", TYPES)
        is_source = "labels" in fields or type_map is not None
        source_type = spelling if is_source else values.name_of(fields.get("source_type"), "source_type")
        kind = spelling and ((type_map or {}).get(spelling) or type_name(spelling))
        premise, hypothesis, partner = _with_partner_apart(kind, spans, fields.get("partner"), texts)
        yield Interaction(
            premise=premise,
            hypothesis=hypothesis,
            type=kind,
            level=level and level_name(level),
            annotator=values.annotator_of(annotator),
            explainer=None if explainer == "annotation" else explainer,
            score=score,
            partner=partner,
            source_id=source_id,
            source_type=source_type,
        )


def ranked_words(scores: object, instance: Instance) -> tuple[Interaction, ...]:
    """One scored, one-sided interaction for each word, Part 1 first."""
    scores = values.list_of(scores, "word_scores")
    spans = []
    for part, words in enumerate(map(words_of, instance.texts)):
        spans += [(part, Span(start, end)) for start, end in zip(words.starts, words.ends, strict=True)]
    if len(scores) != len(spans):
        raise ValueError(
            f"there are {len(scores)} word scores for {len(spans)} words. "
            "Give one for each of spanex_dataset.words(text), Part 1 first"
        )
    check_count(len(spans))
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


def _judgements(fields: Mapping[str, object]) -> list[tuple[object, object]]:
    if "labels" not in fields:
        return [(fields.get("type"), fields.get("annotator"))]
    labels = values.list_of(fields["labels"], "labels")
    annotators = values.list_of(fields.get("annotators", [None] * len(labels)), "annotators")
    if len(labels) != len(annotators) or not labels:
        raise ValueError(f"labels {shown(labels)} and annotators {shown(annotators)} must pair up, one or more each")
    return list(zip(labels, annotators, strict=True))


def _side(fields: Mapping[str, object], names: Sequence[str], text: str | None) -> Span | None:
    for name in names:
        start = fields.get(f"start_{name}", fields.get(f"{name}_start"))
        end = fields.get(f"end_{name}", fields.get(f"{name}_end"))
        stated = fields.get(f"{name}_text", fields.get(f"{name}_span"))
        span = fields.get(name, stated) if start is None and end is None else [start, end]
        if span is not None:
            inner = fields.get(name)  # Beside offsets, this is the span's text.
            return values.span_of(span, text, names[0], inner if stated is None and isinstance(inner, str) else stated)
    return None


def _with_partner_apart(
    kind: str | None, spans: Sequence[Span | None], partner: object, texts: Sequence[str | None]
) -> tuple[Span | None, Span | None, Span | None]:
    """Premise, hypothesis and partner. The published files give a dangler a span on its other side too."""
    if kind not in DANGLERS:
        return spans[0], spans[1], None
    own = DANGLERS.index(kind)
    if spans[own] is None:
        raise ValueError(f"a {kind} needs a span in the {PARTS[own]}. Add it, or change the type")
    other = spans[1 - own] or values.span_of(partner, texts[1 - own], PARTS[1 - own])
    return (None, spans[1], other) if own else (spans[0], None, other)
