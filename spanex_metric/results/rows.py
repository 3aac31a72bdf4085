"""A score row: its columns, and how it is made."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from spanex_dataset.schema import Instance
from spanex_metric.core.bounds import BOUND_COLUMNS, NORMALISED_COLUMNS, bound_columns, reach_of
from spanex_metric.core.cases import Case
from spanex_metric.core.chance import MATCHED
from spanex_metric.core.curves import Curve
from spanex_metric.core.drops import DROP_ALONE, DROP_COLUMNS, LARGEST_DROP, drops_of
from spanex_metric.core.explanation import ANNOTATION
from spanex_metric.core.game import Game
from spanex_metric.core.measuring import Asked, ask_about, measure
from spanex_metric.core.plan import Plan
from spanex_metric.core.scores import FURTHER_COLUMNS, RAW_COLUMNS, SCORE_COLUMNS
from spanex_metric.models.model import Model
from spanex_metric.results.compact import Compact

_POINT = pa.struct([("k", pa.int32()), ("words", pa.int32()), *((name, pa.float64()) for name in RAW_COLUMNS)])
SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in ("model", "instance", "id", "task", "split", "label", "predicted")),
        ("probability", pa.float64()),
        *((name, pa.string()) for name in ("explainer", "baseline_of", "annotator", "type", "level")),
        *((name, pa.float64()) for name in SCORE_COLUMNS),
        ("words", pa.int32()),
        *((name, pa.bool_()) for name in ("truncated", "input_truncated", "ranked")),
        # Named as Parquet names them, so that rows that were saved and resumed give the same bytes.
        ("k", pa.list_(pa.field("element", pa.int32()))),
        ("curve", pa.list_(pa.field("element", _POINT))),
        ("target", pa.string()),
        *((name, pa.float64()) for name in ("target_probability", *FURTHER_COLUMNS, *BOUND_COLUMNS)),
        ("row", pa.int64()),
        ("answer_mass", pa.float64()),
        *((name, pa.float64()) for name in DROP_COLUMNS),
        ("nearest", pa.bool_()),
        ("windows", pa.int32()),
        ("window_rule", pa.string()),
        ("view", pa.string()),
        ("at", pa.int32()),
        ("short", pa.bool_()),
        ("draw", pa.int32()),  # Null on a control's first draw, as on every other row.
    ]
)
VIEW_COLUMNS = ["view", "at", "short"]
NAME_COLUMNS = ["task", "label", "baseline_of", "annotator", "type", "level", "view"]
ROW_KEY = ["model", "instance", "explainer", "baseline_of", "annotator", "type", "level", "view", "at"]
NO_SIZE = -1  # In a flat frame, the `at` of a row that has none.
IS_FIRST_DRAW = pc.field("draw").is_null()
IS_MAIN = IS_FIRST_DRAW & pc.field("view").is_null()

_OF_WINDOWS = ("windows", "window_rule")
_NOT_IN_FRAMES = ("id", "split", "row", "k", "curve", "draw")


class Played(NamedTuple):
    """What one instance's rows are made from."""

    case: Case
    asked: Asked
    is_cut: bool
    answer_mass: float | None
    reach: np.ndarray | None  # With bounds.
    drops: np.ndarray | None  # With chance to set them against.
    windows: int | None  # If there are several.
    window_rule: str | None

    @classmethod
    def of(cls, plan: Plan, game: Game) -> "Played":
        asked, bounds = ask_about(game, list(plan.curves(game)), plan.settings.target), plan.settings.bounds
        reach = reach_of(game, asked.curves, asked.target, bounds) if bounds else None
        drops = drops_of(game, asked, plan.settings.target) if plan.settings.has_chance else None
        windows, rule = (len(game.reader.windows), game.rule.name) if len(game.reader.windows) > 1 else (None, None)
        return cls(game.case, asked, game.reader.is_cut, game.answer_mass(), reach, drops, windows, rule)


def score_table(model: Model, played: Sequence[Played]) -> pa.Table:
    """One row for each curve."""
    measured = measure([each.asked for each in played])
    curves = chain.from_iterable(each.asked.curves for each in played)
    owners = np.repeat(range(len(played)), [len(each.asked.curves) for each in played])
    of_instances = pa.Table.from_pylist([_instance_columns(model, each) for each in played]).take(owners)
    of_curves = pa.Table.from_pylist(list(map(_curve_columns, curves)))
    columns = {name: table[name] for table in (of_instances, of_curves) for name in table.column_names}

    reaches = [each.reach for each in played if each.reach is not None]
    numbers = measured.means | (bound_columns(measured.means, np.concatenate(reaches)) if reaches else {})
    drops = [each.drops for each in played if each.drops is not None]
    numbers |= zip(DROP_COLUMNS, np.concatenate(drops).T, strict=True) if drops else {}
    columns |= {name: pa.array(values, from_pandas=True) for name, values in numbers.items()}
    points = pa.StructArray.from_arrays(list(measured.series.values()), list(measured.series))
    columns["curve"] = pa.ListArray.from_arrays(measured.ends, points)
    columns["k"] = pa.ListArray.from_arrays(measured.ends, measured.series["k"])
    columns["words"] = np.maximum.reduceat(measured.series["words"], measured.ends[:-1])
    return in_schema(pa.table(columns), SCHEMA)


def in_schema(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """A column that the table lacks is null, or false."""
    columns = []
    for field in schema:
        if field.name in table.column_names:
            columns.append(table[field.name].cast(field.type))
        else:
            absent = False if pa.types.is_boolean(field.type) else None
            columns.append(pa.repeat(pa.scalar(absent, field.type), len(table)))
    return pa.table(columns, schema=schema)


def _instance_columns(model: Model, played: Played) -> dict[str, object]:
    instance, intact, target = played.case.instance, played.asked.intact.tolist(), played.asked.target
    classes = model.class_names(len(intact))
    return {
        "model": model.name,
        "instance": played.case.key,
        "id": instance.id,
        "task": instance.task,
        "split": instance.split,
        "label": instance.label,
        "predicted": classes[intact.index(max(intact))],
        "probability": max(intact),
        "target": classes[target],
        "target_probability": intact[target],
        "input_truncated": played.is_cut,
        "answer_mass": played.answer_mass,
        "windows": played.windows,
        "window_rule": played.window_rule,
    }


def _curve_columns(curve: Curve) -> dict[str, object]:
    explanation = curve.explanation
    return {
        "explainer": curve.control or explanation.explainer,
        "baseline_of": explanation.explainer if curve.control else None,
        "annotator": None if explanation.annotator is None else str(explanation.annotator),
        "type": explanation.type,
        "level": explanation.level,
        "truncated": curve.truncated,
        "ranked": explanation.ranked,
        "nearest": curve.is_nearest,
        "view": curve.view,
        "at": curve.at,
        "short": curve.short,
        "draw": curve.draw or None,
    }


def with_positions(table: pa.Table, positions: Mapping[str, int]) -> pa.Table:
    """`row` is filled in last, as saved work holds for any order of the input."""
    places = pc.index_in(table["instance"], pa.array(list(positions), pa.string()))
    return table.set_column(table.column_names.index("row"), "row", pa.array(list(positions.values())).take(places))


def in_input_order(rows: pa.Table) -> pa.Table:
    """Model by model. Rows without a `row` keep their order."""
    return _sorted_within_models(rows, ["row"])


def in_working_order(rows: pa.Table) -> pa.Table:
    """As a run has them, whatever the order of its input, so that sums come out the same to the last bit."""
    return _sorted_within_models(rows, ["instance", "row"])


def _sorted_within_models(rows: pa.Table, names: list[str]) -> pa.Table:
    keys = rows.select(names).add_column(0, "model", pc.index_in(rows["model"], pc.unique(rows["model"])))
    return rows.take(pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names]))


def further_draws(rows: Compact) -> pa.Table:
    return without_unused_columns(rows.read(~IS_FIRST_DRAW)).drop_columns("row")


def view_rows(rows: Compact) -> pa.Table:
    views = rows.read(IS_FIRST_DRAW & pc.field("view").is_valid())
    return views.drop_columns([*BOUND_COLUMNS, *DROP_COLUMNS, "nearest", "row", "answer_mass", *_OF_WINDOWS, "draw"])


def main_rows(rows: Compact) -> pa.Table:
    """One row for each model, instance and explanation or baseline."""
    return with_numbered_annotators(without_unused_columns(rows.read(IS_MAIN)).drop_columns([*VIEW_COLUMNS, "draw"]))


def without_unused_columns(rows: pa.Table) -> pa.Table:
    for names in (BOUND_COLUMNS, ["answer_mass"], _OF_WINDOWS):
        if rows[names[0]].null_count == len(rows):
            rows = rows.drop_columns(list(names))
    return rows


def with_numbered_annotators(table: pa.Table) -> pa.Table:
    """Annotators are numbers unless one has a name."""
    try:
        numbers = table["annotator"].cast(pa.int64())
    except pa.ArrowInvalid:
        return table
    is_lossless = numbers.cast(pa.string()).equals(table["annotator"])  # Not so for 007.
    return table.set_column(table.column_names.index("annotator"), "annotator", numbers) if is_lossless else table


def flat_frame(rows: pa.Table) -> pd.DataFrame:
    """Some columns of the rows, with "" for an absent name, which groups and joins like any other."""
    for name, absent in {**dict.fromkeys(NAME_COLUMNS, ""), "at": NO_SIZE}.items():
        if name in rows.column_names:
            rows = rows.set_column(rows.column_names.index(name), name, rows[name].fill_null(absent))
    return rows.combine_chunks().to_pandas(split_blocks=True).astype({"at": int})


def mean_frame(rows: Compact) -> pd.DataFrame:
    """A flat frame in which `matched` is the mean of its draws. `spread` is their deviation in the drop.

    The views come last, so that the frame `without_views` is no copy.
    """
    views = pc.field("view").is_valid()
    return pd.concat([_with_mean_draws(rows, where) for where in (~views, views)], ignore_index=True)


def without_views(frame: pd.DataFrame) -> pd.DataFrame:
    """Of a `mean_frame`."""
    return frame.iloc[: int((~is_view(frame)).sum())]


def _with_mean_draws(rows: Compact, where: pc.Expression) -> pd.DataFrame:
    frame = flat_frame(rows.read(where & IS_FIRST_DRAW, [name for name in SCHEMA.names if name not in _NOT_IN_FRAMES]))
    averaged, is_matched = [*score_columns(frame), LARGEST_DROP, DROP_ALONE], frame.explainer == MATCHED
    if not is_matched.any():
        return frame.assign(spread=float("nan"))
    are_draws = where & (pc.field("explainer") == MATCHED)
    groups = flat_frame(rows.read(are_draws, ROW_KEY)).groupby(ROW_KEY, sort=False).ngroup()
    draws = rows.read(are_draws, ["draw", *averaged]).to_pandas().assign(group=groups)
    # Sorted, so that saved rows, which come in another order, give the same means to the last bit.
    by_explanation = draws.sort_values("group", kind="stable").groupby("group")[averaged]
    spreads = by_explanation.std()
    means = by_explanation.mean().assign(spread=spreads[LARGEST_DROP].fillna(spreads.aopc_comp))
    means = means.loc[groups[draws.draw.isna()]]
    means.index = frame.index[is_matched]
    return frame.assign(spread=means.spread, **{name: frame[name].mask(is_matched, means[name]) for name in averaged})


def score_columns(frame: pd.DataFrame) -> list[str]:
    """The scores that a flat frame has. Not every run has more than the six."""
    further = [name for name in FURTHER_COLUMNS if frame[name].notna().any()]
    return [*SCORE_COLUMNS, *further, *(NORMALISED_COLUMNS if frame.comp_upper.notna().any() else ())]


def text_keys(instances: Mapping[str, Instance]) -> dict[str, str]:
    """For each instance's key, one that all instances with the same texts share, whatever their ids."""
    first: dict[tuple[str, ...], str] = {}
    return {key: first.setdefault(instances[key].inputs, key) for key in sorted(instances)}


def is_control(frame: pd.DataFrame) -> pd.Series:
    """For a flat frame, or an analysis table that has `baseline_of`."""
    return frame.baseline_of != ""


def is_view(frame: pd.DataFrame) -> pd.Series:
    return frame["view"] != ""


def judged_explainer(frame: pd.DataFrame) -> pd.Series:
    """Each row's explainer; on a control's row, the one that it is paired with."""
    return frame.baseline_of.where(is_control(frame), frame.explainer)


def is_peoples(frame: pd.DataFrame) -> pd.Series:
    """The rows of people's explanations, and of their controls."""
    return (judged_explainer(frame) == ANNOTATION) & ~frame.ranked


def with_rankings_whole(frame: pd.DataFrame) -> pd.DataFrame:
    """A ranking has a type where its pairs happen to share one. That must not split its explainer's means."""
    kinds = frame.type.where(frame.ranked).groupby(judged_explainer(frame)).transform("nunique")
    return frame.assign(type=frame.type.mask(frame.ranked & (kinds > 1), ""))
