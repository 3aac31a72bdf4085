"""The rows of the synergy test: their columns, how they are made, and each pair beside its controls."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from spanex_dataset.schema import PARTS
from spanex_metric.core.game import Game
from spanex_metric.core.pair_tests import PairTest, pair_tests
from spanex_metric.core.synergy import Pair, class_of_type, synergies
from spanex_metric.core.target import target_class
from spanex_metric.models.model import Model
from spanex_metric.results.compact import Compact
from spanex_metric.results.rows import with_numbered_annotators

OFFSETS = ["premise_start", "premise_end", "hypothesis_start", "hypothesis_end"]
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
        *((name, pa.string()) for name in ("task", "skipped")),
    ]
)
PAIR_KEY = ["model", "instance", "explainer", "pair"]
SYNERGY_GROUP = ["model", "explainer", "task", "type", "level"]
SYNERGY_SCORES = ("pairs", "controls", "difference")

_NAMES = ("task", "annotator", "type", "level")

Row = dict[str, object]


def pair_rows(model: Model, game: Game, target: str) -> list[Row]:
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

    measured = synergies(game, [words for _, _, words in asked])
    classes, explained = model.class_names(len(game.intact())), target_class(game, target)
    for (test, control, words), by_class, floored in zip(asked, *(each.tolist() for each in measured), strict=True):
        own_class = class_of_type(test.interaction.merged_type)
        judged = own_class if own_class in classes else classes[explained]
        names = {**shared, **_names(test), **_offsets(game, test, words), "control": control}
        for name, value in zip(classes, by_class, strict=True):
            rows.append({**names, "class": name, "synergy": value, "judged": name == judged, "floored": floored})
    return rows


def measured_pairs(pairs: Compact) -> pa.Table:
    return with_numbered_annotators(pairs.read(pc.field("skipped").is_null()).drop_columns("skipped"))


def skipped_pairs(pairs: Compact) -> pa.Table:
    unmeasured = ["control", "class", "synergy", "judged", "floored"]
    return with_numbered_annotators(pairs.read(pc.field("skipped").is_valid()).drop_columns(unmeasured))


def pair_lines(pairs: Compact) -> pd.DataFrame:
    """A line for each pair, on its judged class: its own synergy, its controls' mean, and their difference.

    An absent name is "", and a pair without a control has neither of the last two. It is `floored` if a control is.
    """
    is_judged, is_own = pc.field("judged"), pc.field("control").is_null()
    of_controls = pairs.read(is_judged & ~is_own, [*PAIR_KEY, "synergy", "floored"]).to_pandas()
    controls = of_controls.groupby(PAIR_KEY).agg(controls=("synergy", "mean"), control_floored=("floored", "any"))
    own = pairs.read(is_judged & is_own, [*PAIR_KEY, *_NAMES, *OFFSETS, "class", "synergy", "floored"])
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
    for part, span in zip(PARTS, test.interaction.spans, strict=True):
        if span:
            offsets |= {f"{part}_start": span.start, f"{part}_end": span.end}
    return offsets


def _offsets(game: Game, test: PairTest, words: Pair) -> Row:
    """A span keeps the offsets that it was given, so that its rows join back to the input."""
    offsets = _given_offsets(test)
    for part, run, own in zip(PARTS, words, test.words, strict=True):
        if run != own:
            offsets[f"{part}_start"], offsets[f"{part}_end"] = game.layout.span(run)
    return offsets
