"""Where the one annotated pair is an antonym: how often is it the synergy explainer's first, with that type?"""

import argparse
from collections.abc import Sequence

import spanex_metric
from spanex_dataset.matching import matches_relaxed, word_pairs
from spanex_dataset.reading import parse_row, read_data
from spanex_dataset.schema import Instance, Interaction, to_row

MODELS = ("cross-encoder/nli-MiniLM2-L6-H768", "cross-encoder/nli-deberta-v3-xsmall")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True)
    parser.add_argument("--operator")
    options = parser.parse_args()
    instances = [
        each for each in read_data(options.data).instances if [pair.type for pair in each.annotations] == ["antonym"]
    ]
    for model in MODELS:
        rows = spanex_metric.explain(model, map(to_row, instances), method="synergy", operator=options.operator)
        overlapping, exact = hits(instances, [parse_row(row).interactions for row in rows])
        print(f"{model}: {overlapping} of {len(instances)}, and {exact} with exactly its words", flush=True)


def hits(instances: Sequence[Instance], rankings: Sequence[Sequence[Interaction]]) -> tuple[int, int]:
    overlapping = exact = 0
    for instance, ranking in zip(instances, rankings, strict=True):
        if ranking and ranking[0].type == "antonym":
            top, annotated = word_pairs(instance, [ranking[0], instance.annotations[0]])
            overlapping += matches_relaxed(top, annotated)
            exact += top == annotated
    return overlapping, exact


if __name__ == "__main__":
    main()
