import csv
import shutil

import pytest
from playwright.sync_api import sync_playwright

from spanex_metric import evaluate, explain, load_results
from tests.helpers import antonym_rows, files_in, needs_words

HOSTILE = "</script><script>document.title='run'</script><img src=x>"
MODELS = {"antonyms": needs_words("hot", "cold"), "=1+1 <b>$\\x$": needs_words("tea")}


def rows():
    found = antonym_rows(30)
    found[0] |= {"id": HOSTILE, "label": "neutral", "premise": f"😀 {found[0]['premise']} {HOSTILE}"}
    found[0]["interactions"].append({"type": "=1+1", "level": "low", "annotator": 0, "premise": HOSTILE})
    return found


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("report")
    evaluate(MODELS, rows(), explanations=[explain(MODELS["antonyms"], rows(), budget=32)], out=out)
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
    assert files_in(tmp_path / "one") == files_in(tmp_path / "two")
    page = (tmp_path / "one/report.html").read_text()
    for title in ("Where relevant types rank", "Agreement", "Explainers", "Plausibility"):
        assert f"“{title}” is left out: it needs" in page
    evaluate({"m": needs_words("hot")}, plain, out=tmp_path / "one", report=False)
    assert not (tmp_path / "one/report.html").exists()


def test_runs_are_pooled_as_if_scored_together_and_nothing_counts_twice(tmp_path):
    for number, (name, model) in enumerate([*MODELS.items(), next(iter(MODELS.items()))]):
        evaluate({name: model}, rows(), out=tmp_path / str(number), report=False)
    pooled, together = load_results(*sorted(tmp_path.iterdir())), evaluate(MODELS, rows())
    assert pooled.summary["groups"] == together.summary["groups"]
    assert pooled.analysis.findings == together.analysis.findings
    assert pooled.summary["skipped"]["rows_repeated_across_runs"] == len(together.scores) / 2


@pytest.mark.parametrize("option", [("--operator", "delete"), ("--protocol", "authors")])
def test_runs_with_other_operators_or_protocols_are_not_pooled(tmp_path, spanex, bert_folder, option):
    command = ("evaluate", "--model", bert_folder, "--data", "sample", "--limit", 1, "--no-report", "--out")
    spanex(*command, tmp_path / "a")
    spanex(*command, tmp_path / "b", *option)
    refused = spanex("report", tmp_path / "a", tmp_path / "b", "--out", tmp_path / "c")
    assert (refused.status, f"cannot be pooled: the {option[0][2:]}" in refused.err) == (1, True)


def test_a_folder_with_files_of_two_runs_or_of_a_user_is_refused(tmp_path):
    for name in "ab":
        evaluate({name: needs_words()}, antonym_rows(1), out=tmp_path / name, report=False)
    shutil.copy(tmp_path / "a/scores.parquet", tmp_path / "b")
    with pytest.raises(ValueError, match="is not the file that"):
        load_results(tmp_path / "b")
    (tmp_path / "summary.json").write_text("{}")
    with pytest.raises(FileExistsError, match="spanex did not write it"):
        evaluate(needs_words(), antonym_rows(1), out=tmp_path)


def test_different_loaded_models_under_one_name_are_not_pooled(tmp_path):
    for name, model in (("a", needs_words("hot")), ("b", needs_words("absent"))):
        evaluate(model, antonym_rows(2), out=tmp_path / name, report=False)
    with pytest.raises(ValueError, match="nothing shows that 'model_1' is the same model"):
        load_results(tmp_path / "a", tmp_path / "b")
