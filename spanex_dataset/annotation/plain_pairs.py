"""Write pairs as JSON Lines, for scoring and fine-tuning."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from spanex_common.arguments import Json
from spanex_common.writing import json_lines, replace_file
from spanex_dataset.annotation.pairs import ChosenPairs
from spanex_dataset.own_files import check_rows_replaceable
from spanex_dataset.schema import Instance, to_row

_MADE_BY = {"method": "brat export"}


def check_pairs_file(out: Path, inputs: Iterable[Path]) -> None:
    check_rows_replaceable(out, "brat export", _is_plain_pair, inputs)


def write_pairs(choice: ChosenPairs, out: Path) -> Json:
    rows, left_out = [], choice.left_out.copy()
    for _, pair in choice.pairs:
        left_out["interactions, which plain pairs do not have"] += len(pair.interactions)
        rows.append({**to_row(replace(pair, interactions=(), explainers=())), "made_by": _MADE_BY})
    replace_file(out, json_lines(rows), lambda: check_pairs_file(out, ()))
    return {"pairs": len(rows), "left_out": dict(+left_out)}


def _is_plain_pair(instance: Instance, made_by: object) -> bool:
    return made_by == _MADE_BY and not instance.interactions
