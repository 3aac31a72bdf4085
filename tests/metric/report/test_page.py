import csv
import shutil
from hashlib import sha256

import pytest
from playwright.sync_api import sync_playwright

from spanex_metric import evaluate, explain
from tests.helpers import HOSTILE, HOSTILE_MODELS, files_in, hostile_rows, needs_words

pytestmark = pytest.mark.figures


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("report")
    evaluate(
        HOSTILE_MODELS,
        hostile_rows(),
        explanations=[explain(HOSTILE_MODELS["antonyms"], hostile_rows(), budget=32)],
        out=out,
    )
    return out


def test_the_folder_has_figures_for_papers_and_text_stays_text_in_csv(folder):
    for name in (
        "differences",
        "types-aopc_comp_per_word",
        "types-pha",
        "models-raw",
        "agreement-per-word",
        "curves-1",
    ):
        assert (folder / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")
        assert b"<svg" in (folder / f"figures/{name}.svg").read_bytes()
    assert r"snli & contradiction & low & " in (folder / "tables/ranking.tex").read_text()
    cells = {
        cell for file in folder.rglob("*.csv") for line in csv.reader(file.read_text().splitlines()) for cell in line
    }
    assert "'=1+1" in cells
    assert not any(cell.startswith("=") for cell in cells)


def test_the_report_is_rebuilt_byte_for_byte_from_the_folder_alone(folder, tmp_path, spanex):
    assert spanex("report", folder, "--out", tmp_path).status == 0
    assert files_in(tmp_path) == files_in(folder)


def test_the_page_works_in_a_browser(folder):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"]).new_page()
        troubles = []
        page.on("console", lambda message: troubles.append(message.text))
        page.on("pageerror", troubles.append)
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or troubles.append(request.url))
        page.goto((folder / "report.html").as_uri())

        assert "more than on chance" in page.inner_text("#findings")
        assert page.is_visible("img[alt^='Comprehensiveness per word']")
        page.select_option("#scale", "raw")
        assert not page.is_visible("img[alt^='Comprehensiveness per word']")

        page.select_option("#filter-model", label="antonyms")
        page.select_option("#filter-type", label="antonym")
        page.select_option("#filter-label", label="contradiction")
        assert page.inner_text("#position") == "1–20 of 59"
        assert page.locator(".card .side").first.locator("mark").all_inner_texts() == ["hot", "cold"]
        assert page.locator(".card").first.locator(".moves strong").all_inner_texts() == ["0.900", "0.200", "0.900"]
        assert page.locator(".card").first.locator(".side .about").all_inner_texts()[1] == "occlusion"
        shown = page.locator(".card").first.locator(".synergy li").all_inner_texts()
        assert shown == ["hot ↔ cold: synergy +1.79 on LABEL_0; other partners +0.00"]
        assert "antonyms uses the annotated antonym pairs (SNLI, low level) together" in page.inner_text("#findings")
        assert "+1.792" in page.inner_text("#synergy")
        page.click("#next")
        assert page.inner_text("#position") == "21–40 of 59"

        page.select_option("#filter-model", "all")
        page.click("#ignored")
        assert page.locator(".card").first.locator(".moves strong").all_inner_texts()[:2] == ["0.900", "0.900"]

        page.select_option("#filter-label", "all")
        page.select_option("#filter-type", label="=1+1")
        assert page.locator(".card mark").first.inner_text() == HOSTILE
        assert page.locator("#cards img, main b").count() == 0
        assert page.title() != "run"

        page.set_viewport_size({"width": 380, "height": 700})
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 380
        assert troubles == []


def test_the_same_seed_gives_the_same_files_and_empty_sections_give_a_reason(tmp_path):
    plain = [{"text": f"hot and cold {number}", "interactions": [{"text": "hot"}]} for number in range(3)]
    for name, order in (("one", plain), ("two", plain[::-1])):
        evaluate({"m": needs_words("hot")}, order, out=tmp_path / name)
    one, two = (files_in(tmp_path / name) for name in ("one", "two"))
    for files in one, two:
        for name in ("scores.parquet", "skipped_pairs.parquet"):  # These alone say where each row stood in the input.
            digest = sha256(files.pop(name)).hexdigest()
            files["summary.json"] = files["summary.json"].replace(digest.encode(), b"")
    assert one == two
    page = (tmp_path / "one/report.html").read_text()
    for title in ("Where relevant types rank", "Agreement", "Explainers", "Plausibility"):
        assert f"“{title}” is left out: it needs" in page
    evaluate({"m": needs_words("hot")}, plain, out=tmp_path / "one", report=False)
    assert not (tmp_path / "one/report.html").exists()
