"""Compare the explainers, the annotations and chance at an equal number of words."""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

import transformers

import spanex_dataset
import spanex_metric
from spanex_common.tables import Table
from spanex_dataset.segmentation import words_of
from spanex_metric.choices import Method, Operator
from spanex_metric.report.tables import estimates_table
from spanex_metric.report.wording import estimate_text

MODELS = ("cross-encoder/nli-MiniLM2-L6-H768", "cross-encoder/nli-deberta-v3-xsmall")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="sample")
    parser.add_argument("--out", type=Path, default=Path("results/explainers"))
    parser.add_argument("--method", action="append", choices=get_args(Method), help="Default: all.")
    parser.add_argument("--model", action="append", help="Default: both NLI models.")
    options = parser.parse_args()
    words_of("Load spaCy before any clock starts.")
    for model in options.model or MODELS:
        explanations = explained(
            model, options.data, options.method or get_args(Method), options.out / Path(model).name
        )
        rows = []
        for operator in get_args(Operator):
            out = explanations[0].with_name(operator)
            result = spanex_metric.evaluate(
                model,
                options.data,
                explanations=explanations,
                operator=operator,
                baselines="none",
                k=3,
                synergy=False,
                draws=1,  # Every cut has its own chance, so more draws would take hours.
                out=out,
            )
            rows += [[operator, *row] for row in at_the_annotations_size(result.analysis)]
        header = ("Operator", "Explainer", "n", "Words", "Short", "Comprehensiveness", "Less chance", "Less attention")
        print(f"\n{model}\n\n{Table('', header, rows).markdown()}\n")
        measures = ("word_f1", "iou_f1", "exact_f1", "relaxed_f1", "type_accuracy")
        print(estimates_table(result.analysis.plausibility, measures).markdown())
        for file in explanations:
            print(f"{file.stem}: {with_swapped_partners(options.data, file)}", flush=True)


def explained(name: str, data: str, methods: Sequence[str], folder: Path) -> list[Path]:
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    files = []
    for method in methods:
        files.append(folder / f"{method}.jsonl")
        start = time.perf_counter()
        rows = spanex_metric.explain(model, data, tokenizer=tokenizer, method=method, out=files[-1], progress=False)
        print(f"{name}, {method}: {(time.perf_counter() - start) / len(rows):.2f} s an instance", flush=True)
    return files


def at_the_annotations_size(analysis: spanex_metric.Analysis) -> list[list[object]]:
    means = analysis.comparison.query("view == 'same_words' and baseline_of == ''")
    found = {(line.explainer, line.score): line for line in means.itertuples()}
    gaps = analysis.contrasts.query("view == 'same_words' and score == 'aopc_comp'")
    leads = {(line.explainer, line.versus): estimate_text(line, signed=True) for line in gaps.itertuples()}
    return [
        [
            *(name, found[name, "words"].n, f"{found[name, 'words'].mean:.1f}", f"{found[name, 'short'].mean:.0%}"),
            *(estimate_text(found[name, "aopc_comp"]), leads[name, "matched"], leads.get((name, "attention"))),
        ]
        for name in means.explainer.unique()
    ]


def with_swapped_partners(data: str, file: Path) -> str:
    """Wide spans alone can earn a relaxed match, and this shows how much of it they do."""
    rows, lengths = spanex_dataset.read(file), []
    for row in rows:
        seconds = [pair["hypothesis"] for pair in row["interactions"]]
        for pair, second in zip(row["interactions"], seconds[1:] + seconds[:1], strict=True):
            pair["hypothesis"] = second
            lengths += [len(words_of(pair[part]["text"])) for part in ("premise", "hypothesis")]
    # Plausibility needs no model.
    result = spanex_metric.evaluate(lambda pairs: [0.5] * len(pairs), data, explanations=rows, progress=False)
    (f1,) = result.analysis.plausibility.query("score == 'relaxed_f1' and explainer == @file.stem")["mean"]
    return (
        f"spans of {sum(lengths) / len(lengths):.1f} words; relaxed F1 {f1:.3f} with each given the next pair's partner"
    )


if __name__ == "__main__":
    main()
