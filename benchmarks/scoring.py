"""Time the scorer beside two reference loops and the hardware's limit. Model loading is excluded."""

import argparse
import statistics
import time
import timeit
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import cycle
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
import transformers
from loops import authors_loop, careful_loop

import spanex_metric
from spanex_common.tables import Table
from spanex_dataset.reading import read_data
from spanex_dataset.schema import Instance
from spanex_dataset.segmentation import words_of
from spanex_metric.choices import Precision
from spanex_metric.core.cases import own_cases
from spanex_metric.core.classifier import Progress
from spanex_metric.models.forward.batches import Batcher
from spanex_metric.models.forward.hardware import best_device, is_native
from spanex_metric.models.forward.onednn import onednn_linear
from spanex_metric.models.forward.token_rows import TokenRow
from spanex_metric.models.token_classifier import TokenClassifier

PRECISIONS: tuple[Precision, ...] = ("fp32", "bf16")
FEVER_WORDS = 50
FEVER_INSTANCES = 12


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="sample")
    parser.add_argument("--model", default="cross-encoder/nli-MiniLM2-L6-H768")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    device, cpu = best_device(), torch.cpu.get_capabilities().get("cpu_name")
    print(f"{device.type}; {cpu}, {torch.backends.cpu.get_cpu_capability()}, {torch.get_num_threads()} threads\n")

    data = read_data(options.data)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(options.model, dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(options.model, add_prefix_space=True)
    compare(f"{options.model} on {data.name}", model.to(device).eval(), tokenizer, options.data, options.repeats)

    torch.manual_seed(0)
    model = transformers.BertForSequenceClassification(transformers.BertConfig(num_labels=3))
    tokenizer = transformers.AutoTokenizer.from_pretrained("google-bert/bert-base-uncased")
    title = f"BERT base with random weights, premises lengthened to {FEVER_WORDS} words"
    compare(title, model.to(device).eval(), tokenizer, list(lengthened(data.instances)), options.repeats)


def compare(
    title: str,
    model: transformers.PreTrainedModel,
    tokenizer: transformers.PreTrainedTokenizerBase,
    source: object,
    repeats: int,
) -> None:
    def ours(precision: Precision) -> tuple[spanex_metric.Result, float]:
        with forward_clock() as forward:
            result = spanex_metric.score(
                model, source, tokenizer=tokenizer, protocol="authors", precision=precision, progress=False
            )
            return result, result.summary["n"] and sum(forward)

    ways: dict[str, Callable[[], Any]] = {
        "(a) authors' loop": lambda: authors_loop(model, tokenizer, own_cases(read_data(source).instances)),
        "(b) careful loop": lambda: careful_loop(model, tokenizer, own_cases(read_data(source).instances)),
        **{f"spanex {name}": partial(ours, name) for name in PRECISIONS if is_native(name, model.device)},
    }
    words_of("Load spaCy before any clock starts.")
    runs: dict[str, list[tuple[float, Any]]] = {name: [] for name in ways}
    rates = []
    for _ in range(repeats):  # In turns, so that a drift in the machine's speed touches all alike.
        rates.append(best_matrix_rate(model.device))
        for name, way in ways.items():
            words_of.cache_clear()
            start, output = time.perf_counter(), way()
            runs[name].append((time.perf_counter() - start, output))

    seconds = {name: statistics.median(elapsed for elapsed, _ in own) for name, own in runs.items()}
    slow, careful = list(seconds.values())[:2]
    _, authors_rows = runs["(a) authors' loop"][0]
    _, (expected, lengths) = runs["(b) careful loop"][0]
    limit = flops(model.config, lengths) / max(rates)
    rows: list[list[object]] = []
    for name, own in runs.items():
        rows.append([name, f"{seconds[name]:.1f}", f"{slow / seconds[name]:.2f}×", f"{careful / seconds[name]:.2f}×"])
        rows[-1] += [
            f"{limit / seconds[name]:.0%}",
            *(details(own, expected) if name.startswith("spanex") else [None] * 3),
        ]
    header = (
        "Way",
        "Seconds",
        "Against (a)",
        "Against (b)",
        "Share of (c)",
        "Outside forward",
        "Change in p",
        "Engine",
    )
    print(
        f"{title}: {len(lengths):,} distinct rows of {statistics.mean(lengths):.0f} tokens; (a) runs {authors_rows:,}"
    )
    print(
        f"(c) the limit: {limit:.1f} s at {max(rates) / 1e9:.0f} GFLOP/s\n\n{Table('', header, rows).markdown()}\n",
        flush=True,
    )


def details(
    runs: Sequence[tuple[float, tuple[spanex_metric.Result, float]]], expected: Sequence[tuple[float, ...]]
) -> list[str]:
    outside = statistics.median(1 - forward / elapsed for elapsed, (_, forward) in runs)
    _, (result, _) = runs[0]
    p, scores = result.scores.probability, result.scores
    change = np.abs(np.column_stack([p, p - scores.aopc_comp, p - scores.aopc_suff]) - np.array(expected))
    return [
        f"{outside:.1%}",
        f"mean {change.mean():.0e}, max {change.max():.0e}",
        result.summary["models"][0]["engine"],
    ]


@contextmanager
def forward_clock() -> Iterator[list[float]]:
    """The seconds spent running the scored rows. Checking the engine beforehand counts as time outside."""
    spent: list[float] = []
    run_batches, run_rows = Batcher.logits, TokenClassifier.probabilities

    def logits(self: Batcher, rows: Sequence[TokenRow], progress: Progress) -> torch.Tensor:
        start, output = time.perf_counter(), run_batches(self, rows, progress)
        spent.append(time.perf_counter() - start)
        return output

    def probabilities(
        self: TokenClassifier, rows: Sequence[TokenRow], *progress: Progress, fp32: bool = False
    ) -> np.ndarray:
        with patch.object(Batcher, "logits", logits):
            return run_rows(self, rows, *progress, fp32=fp32)

    with patch.object(TokenClassifier, "probabilities", probabilities):
        yield spent


def flops(config: transformers.PreTrainedConfig, lengths: Sequence[int]) -> int:
    """Of the stock forward's matrix products, without padding."""
    width, wide = config.hidden_size, config.intermediate_size
    return int(config.num_hidden_layers * sum(n * (8 * width**2 + 4 * width * wide + 4 * n * width) for n in lengths))


def best_matrix_rate(device: torch.device) -> float:
    rates = []
    for rows, inner, columns in ((1024, 768, 3072), (4096, 768, 3072), (2048, 3072, 768), (2048, 2048, 2048)):
        inputs, weight = torch.randn(rows, inner, device=device), torch.randn(columns, inner, device=device)
        linears: tuple[Callable[..., torch.Tensor], ...] = (torch.nn.functional.linear, onednn_linear)
        for linear in linears:
            with suppress(RuntimeError, AttributeError):  # oneDNN may be absent.
                product = partial(linear, inputs, weight)
                rates.append(
                    2 * rows * inner * columns / min(timeit.repeat(partial(_finished, product), number=1, repeat=6))
                )
    return max(rates)


def _finished(product: Callable[[], torch.Tensor]) -> float:
    return float(product()[0, 0])


def lengthened(instances: Sequence[Instance]) -> Iterator[Instance]:
    filler = cycle(word for instance in instances for word in instance.premise.split())
    for instance in instances[:FEVER_INSTANCES]:
        added = [next(filler) for _ in range(FEVER_WORDS - len(instance.premise.split()))]
        yield replace(instance, premise=" ".join([instance.premise, *added]))


if __name__ == "__main__":
    main()
