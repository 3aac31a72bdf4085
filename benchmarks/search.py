"""Set `search` beside the standard methods on ERASER's bins, with what each costs."""

import argparse
import resource
import time
from collections.abc import Callable
from functools import partial
from unittest.mock import patch

import pandas as pd

import spanex_metric
from spanex_common.tables import Table
from spanex_metric.analysis.stats.bootstrap import estimates, lines_of
from spanex_metric.models.forward.batches import Batcher
from spanex_metric.report.wording import Interval
from spanex_metric.running import job

METHODS = ("search", "shapley", "lime", "leave_one_out", "integrated_gradients", "input_x_gradient")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="cross-encoder/nli-MiniLM2-L6-H768")
    parser.add_argument("--data", default="sample")
    parser.add_argument("--limit", type=int)
    parser.add_argument(
        "--method", action="append", choices=METHODS, help="Default: all. The first is set against the rest."
    )
    options = parser.parse_args()
    gains = []
    rows: list[list[object]] = []
    for method in options.method or METHODS:
        explained, costs = timed(options.model, options.data, options.limit, method)
        scores = spanex_metric.score(options.model, explained, k="eraser", progress=False).scores
        gains.append(scores.set_index("instance").eval("aopc_comp - aopc_suff"))
        rows.append([method, float(gains[-1].mean()), with_interval(gains[0] - gains[-1]) if rows else None, *costs])
        print(*rows[-1], flush=True)
    header = ("Method", "Comp. less suff.", "The first's lead", "Seconds", "In the forward pass", "Peak MB so far")
    print(Table("", header, rows).markdown())


def timed(model: str, data: str, limit: int | None, method: str) -> tuple[list[dict], list[object]]:
    """The clock runs while instances are explained: without imports, or loading the model."""
    seconds = {"all": 0.0, "forward": 0.0}

    def clocked(name: str, function: Callable[..., object], *arguments: object) -> object:
        start = time.perf_counter()
        found = function(*arguments)
        seconds[name] += time.perf_counter() - start
        return found

    def logits(batcher: Batcher, *arguments: object, whole: Callable[..., object] = Batcher.logits) -> object:
        with patch.object(batcher, "forward", partial(clocked, "forward", batcher.forward)):
            return whole(batcher, *arguments)

    def do_chunk(*arguments: object, whole: Callable[..., object] = job.do_chunk) -> object:
        with patch.object(Batcher, "logits", logits):
            return clocked("all", whole, *arguments)

    with patch.object(job, "do_chunk", do_chunk):
        rows = spanex_metric.explain(model, data, method=method, limit=limit, progress=False)
    share = None if "gradient" in method else f"{seconds['forward'] / seconds['all']:.0%}"
    return rows, [seconds["all"] / len(rows), share, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024]


def with_interval(differences: pd.Series) -> str:
    rows = differences.rename("lead").reset_index().assign(model="", annotator="")
    ((_, lead),) = lines_of(estimates(rows, ["model"], ["lead"], seed=0), "model")
    return str(Interval.of(lead, signed=True))


if __name__ == "__main__":
    main()
