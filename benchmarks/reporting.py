"""Time and peak memory of the analyses and the report, and the page's speed: on the sample, and at SpanEx's size."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright
from scale import write_rows

from spanex_common.tables import Table
from spanex_dataset.building.download import PUBLISHED_INSTANCES

# Both run in a process of their own, and use only what every release has.
SCORING = """
import sys, spanex_metric
def by_length(pairs):
    return [len(premise) / (1 + len(premise) + len(hypothesis)) for premise, hypothesis in pairs]
model = sys.argv[3] or {"by length": by_length}
spanex_metric.evaluate(model, sys.argv[1], out=sys.argv[2], report=False, progress=False)
"""
REPORTING = """
import json, resource, sys, time, spanex_metric
load_results, start = spanex_metric.load_results, time.perf_counter()
result = load_results(sys.argv[1])
result.summary
loaded = time.perf_counter()
result.save(sys.argv[2])
print(json.dumps([loaded - start, time.perf_counter() - loaded, resource.getrusage(0).ru_maxrss / 1024]))
"""
# Sets a control as a user would, and gives the seconds until the next frame has been drawn.
FILTERING = """async ([name, value]) => {
    const [control, start] = [document.getElementById(`filter-${name}`), performance.now()];
    control.value = value;
    control.dispatchEvent(new Event(name === "search" ? "input" : "change"));
    await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
    return (performance.now() - start) / 1000;
}"""
FILTERS = (("search", "a"), ("sort", "ignored"), ("type", "antonym"), ("label", "contradiction"), ("search", ""))
HEADER = ("Data", "Code", "Reading and summary", "Saving, with analyses and report", "Peak memory")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, help="another checkout, to be timed in turns with this one")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    checkouts = [Path(__file__).parents[1], *filter(None, [options.against])]
    lines = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_rows(folder / "rows.jsonl", PUBLISHED_INSTANCES)
        for data, model in (("sample", "cross-encoder/nli-MiniLM2-L6-H768"), ("rows.jsonl", "")):
            runs: dict[Path, list[list[float]]] = {checkout: [] for checkout in checkouts}
            for number, checkout in enumerate(checkouts):
                run(checkout, folder, SCORING, data, f"{data}-{number}", model)
            for repeat in range(options.repeats):
                for number, checkout in enumerate(checkouts):
                    scored = f"{data}-{number}"
                    runs[checkout].append(json.loads(run(checkout, folder, REPORTING, scored, f"{scored}-{repeat}")))
            for checkout, own in runs.items():
                reading, saving, peak = map(statistics.median, zip(*own, strict=True))
                lines.append([data, checkout.name, f"{reading:.1f} s", f"{saving:.1f} s", f"{peak:,.0f} MB"])
            opening, filtering = time_page(folder / f"{data}-0-0" / "report.html")
            print(f"{data}: the page opens in {opening:.2f} s, and the slowest filter takes {filtering:.2f} s")
    print(Table("", HEADER, lines).markdown())


def time_page(report: Path) -> tuple[float, float]:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        page.goto(f"{report.as_uri()}#instances")
        page.wait_for_selector(".card")
        opening = time.perf_counter() - start
        return opening, max(page.evaluate(FILTERING, list(setting)) for setting in FILTERS)


def run(checkout: Path, folder: Path, code: str, *arguments: str) -> str:
    environment = os.environ | {"PYTHONPATH": str(checkout.resolve())}
    return subprocess.check_output([sys.executable, "-c", code, *arguments], cwd=folder, env=environment, text=True)


if __name__ == "__main__":
    main()
