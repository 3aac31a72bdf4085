"""Time and peak memory of building and scoring, at SpanEx's size and at ten times a size."""

import argparse
import json
import multiprocessing
import random
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from spanex_dataset.building.download import PUBLISHED_INSTANCES
from spanex_dataset.schema import LABELS, LEVELS

if TYPE_CHECKING:
    from transformers import PreTrainedModel, PreTrainedTokenizerBase

RELATIONS = 20
TYPES = {"entailment": "Hypernym-P2-P1", "neutral": "Hypernym-P1-P2", "contradiction": "Antonym"}


def main() -> None:
    jobs = {"build": (build, [1.0, 10]), "score": (score, [0.1, 1])}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(jobs), help=f"any of: {', '.join(jobs)}")
    parser.add_argument("--keep", type=Path, help="a folder to keep the outputs in")
    options = parser.parse_args()
    for name in options.jobs:
        job, sizes = jobs[name]
        for size in sizes:
            with (
                tempfile.TemporaryDirectory() as folder,
                ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process,
            ):
                count = round(PUBLISHED_INSTANCES * size)
                source = Path(folder) / "rows.jsonl"
                write_rows(source, count)
                seconds, megabytes, note = process.submit(job, source, (options.keep or Path(folder)) / name).result()
            print(
                f"{name}: {count:,} instances, {seconds:.1f} s, {1000 * seconds / count:.2f} ms each, "
                f"peak {megabytes:,.0f} MB; {note}",
                flush=True,
            )


def cost_since(start: float) -> tuple[float, float]:
    """Seconds, and this process's peak memory in MB."""
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def build(source: Path, out: Path) -> tuple[float, float, str]:
    start = time.perf_counter()
    import spanex_dataset

    built = spanex_dataset.build(source, out=out)
    return *cost_since(start), f"{built['judgements']:,} judgements"


def score(source: Path, out: Path) -> tuple[float, float, str]:
    from spanex_metric import score

    model, tokenizer = small_model()
    start = time.perf_counter()
    result = score(model, source, tokenizer=tokenizer, progress=False)
    cost = cost_since(start)
    return *cost, f"{result.summary['n']:,} explanations"


def small_model() -> tuple["PreTrainedModel", "PreTrainedTokenizerBase"]:
    """So small that the scorer's own time and memory show."""
    import transformers

    config = transformers.BertConfig(
        hidden_size=32, num_hidden_layers=2, num_attention_heads=2, intermediate_size=64, num_labels=3
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained("google-bert/bert-base-uncased")
    return transformers.BertForSequenceClassification(config), tokenizer


def write_rows(path: Path, count: int) -> None:
    """Random rows in the published format, with three annotators."""
    generator = random.Random(0)
    vocabulary = ["".join(generator.choices("aeioulmnrst", k=4)) for _ in range(5000)]
    with path.open("w") as file:
        for number in range(count):
            label = LABELS[number % 3]
            texts = {
                "premise": " ".join(generator.choices(vocabulary, k=24)),
                "hypothesis": " ".join(generator.choices(vocabulary, k=9)),
            }
            relations = []
            for index in range(RELATIONS):
                annotators = generator.sample(range(3), generator.choice((1, 1, 2, 3)))
                labels = [generator.choice(("Synonym", TYPES[label]))] * len(annotators)
                relation: dict[str, object] = {
                    "id": f"{number}_{index}",
                    "level": LEVELS[index % 2],
                    "labels": labels,
                    "annotators": annotators,
                }
                for part, text in texts.items():
                    start = 5 * generator.randrange(len(text) // 5 - 1)
                    end = start + 5 * generator.randint(1, 3) - 1
                    relation |= {f"start_{part}": start, f"end_{part}": end, f"{part}_text": text[start:end]}
                relations.append(relation)
            file.write(json.dumps({"id": str(number), "label": label, **texts, "relations": relations}) + "\n")


if __name__ == "__main__":
    main()
