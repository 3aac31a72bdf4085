"""Time the scorer beside a careful loop, captum and the hardware's limit. Model loading is excluded."""

import argparse
import logging
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle
from typing import NamedTuple, cast
from unittest.mock import patch

import numpy as np
import torch
import transformers
from limits import FlopCounter, best_matrix_rate, stock_flops
from loops import Rows, StockModel, captum_ablation, careful_loop

import spanex_metric
from spanex_common.tables import Table
from spanex_dataset.reading import read_data
from spanex_dataset.schema import Instance, to_row
from spanex_dataset.segmentation import words_of
from spanex_metric.choices import Operator, Precision
from spanex_metric.core.game import Game
from spanex_metric.models.forward.token_rows import TokenRow
from spanex_metric.models.hardware import best_device, is_native
from spanex_metric.models.prompt import BUILT_IN

LLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
OPERATORS: tuple[Operator, ...] = ("mask", "delete")
FEVER_WORDS = 50
ANSWERS = BUILT_IN["nli"]["answers"]
EXAMPLES = (
    ("A woman in a red coat is waiting for the bus.", "A woman is waiting.", "Yes"),
    ("Two boys are playing football on a muddy field.", "The boys are asleep in bed.", "No"),
    ("An old man reads a newspaper on a bench.", "The man is reading about politics.", "Maybe"),
    ("A chef chops onions in a busy kitchen.", "Someone is preparing food.", "Yes"),
    ("The dog is running along the beach at sunset.", "A cat sits indoors.", "No"),
    ("Three students are carrying boxes up the stairs.", "The students are moving in today.", "Maybe"),
)
HEADER = (
    *("Model", "Operator", "Rows × tokens", "Careful loop", "captum", "Ours", "Times as fast", "Limit, stock FLOPs"),
    *("Limit, our FLOPs", "Largest change in p", "Ours in bf16", "Engine"),
)


class Subject(NamedTuple):
    title: str
    name: str
    instances: int | None = None  # Fewer, where the loop is slow.
    template: str | None = None
    is_lengthened: bool = False


def few_shot_template() -> str:
    instruction, question = BUILT_IN["nli"]["template"].split("\n", 1)
    examples = [f"{question.format(premise=one, hypothesis=two)} {answer}" for one, two, answer in EXAMPLES]
    return "\n\n".join([instruction, *examples, question])


SUBJECTS = {
    "minilm": Subject("nli-MiniLM2-L6-H768", "cross-encoder/nli-MiniLM2-L6-H768"),
    "deberta": Subject("nli-deberta-v3-xsmall", "cross-encoder/nli-deberta-v3-xsmall"),
    "deberta-base": Subject("nli-deberta-v3-base", "cross-encoder/nli-deberta-v3-base", 16),
    "bert": Subject("BERT base, FEVER's lengths", "google-bert/bert-base-uncased", 24, is_lengthened=True),
    "modernbert": Subject("ModernBERT base", "answerdotai/ModernBERT-base", 32),
    "llm": Subject("SmolLM2-135M-Instruct", LLM, 64, BUILT_IN["nli"]["template"]),
    "few-shot": Subject(f"The same with {len(EXAMPLES)} examples", LLM, 12, few_shot_template()),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="sample")
    parser.add_argument("--model", nargs="+", default=list(SUBJECTS), help=f"{', '.join(SUBJECTS)}, or any classifier")
    parser.add_argument("--operator", nargs="+", default=OPERATORS, choices=OPERATORS)
    parser.add_argument("--repeats", type=int, help="by default 2, and 1 for a language model")
    options = parser.parse_args()
    logging.getLogger("spanex").setLevel(logging.ERROR)
    device, cpu = best_device(), torch.cpu.get_capabilities().get("cpu_name")
    rate = best_matrix_rate(device)
    threads = f"{torch.backends.cpu.get_cpu_capability()}, {torch.get_num_threads()} threads"
    print(f"{device.type}; {cpu}, {threads}; at best {rate / 1e9:.0f} GFLOP/s\n\n{Table('', HEADER, []).markdown()}")
    for name in options.model:
        subject = SUBJECTS.get(name, Subject(name, name))
        instances = read_data(options.data).instances[: subject.instances]
        rows = list(map(to_row, lengthened(instances) if subject.is_lengthened else instances))
        repeats = options.repeats or (1 if subject.template else 2)
        stock, scorer = loaded(subject, device)
        for operator in options.operator:
            stand_in = "_" if subject.template and operator == "mask" else None
            ours = partial(scorer, rows, operator=operator, mask_with=stand_in, progress=False)
            cells = compare(stock, ours, rate, repeats, with_peer=operator == options.operator[0])
            print(f"| {subject.title} | {operator} | {' | '.join(cells)} |", flush=True)


def loaded(subject: Subject, device: torch.device) -> tuple[StockModel, Callable[..., spanex_metric.Result]]:
    """A checkpoint without a head gets a random one."""
    torch.manual_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(subject.name)
    kind = transformers.AutoModelForCausalLM if subject.template else transformers.AutoModelForSequenceClassification
    model = kind.from_pretrained(subject.name, dtype=torch.float32).to(device)
    if subject.template is None:
        model.config.architectures = None
        return StockModel(model, tokenizer.pad_token_id, None), partial(spanex_metric.score, model, tokenizer=tokenizer)
    answers = tokenizer.convert_tokens_to_ids(list(ANSWERS.values()))
    prompted = spanex_metric.Prompted(model, subject.template, ANSWERS, tokenizer=tokenizer)
    return StockModel(model, tokenizer.pad_token_id, answers), partial(spanex_metric.score, prompted)


def compare(
    stock: StockModel, ours: Callable[..., spanex_metric.Result], rate: float, repeats: int, *, with_peer: bool
) -> list[str]:
    with FlopCounter() as counter:
        result, explanations, found = watched(ours)
    expected: dict[TokenRow, torch.Tensor] = {}
    ways: dict[str, Callable[[], object]] = {"loop": lambda: expected.update(careful_loop(stock, explanations))}
    precisions: tuple[Precision, ...] = ("fp32", "bf16")
    ways |= {name: partial(ours, precision=name) for name in precisions if is_native(name, stock.model.device)}
    runs: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(repeats):  # In turns, so that a drift in the machine's speed touches all alike.
        for name, way in ways.items():
            runs[name].append(seconds_of(way))
    seconds = {name: statistics.median(own) for name, own in runs.items()}
    peer = f"{seconds_of(partial(captum_ablation, stock, explanations)):.1f} s" if with_peer else "–"

    lengths = [row.length for row in expected]
    return [
        f"{len(lengths):,} × {statistics.mean(lengths):.0f}",
        f"{seconds['loop']:.1f} s",
        peer,
        f"{seconds['fp32']:.1f} s",
        f"{seconds['loop'] / seconds['fp32']:.2f}",
        *(f"{flops / rate:.1f} s" for flops in (stock_flops(stock.model, lengths), counter.flops)),
        f"{max(np.abs(found[row] - p.numpy()).max() for row, p in expected.items()):.0e}",
        f"{seconds['bf16']:.1f} s" if "bf16" in seconds else "–",
        result.summary["models"][0]["engine"],
    ]


def watched(
    ours: Callable[[], spanex_metric.Result],
) -> tuple[spanex_metric.Result, list[Rows], dict[TokenRow, np.ndarray]]:
    """A run's result, the rows that it asked about for each explanation, and the probabilities that it got."""
    explanations, ask = [], Game.ask
    found: dict[TokenRow, np.ndarray] = {}

    def noting(game: Game, keep: np.ndarray, shared_stay: np.ndarray) -> np.ndarray:
        encoded = game.reader.windows[0].encoded
        answers, rows = ask(game, keep, shared_stay), cast(list[TokenRow], encoded.rows(keep, shared_stay))
        found.update(zip(rows, answers, strict=True))
        for without, only in zip(rows, rows[len(rows) // 2 :], strict=False):
            explanations.append(Rows(cast(TokenRow, encoded.intact), without, only))
        return answers

    with patch.object(Game, "ask", noting):
        return ours(), explanations, found


def seconds_of(way: Callable[[], object]) -> float:
    words_of.cache_clear()
    start = time.perf_counter()
    way()
    return time.perf_counter() - start


def lengthened(instances: Sequence[Instance]) -> Iterator[Instance]:
    filler = cycle(" ".join(instance.premise for instance in instances).split())
    for instance in instances:
        added = [next(filler) for _ in range(FEVER_WORDS - len(instance.premise.split()))]
        yield replace(instance, premise=" ".join([instance.premise, *added]))


if __name__ == "__main__":
    main()
