"""Instances in the row format of the published SpanEx files."""

from spanex_common.arguments import Json
from spanex_dataset.names import FEVER_LABELS
from spanex_dataset.schema import PARTS, Instance, Span


def published_row(instance: Instance) -> Json:
    relations: dict[object, Json] = {}
    for interaction in instance.interactions:
        sides: Json = {}
        for part, text, span in zip(PARTS, instance.texts, interaction.spans_with_partner, strict=False):
            start, end = span or Span(0, len(text))  # That format has no empty side.
            sides |= {f"{part}_text": text[start:end], f"start_{part}": start, f"end_{part}": end}
        relation = relations.setdefault(
            (interaction.source_id, interaction.level, *sides.values()),
            {"id": interaction.source_id, "level": interaction.level, "labels": [], "annotators": [], **sides},
        )
        relation["labels"].append(interaction.source_type or interaction.type)
        relation["annotators"].append(interaction.annotator)
    label = instance.label
    return {
        "id": instance.id,
        "original_id": instance.original_id,
        "label": FEVER_LABELS.get(label, label) if label and instance.task == "fever" else label,
        **dict(zip(PARTS, instance.texts, strict=False)),
        "relations": list(relations.values()),
    }
