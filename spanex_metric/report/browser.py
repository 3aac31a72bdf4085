"""The data behind the instance browser, in columns so that the page stays small."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from spanex_dataset.schema import RELEVANT_TYPES, Instance, Interaction, scheme_order
from spanex_metric.core.explanation import grouped
from spanex_metric.report.palette import OTHER_TYPE_COLOUR, TYPE_COLOURS

_RANKED_PAIRS_SHOWN = 5
_NAMED = ("model", "label", "predicted", "explainer", "annotator", "type", "level")
_NUMBERS = ("probability", "aopc_comp", "aopc_suff", "aopc_comp_per_word")


def browser_data(rows: pd.DataFrame, instances: Mapping[str, Instance]) -> dict[str, Any]:
    """`rows` are the explanations' own, without baselines."""
    present = {each.merged_type or "" for instance in instances.values() for each in instance.interactions}
    kinds = {kind: code for code, kind in enumerate(sorted(present, key=lambda kind: scheme_order([kind])))}
    pages, groups = [], {}
    for key in dict.fromkeys(rows.instance):
        instance = instances[key]
        own: list[Any] = []
        for explanation in grouped(instance):
            annotator = "" if explanation.annotator is None else str(explanation.annotator)
            groups[key, explanation.explainer, annotator, explanation.type or "", explanation.level or ""] = len(own)
            shown = explanation.interactions[: _RANKED_PAIRS_SHOWN if explanation.ranked else None]
            own.append([explanation.explainer, annotator, [_link(each, kinds) for each in shown]])
        pages.append([instance.id or "", instance.texts, own])

    names = zip(rows.instance, rows.explainer, rows.annotator, rows.type, rows.level, strict=True)
    named = {name: pd.factorize(rows[name], sort=True) for name in _NAMED}
    return {
        "instances": pages,
        "kinds": [[kind, TYPE_COLOURS.get(kind, OTHER_TYPE_COLOUR)] for kind in kinds],
        "relevant": RELEVANT_TYPES,
        "names": {name: list(values) for name, (_, values) in named.items()},
        "rows": {
            "instance": pd.factorize(rows.instance)[0].tolist(),
            "group": [groups.get(name, -1) for name in names],  # -1: a list that was scored whole, across types.
            **{name: codes.tolist() for name, (codes, _) in named.items()},
            **{name: (rows[name].fillna(0) * 10_000).round().astype(int).tolist() for name in _NUMBERS},
            **{name: rows[name].astype(int).tolist() for name in ("words", "ranked", "truncated")},
        },
    }


def _link(interaction: Interaction, kinds: dict[str, int]) -> list[int]:
    kind = kinds[interaction.merged_type or ""]
    return [kind, *(interaction.premise or (0, 0)), *(interaction.hypothesis or (0, 0))]
