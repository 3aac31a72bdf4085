"""The synergy of annotated pairs beside their controls', for both NLI models and both operators."""

import argparse
from pathlib import Path
from typing import get_args

from top_pairs import MODELS

import spanex_metric
from spanex_common.tables import Table
from spanex_metric.analysis.stats.bootstrap import lines_of
from spanex_metric.choices import Operator
from spanex_metric.report.wording import Interval


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+", type=Path)
    parser.add_argument("--out", type=Path, default=Path("results/synergy"))
    options = parser.parse_args()
    header = ("Operator", "Model", "Type", "n", "Pairs", "Controls", "Difference")
    for data in options.data:
        rows = []
        for operator in get_args(Operator):
            out = options.out / f"{data.stem}-{operator}"
            result = spanex_metric.evaluate(MODELS, data, operator=operator, baselines="none", out=out, report=False)
            for (model, kind), lines in result.analysis.synergy.groupby(["model", "type"], sort=False):
                estimates = [estimate for _, estimate in lines_of(lines)]
                rows.append(
                    [operator, model, kind, estimates[0].n, *(Interval.of(each, signed=True) for each in estimates)]
                )
        print(f"\n{data.name}\n\n{Table('', header, rows).markdown()}", flush=True)


if __name__ == "__main__":
    main()
