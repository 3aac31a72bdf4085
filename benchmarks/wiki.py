"""The search for NEI evidence: its time and memory on generated dumps, and how often it finds gold sentences."""

import argparse
import json
import multiprocessing
import resource
import statistics
import tempfile
import threading
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import psutil

from spanex_common.writing import json_lines
from spanex_dataset.formats.fever import with_source
from spanex_dataset.wiki.pages import read_pages
from spanex_dataset.wiki.search import Search, write_index

PAGES_IN_A_FILE = 50_000
VOCABULARY = 1_000_000
SENTENCES, WORDS = 5, 22  # On a page, and in a sentence.
CLAIMS, CLAIM_WORDS = 500, 8


def generate(folder: Path, pages: int) -> list[str]:
    """A dump whose words follow Zipf's law and are no stop words. Claims are a title and words of a sentence."""
    generator = np.random.default_rng(0)
    words = np.array([f"w{np.base_repr(rank, 36).lower()}x" for rank in range(VOCABULARY)], dtype=object)
    shares = 1 / np.arange(1, VOCABULARY + 1)
    claims = []
    for first in range(0, pages, PAGES_IN_A_FILE):
        size = min(PAGES_IN_A_FILE, pages - first)
        texts = generator.choice(words, (size, SENTENCES, WORDS), p=shares / shares.sum())
        rows = []
        for number, (title, sentences) in enumerate(zip(generator.choice(words, (size, 2)), texts, strict=True)):
            lines = [f"{line}\t{' '.join(each)} .\t{each[0]}\t{each[0]}" for line, each in enumerate(sentences)]
            rows.append({"id": "_".join(title), "text": " ".join(sentences.flat), "lines": "\n".join(lines)})
            if number % max(1, pages // CLAIMS) == 0:
                claims.append(" ".join([*title, *sentences[0][:CLAIM_WORDS]]))
        (folder / f"wiki-{first // PAGES_IN_A_FILE:03d}.jsonl").write_bytes(json_lines(rows))
    return claims


def watch(held: list[int]) -> None:
    """The resident peak also counts the index's mapped files, which the system drops when it needs the room."""
    while True:
        memory = psutil.Process().memory_info()
        held.append(memory.rss - memory.shared)
        time.sleep(0.2)


def measure(dump: Path, index: Path, claims: list[str]) -> dict[str, float]:
    files, held = sorted(dump.iterdir()), [0]
    threading.Thread(target=watch, args=(held,), daemon=True).start()
    start = time.perf_counter()
    for _ in read_pages(files, "Reading"):
        pass
    read = time.perf_counter()
    write_index(index, read_pages(files, "Indexing"))
    indexed = time.perf_counter()
    search, times = Search(index), []
    for claim in claims:
        before = time.perf_counter()
        search.closest(claim)
        times.append(1000 * (time.perf_counter() - before))
    return {
        "dump MB": sum(path.stat().st_size for path in files) / 1e6,
        "pass s": read - start,
        "indexing s": indexed - read,
        "index MB": sum(path.stat().st_size for path in index.rglob("*")) / 1e6,
        "held MB": max(held) / 1e6,
        "resident MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000,
        "median ms": statistics.median(times),
        "slowest ms": max(times),
    }


def speed(sizes: list[int]) -> None:
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:  # Each peak is its own.
        for pages in sizes:
            with tempfile.TemporaryDirectory() as dump, tempfile.TemporaryDirectory() as index:
                claims = pool.apply(generate, (Path(dump), pages))
                figures = pool.apply(measure, (Path(dump), Path(index), claims))
            print(f"{pages:,} pages:", ", ".join(f"{name} {value:.1f}" for name, value in figures.items()), flush=True)


def recall(folder: Path) -> None:
    """All sentences of all splits are the wiki. A claim's gold sentences are those that support or refute it."""
    pages: dict[str, dict[str, str]] = defaultdict(dict)
    gold: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for path in sorted(folder.glob("*.jsonl")):
        for row in map(json.loads, path.read_text().splitlines()):
            for page, number, sentence in row["evidence"]:
                pages[page][number] = " ".join(sentence.split())
                if row["label"] != "NOT ENOUGH INFO":
                    gold[path.stem][row["claim"]].add(with_source(page, pages[page][number]))
    print(f"{len(pages):,} pages, {sum(map(len, pages.values())):,} sentences")
    with tempfile.TemporaryDirectory() as scratch:
        dump = Path(scratch, "wiki.jsonl")
        rows = [{"id": page, "lines": "\n".join(map("\t".join, lines.items()))} for page, lines in pages.items()]
        dump.write_bytes(json_lines(rows))
        write_index(Path(scratch), read_pages([dump], "Indexing"))
        search = Search(Path(scratch))
        for split, claims in gold.items():
            first = five = 0
            for claim, sentences in claims.items():
                found = search.closest(claim, 5)
                first += not sentences.isdisjoint(found[:1])
                five += not sentences.isdisjoint(found)
            print(
                f"{split}: of {len(claims)} claims, a gold sentence is first for {first}, in the first five for {five}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, nargs="+", default=[50_000, 500_000])
    parser.add_argument("--claims", type=Path, help="A folder in the columns of copenlu/fever_gold_evidence.")
    arguments = parser.parse_args()
    if arguments.claims:
        recall(arguments.claims)
    else:
        speed(arguments.pages)


if __name__ == "__main__":
    main()
