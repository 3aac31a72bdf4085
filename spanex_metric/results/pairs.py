"""The rows of the synergy test: their columns, how they are made, and each pair beside its controls."""

from collections.abc import Sequence
from itertools import repeat

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from spanex_dataset.schema import PARTS
from spanex_metric.core.cases import PairName, pair_name
from spanex_metric.core.donors import shares_words
from spanex_metric.core.explanation import ANNOTATION
from spanex_metric.core.game import Game
from spanex_metric.core.pair_tests import PairTest, pair_tests
from spanex_metric.core.swaps import Slots
from spanex_metric.core.synergy import Pair, class_of_type, crossed_pairs, synergies
from spanex_metric.core.target import verdict_class
from spanex_metric.models.model import Model
from spanex_metric.results.compact import Compact
from spanex_metric.results.rows import with_numbered_annotators

OFFSETS = ["premise_start", "premise_end", "hypothesis_start", "hypothesis_end"]
WITH_OFFSETS = ["with_start", "with_end"]
CROSSED_SCORES = CROSSED, CROSSOVER = "crossed", "crossover"
PAIR_SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in ("model", "instance")),
        ("row", pa.int64()),
        *((name, pa.string()) for name in ("id", "explainer", "annotator", "type", "level", "control")),
        *((name, pa.int32()) for name in OFFSETS),
        ("class", pa.string()),
        ("synergy", pa.float64()),
        ("pair", pa.int32()),
        *((name, pa.bool_()) for name in ("judged", "floored")),
        *((name, pa.string()) for name in ("task", "skipped", "block")),
        *((name, pa.float64()) for name in CROSSED_SCORES),
        ("shares_words", pa.bool_()),
        *((name, pa.int32()) for name in WITH_OFFSETS),
    ]
)
PAIR_KEY = ["model", "instance", "explainer", "pair"]
SYNERGY_GROUP = ["model", "explainer", "task", "type", "level"]
SYNERGY_SCORES = ("pairs", "controls", "difference")

_NAMES = ("task", "annotator", "type", "level")

Row = dict[str, object]


def pair_rows(model: Model, game: Game, target: str | None) -> list[Row]:
    """A row for each pair or control and each class, and one for each interaction that is skipped."""
    instance = game.case.instance
    shared = {"model": model.name, "instance": game.case.key, "id": instance.id, "task": instance.task}
    rows: list[Row] = []
    asked: list[tuple[PairTest, str | None, Pair]] = []
    for test in pair_tests(game):
        if test.skipped:
            rows.append({**shared, **_names(test), **_given_offsets(test), "skipped": test.skipped})
        else:
            asked.append((test, None, test.words))
            asked += [(test, control.kind, control.words) for control in test.controls]

    measured = synergies(game, [words for _, _, words in asked], [test.aside for test, _, _ in asked])
    classes = model.class_names(len(game.intact()))
    crossed = _crossed(game, [test for test, control, _ in asked if control is None])
    all_words = game.reader.words
    followed = {each: verdict_class(game, target, is_peoples=each) for each in (True, False)}
    for (test, control, words), *found in zip(asked, *(each.tolist() for each in measured), strict=True):
        by_class, floored, supported = found
        judged = class_of_type(test.interaction.merged_type)
        if judged not in classes:
            index = followed[test.explainer == ANNOTATION and test.interaction.score is None]
            judged = classes[supported if index is None else index]
        names = {**shared, **_names(test), **_offsets(game, test, words), "control": control, "floored": floored}
        names["shares_words"] = control is None and shares_words(all_words, Slots.of(game.layout, words))
        further = crossed.get(pair_name(test.interaction)) if control is None else None
        for name, value, more in zip(classes, by_class, further or repeat({}), strict=False):
            rows.append({**names, "class": name, "synergy": value, "judged": name == judged, **more})
    return rows


def _crossed(game: Game, tests: Sequence[PairTest]) -> dict[PairName, list[Row]]:
    """The further columns of each pair that has a donor, class by class."""
    pairs = {}
    for test in tests:
        name = pair_name(test.interaction)
        if name in game.case.crossings:
            pairs[name] = test.words, game.case.crossings[name], test.aside

    columns: dict[PairName, list[Row]] = {}
    measured = crossed_pairs(game, list(pairs.values()))
    for (name, (_, crossing, _)), crossed, crossover in zip(pairs.items(), *measured, strict=True):
        by_class = zip(crossed.tolist(), crossover.tolist(), strict=True)
        columns[name] = [{"block": crossing.block, CROSSED: one, CROSSOVER: other} for one, other in by_class]
    return columns


def measured_pairs(pairs: Compact) -> pa.Table:
    return with_numbered_annotators(pairs.read(pc.field("skipped").is_null()).drop_columns("skipped"))


def skipped_pairs(pairs: Compact) -> pa.Table:
    unmeasured = ["control", "class", "synergy", "judged", "floored", "block", *CROSSED_SCORES, "shares_words"]
    return with_numbered_annotators(pairs.read(pc.field("skipped").is_valid()).drop_columns(unmeasured))


def pair_lines(pairs: Compact) -> pd.DataFrame:
    """A line for each pair, on its judged class: its own synergy, its controls' mean, and their difference.

    An absent name is "", and a pair without a control has neither of the last two. It is `floored` if a control is.
    """
    is_judged, is_own = pc.field("judged"), pc.field("control").is_null()
    of_controls = pairs.read(is_judged & ~is_own, [*PAIR_KEY, "synergy", "floored"]).to_pandas()
    controls = of_controls.groupby(PAIR_KEY).agg(controls=("synergy", "mean"), control_floored=("floored", "any"))
    measures = ["class", "synergy", "floored", "block", *CROSSED_SCORES, "shares_words"]
    own = pairs.read(is_judged & is_own, [*PAIR_KEY, *_NAMES, *OFFSETS, *WITH_OFFSETS, *measures])
    lines = own.combine_chunks().to_pandas().fillna(dict.fromkeys(_NAMES, "")).rename(columns={"synergy": "pairs"})
    lines = lines.merge(controls.reset_index(), how="left", on=PAIR_KEY)
    lines["floored"] |= lines.pop("control_floored").eq(True)
    return lines.assign(difference=lines.pairs - lines.controls)


def _names(test: PairTest) -> Row:
    interaction = test.interaction
    return {
        "explainer": test.explainer,
        "annotator": None if interaction.annotator is None else str(interaction.annotator),
        "type": interaction.merged_type,
        "level": interaction.level,
        "pair": test.number,
    }


def _given_offsets(test: PairTest) -> Row:
    offsets: Row = {}
    for name, span in zip((*PARTS, "with"), (*test.interaction.spans, test.interaction.second), strict=True):
        if span:
            offsets |= {f"{name}_start": span.start, f"{name}_end": span.end}
    return offsets


def _offsets(game: Game, test: PairTest, words: Pair) -> Row:
    """A span keeps the offsets that it was given, so that its rows join back to the input."""
    offsets = _given_offsets(test)
    names = (PARTS[test.interaction.premise is None], "with") if test.interaction.second else PARTS
    for name, run, own in zip(names, words, test.words, strict=True):
        if run != own:
            offsets[f"{name}_start"], offsets[f"{name}_end"] = game.layout.span(run)
    return offsets
