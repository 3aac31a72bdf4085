"""Long texts: the size of the windows and their rule, the methods at equal passes, and how cost grows with length."""

import argparse
import time
import tracemalloc
from collections.abc import Callable, Sequence
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.linear_model import Lasso
from sklearn.metrics import roc_auc_score

import spanex_dataset
import spanex_metric
from spanex_common.tables import Table
from spanex_metric.core import windows
from spanex_metric.core.game import Game

SHARES = (0.15, 0.3, 0.6, 1.0)
ENTAILMENT, CONTRADICTION, NEUTRAL = 1, 0, 2  # The order of the cross-encoder models.
# From the answers of an instance's windows to the one that speaks for it.
RULES: dict[str, Callable[[np.ndarray], int]] = {
    "most support": lambda answers: int(answers[:, ENTAILMENT].argmax()),
    "least neutral": lambda answers: int(answers[:, NEUTRAL].argmin()),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=("windows", "methods", "scale"))
    parser.add_argument("--data", default="sample")
    parser.add_argument("--model", default="cross-encoder/nli-MiniLM2-L6-H768")
    parser.add_argument("--precision", default="fp32")
    parser.add_argument("--limit", type=int)
    parser.add_argument("--unit", default="sentence", help="For the methods.")
    parser.add_argument("--budget", type=int, default=64, help="For the methods.")
    options = parser.parse_args()
    rows, shared = spanex_dataset.read(options.data), {"precision": options.precision, "progress": False}
    if options.trial == "windows":
        table = windows_and_rules(options.model, rows[: options.limit], shared)
    elif options.trial == "methods":
        marked = [row for row in rows if row["interactions"]][: options.limit]
        table = methods(options.model, marked, options.budget, {**shared, "unit": options.unit})
    else:
        table = scale(options.model, rows, shared)
    print(table.markdown())


def windows_and_rules(model: str, rows: Sequence[dict], options: dict) -> Table:
    lines: list[list[object]] = []
    gold = [row["label"] for row in rows]
    for share in (None, *SHARES):
        with patch.object(windows, "_WINDOW_SHARE", share):
            answers = windows_answers(model, rows, {**options, "long": "windows" if share else "truncate"})
        for name, rule in RULES.items() if share else [("", RULES["most support"])]:
            spoken = np.array([each[rule(each)] for each in answers])
            predicted = [("contradiction", "entailment", "neutral")[index] for index in spoken.argmax(axis=1)]
            if "not_entailment" in gold:
                predicted = [name if name == "entailment" else "not_entailment" for name in predicted]
            are_right = pd.Series(np.equal(predicted, gold))
            ranks = roc_auc_score(np.equal(gold, "entailment"), spoken[:, ENTAILMENT])
            lines.append([str(share or "truncated"), name, are_right.mean(), are_right.groupby(gold).mean().mean(), ranks])
            print(*lines[-1], flush=True)
    return Table("", ("Share of the limit", "Rule", "Accuracy", "Mean over classes", "AUC of support"), lines)


def windows_answers(model: str, rows: Sequence[dict], options: dict) -> list[np.ndarray]:
    """For each row, a line of class probabilities for each of its windows."""
    found, intact = {}, Game.intact

    def noting(game: Game) -> np.ndarray:
        found[game.case.position] = game._answers(game.reader.intact)
        return intact(game)

    with patch.object(Game, "intact", noting):
        spanex_metric.explain(model, rows, method=lambda game: [0] * len(game.words), unit="sentence", **options)
    return [found[position] for position in range(len(rows))]


def methods(model: str, rows: Sequence[dict], budget: int, options: dict) -> Table:
    """With windows a pass is one window's. The linear fit changes all, so it has a sample for each round of them."""
    windows_of = {row["premise"]: len(each) for row, each in zip(rows, windows_answers(model, rows, without_unit(options)), strict=True)}
    counts = {"".join(text.split())[:200]: count for text, count in windows_of.items()}

    def linear_fit(game: spanex_metric.Game) -> np.ndarray:
        """As ContextCite: a lasso from random halves of the units to the target's log-odds."""
        samples = max(2, budget // counts["".join("".join(game.words[: game.parts[0]]).split())[:200]])
        keep = np.random.random((samples, len(game.words))) < 0.5
        probabilities = game(keep).clip(1e-6, 1 - 1e-6)
        spread = np.maximum(keep.std(axis=0), 1e-6)
        return Lasso(0.01, max_iter=10_000).fit(keep / spread, np.log(probabilities / (1 - probabilities))).coef_ / spread

    result = spanex_metric.evaluate(
        model, rows, explain=["search", "leave_one_out", linear_fit], budget=budget, target="gold",
        k="eraser", draws=1, baselines="none", synergy=False, **options,
    )
    scores = result.scores.query("explainer != 'annotation' and control.isna()").eval("gain = aopc_comp - aopc_suff")
    gains = scores.pivot(index="instance", columns="explainer", values="gain")
    board = result.analysis.leaderboard.set_index("explainer")
    lines = []
    for name in gains:
        lead = gains["search"] - gains[name]
        lines.append([name, board.passes[name], gains[name].mean(), f"{lead.mean():+.3f} ± {1.96 * lead.sem():.3f}", board.top_sentence[name]])
    return Table("", ("Method", "Passes", "Comp. less suff.", "The lead of search", "Top sentence"), lines)


def without_unit(options: dict) -> dict:
    return {name: value for name, value in options.items() if name != "unit"}


def scale(model: str, rows: Sequence[dict], options: dict) -> Table:
    """A default run with `search` on one text, whose last sentence is marked. Memory is Python's own, in a second run."""
    words, lines = " ".join(row["premise"] for row in rows).split(), []
    evidence = "The museum opened in May."
    for count in (100, 1_000, 10_000):  # The first loads the libraries.
        text = f"{' '.join(words[: count - 5])}. {evidence}"
        row = {"premise": text, "hypothesis": "It opened in May.", "interactions": [{"premise": evidence}]}
        start = time.perf_counter()
        result = spanex_metric.evaluate(model, [row], explain="leave_one_out", unit="sentence", **options)
        seconds = time.perf_counter() - start
        tracemalloc.start()
        spanex_metric.evaluate(model, [row], explain="leave_one_out", unit="sentence", **options)
        peak = tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()
        print(count, seconds, peak, flush=True)
    return Table("", ("Words", "Sentences", "Passes", "Seconds", "Peak MB"), lines[1:])


if __name__ == "__main__":
    main()
