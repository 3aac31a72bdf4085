"""What scoring costs besides the model: `score` with a function that does nothing, beside another checkout's."""

import argparse
import gc
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

import spanex_metric

RANKING = "a ranking of 1,000 words"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="sample")
    parser.add_argument("--beside", type=Path, help="The folder of another checkout.")
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--once", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.once:
        print(json.dumps(timed(options.once)))
        return
    checkouts = [Path(__file__).parents[1], *([options.beside] if options.beside else [])]
    for job in (options.data, RANKING):
        turns = [[in_a_new_process(job, checkout) for checkout in checkouts] for _ in range(options.repeats)]
        for checkout, runs in zip(checkouts, zip(*turns, strict=True), strict=True):
            seconds, megabytes = map(statistics.median, zip(*runs, strict=True))
            print(f"{job}, {checkout}: {seconds:.3f} s, {megabytes:.0f} MB")


def in_a_new_process(job: str, checkout: Path) -> list[float]:
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    return json.loads(subprocess.check_output([sys.executable, __file__, "--once", job], env=environment))


def timed(job: str) -> tuple[float, float]:
    """Seconds from the data to the summary, and the peak of memory. The imports and their garbage are left out."""
    scores = random.Random(0).sample(range(1000), 1000)
    ranking = [{"text": " ".join(f"w{number}" for number in scores), "word_scores": scores}]
    summarised([{"text": "hot tea", "word_scores": [1, 0]}])
    gc.collect()
    start = time.perf_counter()
    summarised(ranking if job == RANKING else job)
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def summarised(data: object) -> object:
    return spanex_metric.score(lambda pairs: [0.6] * len(pairs), data, progress=False).summary


if __name__ == "__main__":
    main()
