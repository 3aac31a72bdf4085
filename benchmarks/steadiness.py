"""How far the headline moves from seed to seed, with chance as the mean of all draws and as the first alone."""

import argparse
from statistics import stdev

import pandas as pd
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

    all_draws, first_draw = [], []
    for seed in range(options.seeds):
        result = spanex_metric.evaluate(options.model, rows, seed=seed, synergy=False, progress=False)
        all_draws.append(result.analysis.verdicts.effect.item())
        first_draw.append(lead_over_the_first_draw(result.scores))
        print(f"seed {seed}: {all_draws[-1]:.4f}, or {first_draw[-1]:.4f} with one draw", flush=True)
    for name, leads in ("All draws", all_draws), ("One draw", first_draw):
        print(f"{name}: {min(leads):.3f} to {max(leads):.3f}, standard deviation {stdev(leads):.4f}")


def lead_over_the_first_draw(scores: pd.DataFrame) -> float:
    means = scores.groupby(["explainer", "annotator", "instance"]).aopc_comp.mean()
    return float((means["annotation"] - means["matched"]).groupby("annotator").mean().mean())


if __name__ == "__main__":
    main()
