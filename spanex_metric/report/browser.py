"""The data behind the instance browser, in columns so that the page stays small."""

from collections.abc import Iterable, Mapping

import pandas as pd

from spanex_common.arguments import Json
from spanex_dataset.schema import RELEVANT_TYPES, Instance, Interaction, scheme_order
from spanex_metric.core.explanation import grouped
from spanex_metric.report.palette import OTHER_TYPE_COLOUR, TYPE_COLOURS
from spanex_metric.results.pairs import OFFSETS

_RANKED_PAIRS_SHOWN = 5
_NAMED = ("model", "label", "predicted", "target", "explainer", "annotator", "type", "level")
_NUMBERS = ("target_probability", "aopc_comp", "aopc_suff", "aopc_comp_per_word")


def browser_data(
    rows: pd.DataFrame,
    pairs: pd.DataFrame,
    instances: Mapping[str, Instance],
    own: Mapping[str, Mapping[str, Instance]],
) -> Json:
    """`rows` are the explanations' own, without controls, and `pairs` are the `pair_lines`.

    A model that was explained by itself has its `own` instances. The others share theirs.
    """
    page_keys = list(zip(rows.model.where(rows.model.isin(own), ""), rows.instance, strict=True))
    shown_instances = {(model, key): own.get(model, instances)[key] for model, key in page_keys}
    page_numbers = {key: number for number, key in enumerate(shown_instances)}
    kinds = _kind_codes(shown_instances.values())
    pages, group_numbers = [], {}
    for key, instance in shown_instances.items():
        groups = []
        for number, explanation in enumerate(grouped(instance)):
            annotator = "" if explanation.annotator is None else str(explanation.annotator)
            group_numbers[key, explanation.explainer, annotator, explanation.type or "", explanation.level or ""] = (
                number
            )
            shown = explanation.interactions[: _RANKED_PAIRS_SHOWN if explanation.ranked else None]
            groups.append([explanation.explainer, annotator, [_link(each, kinds) for each in shown]])
        pages.append([instance.id or "", instance.texts, groups])

    group_keys = zip(page_keys, rows.explainer, rows.annotator, rows.type, rows.level, strict=True)
    names = {}
    columns: Json = {
        "instance": [page_numbers[key] for key in page_keys],
        "group": [group_numbers.get(key, -1) for key in group_keys],  # -1: a list that was scored whole, across types.
    }
    for column in _NAMED:
        codes, values = pd.factorize(rows[column], sort=True)
        columns[column], names[column] = codes.tolist(), list(values)
    for column in _NUMBERS:
        columns[column] = (rows[column].fillna(0) * 10_000).round().astype(int).tolist()
    for column in ("words", "ranked", "truncated"):
        columns[column] = rows[column].astype(int).tolist()
    class_codes, classes = pd.factorize(pairs["class"], sort=True)
    names["class"] = list(classes)
    columns["pairs"] = _pairs_of_rows(rows.assign(group=columns["group"]), pairs.assign(code=class_codes))
    colours = [[kind, TYPE_COLOURS.get(kind, OTHER_TYPE_COLOUR)] for kind in kinds]
    return {"instances": pages, "kinds": colours, "relevant": RELEVANT_TYPES, "names": names, "rows": columns}


def _pairs_of_rows(rows: pd.DataFrame, pairs: pd.DataFrame) -> list[list[list[int | None]]]:
    """Each pair is its four offsets, the code of its judged class, and its own and its controls' synergy in 1/100."""
    source = ["model", "instance", "explainer", "annotator"]
    rows, pairs = rows.assign(line=range(len(rows))), pairs.assign(place=range(len(pairs)))
    is_whole, matches = rows.ranked | (rows.group < 0), []
    for own, on in ((rows[is_whole], source), (rows[~is_whole], [*source, "type", "level"])):
        matches.append(own[[*on, "line"]].merge(pairs[[*on, "place"]], on=on)[["line", "place"]])
    numbers = pairs[[*OFFSETS, "code"]].join((100 * pairs[["pairs", "controls"]]).round())
    as_lists = numbers.astype("Int64").to_numpy(object, na_value=None).tolist()
    lists: list[list[list[int | None]]] = [[] for _ in range(len(rows))]
    for line, place in pd.concat(matches).sort_values("place").itertuples(index=False):
        lists[line].append(as_lists[place])
    return lists


def _kind_codes(instances: Iterable[Instance]) -> dict[str, int]:
    present: set[str] = set()
    for instance in instances:
        present.update(each.merged_type or "" for each in instance.interactions)
    in_order = sorted(present, key=lambda kind: scheme_order([kind]))
    return {kind: code for code, kind in enumerate(in_order)}


def _link(interaction: Interaction, kinds: dict[str, int]) -> list[int]:
    kind = kinds[interaction.merged_type or ""]
    return [kind, *(interaction.premise or (0, 0)), *(interaction.hypothesis or (0, 0))]
