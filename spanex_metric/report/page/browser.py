"""The data behind the list of instances, in columns so that the page stays small. `cards.js` reads it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from spanex_common.arguments import Json
from spanex_dataset.documents import sentences_of
from spanex_dataset.schema import RELEVANT_TYPES, Instance, scheme_order
from spanex_metric.core.explanation import ANNOTATION, Explanation, grouped
from spanex_metric.report.palette import OTHER_TYPE_COLOUR, TYPE_COLOURS
from spanex_metric.report.plain_names import PlainNames
from spanex_metric.results.explained import instances_by_model
from spanex_metric.results.filtering import correctness
from spanex_metric.results.pairs import OFFSETS, WITH_OFFSETS
from spanex_metric.results.result_data import ResultData
from spanex_metric.results.rows import text_keys

_TOP_OF_A_RANKING = 50
_LONG_TEXT = 600  # Characters.
_SOURCE = ["model", "instance", "explainer", "annotator"]
_NAMED = ("model", "task", "label", "predicted", "target", "explainer", "annotator")
_NUMBERS = ("target_probability", "aopc_comp", "aopc_suff", "aopc_comp_per_word")  # In 1/10,000.

Codes = dict[str, int]


class _Lists:
    """Each distinct list of pairs once, however many models scored it."""

    def __init__(self) -> None:
        self.types: Codes = {"": 0}
        self.levels: Codes = {"": 0}
        self.lists: list[list[object]] = []

    def add(self, explanation: Explanation) -> int:
        """A list is its pairs' numbers one after another, their scores, and its full length.

        A pair's numbers are the codes of its type and level, its four offsets, and the text that each span is in.
        """
        distinct = list(dict.fromkeys(replace(each, evidence_set=None) for each in explanation.interactions))
        shown = distinct[: _TOP_OF_A_RANKING if explanation.ranked else None]
        numbers: list[int] = []
        for each in shown:
            numbers += (_code(self.types, each.merged_type), _code(self.levels, each.level))
            numbers += (*(each.premise or each.second or (0, 0)), *(each.hypothesis or each.second or (0, 0)))
            numbers += (int(each.premise is None),) * 2 if each.second else (0, 1)
        scores = [float(f"{each.score:.3g}") for each in shown if each.score is not None]
        self.lists.append([numbers, scores, len(distinct)])
        return len(self.lists) - 1


def browser_data(data: ResultData, plain: PlainNames) -> Json:
    """A card is a pair of texts. It has `rows`: one for each model, instance with those texts, and explanation."""
    rows, lists = data.explanation_rows, _Lists()
    instance_codes, keys = pd.factorize(rows.instance)
    card_codes, card_keys = pd.factorize(keys.map(text_keys(data.instances)))
    list_numbers, are_whole = zip(*_lists_of_rows(data, lists), strict=True)

    names: Json = {}
    columns: Json = {"instance": instance_codes.tolist(), "list": list_numbers}
    for column in _NAMED:
        codes, values = pd.factorize(rows[column], sort=column != "model")
        columns[column], names[column] = codes.tolist(), list(map(plain, values) if column == "model" else values)
    for column in _NUMBERS:
        columns[column] = _whole_numbers(10_000 * rows[column])
    for column in ("words", "ranked", "truncated"):
        columns[column] = rows[column].astype(int).tolist()
    columns["correct"] = _whole_numbers(correctness(data, rows).astype(float))
    columns["type"] = [_code(lists.types, name) for name in rows.type]
    columns["level"] = [_code(lists.levels, name) for name in rows.level]

    pairs = data.scored.pair_lines
    class_codes, classes = pd.factorize(pairs["class"], sort=True)
    pairs = pairs.assign(type_code=pairs.type.map(lists.types), class_code=class_codes)
    columns["synergy"] = _synergy_of_rows(rows.assign(is_whole=are_whole), pairs)
    names |= {"type": list(lists.types), "level": list(lists.levels), "class": list(classes)}
    return {
        "cards": {
            "key": list(card_keys),
            "texts": [data.instances[key].texts for key in card_keys],
            "sentences": [_starts_if_long(data.instances[key]) for key in card_keys],
        },
        "instances": {"card": card_codes.tolist(), "id": [data.instances[key].id or "" for key in keys]},
        "rows": columns,
        "lists": lists.lists,
        "names": names,
        "typesInOrder": sorted(lists.types, key=lambda kind: scheme_order([kind])),
        "colours": [TYPE_COLOURS.get(kind, OTHER_TYPE_COLOUR) for kind in lists.types],
        "relevant": RELEVANT_TYPES,
    }


def _starts_if_long(instance: Instance) -> list[int]:
    """Of the first text's sentences, which a card may fold."""
    return [each.start for each in sentences_of(instance)] if len(instance.premise) > _LONG_TEXT else []


def _lists_of_rows(data: ResultData, lists: _Lists) -> Iterator[tuple[int, bool]]:
    """Each row's list, and whether that holds all of its source's pairs, whatever their types and levels.

    A model that was explained by itself has its own instances. The others share theirs.
    """
    rows, own = data.explanation_rows, instances_by_model(data.instances, data.explained)
    lines = list(zip(*(rows[name].tolist() for name in (*_SOURCE, "type", "level", "ranked")), strict=True))
    row_counts = Counter(line[:2] for line in lines)
    numbers: dict[tuple[str, str], dict[tuple[str, ...], int]] = {}
    for model, key, *names, is_ranked in lines:
        instance, owner = own.get(model, data.instances)[key], (model if model in own else "", key)
        if owner not in numbers:
            numbers[owner] = {_names(explanation): lists.add(explanation) for explanation in grouped(instance)}
        found = numbers[owner]
        # `score` takes a list that names no source as one explanation.
        is_one = row_counts[model, key] == 1 < len(found) and all(each[:2] == (ANNOTATION, "") for each in found)
        if is_one or tuple(names) not in found:
            yield lists.add(Explanation.of(instance.interactions)), True
        else:
            yield found[tuple(names)], is_ranked


def _names(explanation: Explanation) -> tuple[str, ...]:
    annotator = "" if explanation.annotator is None else str(explanation.annotator)
    return explanation.explainer, annotator, explanation.type or "", explanation.level or ""


def _synergy_of_rows(rows: pd.DataFrame, pairs: pd.DataFrame) -> list[list[int | None]]:
    """Pair after pair: its offsets, the codes of its type and class, and its own and its controls' synergy in 1/100."""
    rows, pairs = rows.assign(line=range(len(rows))), pairs.assign(place=range(len(pairs)))
    matches = []
    for own, on in ((rows[rows.is_whole], _SOURCE), (rows[~rows.is_whole], [*_SOURCE, "type", "level"])):
        matches.append(own[[*on, "line"]].merge(pairs[[*on, "place"]], on=on)[["line", "place"]])
    pairs = pairs.fillna({name: pairs[second] for name, second in zip(OFFSETS, 2 * WITH_OFFSETS, strict=True)})
    numbers = pairs[[*OFFSETS, "type_code", "class_code"]].join((100 * pairs[["pairs", "controls"]]).round())
    as_lists = numbers.astype("Int64").to_numpy(object, na_value=None).tolist()
    lists: list[list[int | None]] = [[] for _ in range(len(rows))]
    for line, place in pd.concat(matches).sort_values("place").itertuples(index=False):
        lists[line] += as_lists[place]
    return lists


def _code(codes: Codes, name: str | None) -> int:
    return codes.setdefault(name or "", len(codes))


def _whole_numbers(values: pd.Series) -> list[int | None]:
    return list(values.round().astype("Int64").to_numpy(object, na_value=None))
