"""Time and memory of reading generated rows with a few interactions each, in every format."""

import argparse
import json
import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd

import spanex_dataset
from spanex_common.arguments import Json
from spanex_common.writing import json_lines

HYPOTHESIS = "Two men are walking home."


def premise(number: int) -> str:
    return f"Two women are running along road number {number} in the rain."


def flat(count: int) -> pd.DataFrame:
    spans = {"premise_start": 4, "premise_end": 9, "hypothesis_text": "men", "type": "antonym"}
    shared = {"hypothesis": HYPOTHESIS, "label": "contradiction", **spans}
    return pd.DataFrame([{"id": number, "premise": premise(number), **shared} for number in range(count)])


def label_studio(number: int) -> Json:
    result: list[Json] = [{"type": "relation", "from_id": "premise", "to_id": "hypothesis", "labels": ["antonym"]}]
    for part, text in (("premise", "women"), ("hypothesis", "men")):
        value = {"start": 4, "end": 4 + len(text), "text": text, "labels": ["Low"]}
        result.append({"id": part, "type": "labels", "to_name": part, "value": value})
    data = {"premise": premise(number), "hypothesis": HYPOTHESIS}
    return {"id": number, "data": data, "annotations": [{"completed_by": 1, "result": result}]}


def write_eraser(path: Path, count: int) -> None:
    rows = []
    for number in range(count):
        evidence = {"docid": str(number), "start_token": 1, "end_token": 2, "text": "women"}
        rows.append(
            {"annotation_id": number, "classification": "REFUTES", "query": HYPOTHESIS, "evidences": [[evidence]]}
        )
    path.write_bytes(json_lines(rows))
    documents = ({"docid": str(number), "document": premise(number)} for number in range(count))
    path.with_name("docs.jsonl").write_bytes(json_lines(documents))


def write_esnli(path: Path, count: int) -> None:
    table = flat(count)[["premise", "hypothesis", "label"]]
    table.assign(Sentence1_Highlighted_1="1", Sentence2_Highlighted_1="1,3").to_csv(path, index=False)


def write_saved(path: Path, count: int) -> None:
    import datasets

    datasets.disable_progress_bars()
    datasets.Dataset.from_pandas(flat(count)).save_to_disk(path)


WRITERS: dict[str, Callable[[Path, int], object]] = {
    "JSON Lines": lambda path, count: path.write_bytes(json_lines(spanex_dataset.read(flat(count)))),
    "CSV": lambda path, count: flat(count).to_csv(path, index=False),
    "Excel": lambda path, count: flat(count).to_excel(path, index=False),
    "pandas' JSON": lambda path, count: flat(count).to_json(path),
    "save_to_disk": write_saved,
    "e-SNLI": write_esnli,
    "ERASER": write_eraser,
    "Label Studio": lambda path, count: path.write_text(json.dumps(list(map(label_studio, range(count))))),
    "doccano": lambda path, count: path.write_bytes(
        json_lines({"text": premise(number), "label": [[4, 9, "why"]]} for number in range(count))
    ),
}


def write(name: str, path: Path, count: int) -> None:
    WRITERS[name](path, count)


def measure(warm_up: Path, path: Path, count: int) -> str:
    """Seconds, and the growth of the peak memory, once the libraries are imported."""
    spanex_dataset.read(warm_up)
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter()
    rows = spanex_dataset.read(path)
    seconds, kilobytes = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    assert len(rows) == count and all(row["interactions"] for row in rows)
    return f"{seconds:.1f} s, {kilobytes / 1000:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 100_000])
    counts = parser.parse_args().rows
    # A fresh process for each step, so that one's peak does not hide another's.
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for name in WRITERS:
            with tempfile.TemporaryDirectory() as folder:
                paths = {count: Path(folder, str(count), "data.xlsx") for count in (2, *counts)}
                for count, path in paths.items():
                    path.parent.mkdir()
                    pool.apply(write, (name, path, count))
                cells = [pool.apply(measure, (paths[2], paths[count], count)) for count in counts]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
