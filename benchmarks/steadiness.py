"""How far the effect of the verdict on reliance moves from seed to seed."""

import argparse
from statistics import stdev

from top_pairs import MODELS

import spanex_dataset
import spanex_metric
from spanex_metric.core.explanation import is_relevant


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="Labelled instances with SpanEx's types.")
    parser.add_argument("--model", default=MODELS[0])
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    rows = spanex_dataset.read(options.data)
    for row in rows:  # The headline needs no others.
        row["interactions"] = [each for each in row["interactions"] if is_relevant(row["label"], each["type"])]

    leads = []
    for seed in range(options.seeds):
        result = spanex_metric.evaluate(options.model, rows, seed=seed, synergy=False, progress=False)
        leads.append(result.analysis.verdicts.effect.item())
        print(f"seed {seed}: {leads[-1]:.4f}", flush=True)
    print(f"{min(leads):.3f} to {max(leads):.3f}, standard deviation {stdev(leads):.4f}")


if __name__ == "__main__":
    main()
