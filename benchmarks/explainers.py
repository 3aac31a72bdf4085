"""Compare occlusion, attention, the annotations and chance at an equal number of words."""

import argparse
import time
from pathlib import Path
from typing import get_args

import transformers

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
    options = parser.parse_args()
    words_of("Load spaCy before any clock starts.")
    files = {model: explained(model, options.data, options.out / model.split("/")[1]) for model in MODELS}
    for model, explanations in files.items():
        rows = []
        for operator in get_args(Operator):
            out = explanations[0].with_name(operator)
            result = spanex_metric.evaluate(
                model, options.data, explanations=explanations, operator=operator, baselines="none", k=3, out=out
            )
            rows += [[operator, *row] for row in at_the_annotations_size(result.analysis)]
        header = ("Operator", "Explainer", "n", "Words", "Short", "Comprehensiveness", "Less chance", "Less attention")
        print(f"\n{model}\n\n{Table('', header, rows).markdown()}\n")
        print(
            estimates_table(result.analysis.plausibility, ("word_f1", "iou_f1", "exact_f1", "relaxed_f1")).markdown(),
            flush=True,
        )


def explained(name: str, data: str, folder: Path) -> list[Path]:
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    files = []
    for method in get_args(Method):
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
        for name in ("occlusion", "attention", "annotation")
    ]


if __name__ == "__main__":
    main()
