"""The page as a reader uses it."""

import csv
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from spanex_metric import evaluate, load_results, score
from tests.helpers import HOSTILE, ROOT, antonym_rows, as_function_of_words, needs_words

pytestmark = pytest.mark.slow

OPEN_ALL = "() => document.querySelectorAll('details').forEach((fold) => { fold.open = true; })"


def position(page):
    return page.locator(".position").first


def top_of(page, selector):
    return page.locator(selector).first.bounding_box()["y"]


@pytest.mark.parametrize("width", [1280, 390])
def test_the_first_screen_answers_and_each_verdict_leads_to_its_evidence(folder, open_page, width):
    page = open_page(folder, width)
    verdicts = load_results(folder).analysis.verdicts.query("model == 'antonyms' and explainer == 'annotation'")
    rows = page.locator("#verdicts tbody tr")
    assert rows.count() == 2 and rows.first.locator("a").all_inner_texts() == ["yes", "yes"]
    for line in verdicts.itertuples():
        assert f"{line.effect:+.3f} [{line.low:.3f}, {line.high:.3f}]" in rows.first.inner_text()
    assert "occlusion, behind the annotations on antonyms" in page.inner_text("#best-explainer")
    assert top_of(page, "#best-explainer") < 700

    rows.first.locator("a").last.click()
    evidence = page.locator("#synergy tr:has(.target)")
    expect(evidence).to_be_in_viewport()
    assert f"{verdicts.effect.iloc[1]:+.3f}" in evidence.inner_text() and "above zero" in evidence.inner_text()
    evidence.locator("a").click()
    assert (page.input_value("#filter-model"), page.input_value("#filter-spans")) == ("antonyms", "annotation")
    expect(position(page)).to_be_in_viewport()
    page.click("#table-verdicts-relies tbody a >> nth=0")
    assert position(page).inner_text() == f"1–10 of {verdicts.n.iloc[0]}"
    assert page.input_value("#filter-type") == "(relevant)"


def test_the_view_is_in_the_address_and_back_undoes_a_change(folder, open_page):
    def view(page):
        controls = [page.input_value(f"#filter-{name}") for name in ("label", "search")]
        scale = page.locator("#types button[aria-pressed=true]").inner_text()
        shown = page.is_visible("#figure-types-aopc_comp"), page.is_visible("#table-types-raw")
        return *controls, position(page).inner_text(), scale, *shown

    page = open_page(folder)
    assert view(page) == ("", "", "1–10 of 30", "per word", False, False)
    page.click("#types-raw")
    page.click("#types-numbers summary")
    page.select_option("#filter-label", "contradiction")
    page.locator("#filter-search").press_sequentially("N2 ")
    chosen = ("contradiction", "N2 ", "1–10 of 11", "raw", True, True)
    assert view(page) == view(open_page(page.url)) == chosen
    page.reload()
    assert view(page) == chosen
    page.goto((folder / "figures/differences.svg").as_uri())
    page.go_back()
    assert view(page) == chosen

    page.go_back()
    assert view(page) == ("contradiction", "", "1–10 of 29", "raw", True, True)
    page.go_back()
    page.go_back()
    assert view(page) == ("", "", "1–10 of 30", "per word", False, False)
    page.goto(
        f"{(folder / 'report.html').as_uri()}#instances&label=gone&page=99&scale=x&picks=99999.1,x&sort=constructor"
    )
    assert view(page) == ("", "", "21–30 of 30", "per word", False, False)


def test_an_instance_has_a_link(folder, open_page):
    page = open_page(folder)
    page.select_option("#filter-spans", "occlusion")
    page.click(".card h3 a >> nth=3")
    elsewhere = open_page(page.url)
    assert elsewhere.inner_text("[aria-label=Spans] [aria-pressed=true]") == "occlusion"
    assert elsewhere.locator(".card").all_inner_texts() == page.locator(".card").all_inner_texts()
    expect(elsewhere.locator(".card")).to_be_in_viewport()
    elsewhere.click("#reset")
    assert position(elsewhere).inner_text() == "1–10 of 30"


def test_the_switch_keeps_the_place_and_stands_only_where_it_applies(folder, open_page):
    page = open_page(folder)
    for fold in ("types-others", "types-numbers"):
        page.click(f"#{fold} summary")
    page.add_style_tag(content="#types .on-raw { padding-bottom: 400px }")
    page.locator("#ranking-raw").scroll_into_view_if_needed()
    before = top_of(page, "#ranking-raw")
    page.click("#ranking-raw")
    assert top_of(page, "#ranking-raw") == pytest.approx(before, abs=1)
    assert page.is_visible("#table-types-raw") and page.is_visible("#table-ranking-raw")
    with_switch, with_scales = (page.locator(f"section:has({part})") for part in (".switch", ".on-raw"))
    assert with_switch.locator("h2").all_inner_texts() == with_scales.locator("h2").all_inner_texts() != []


def test_tables_name_their_scale_and_direction_and_terms_are_explained_where_they_stand(folder, open_page):
    page = open_page(folder)
    page.evaluate(OPEN_ALL)
    for table in page.locator("figure:has(th:has-text('Suff')):visible").all():
        title, note = table.locator("figcaption").inner_text().lower(), table.locator(".note").inner_text()
        assert "raw scores" in title or "per perturbed word" in title or "further scores" in title
        assert "↓: " in note or "Rank 1 is the best" in note
    assert "ignores chance" in page.inner_text("#ranking")
    assert "† Under 10 instances" in page.inner_text("#table-types-per-word")
    assert {"matched", "level", "hypernym_p2_p1"} <= set(page.locator("#types dt").all_inner_texts())
    assert "dangler_sys_p2" not in page.locator("#types dt").all_inner_texts()


def test_a_card_has_every_source_and_model_with_its_own_numbers(folder, open_page):
    page = open_page(f"{(folder / 'report.html').as_uri()}#instances&search=row5&type=antonym&model=antonyms")
    card = page.locator(".card")
    assert "comprehensiveness 0.700 (annotator 0, antonym, low level, antonyms)" in card.locator("h3").inner_text()
    sources = card.get_by_role("group", name="Spans").get_by_role("button")
    assert sources.all_inner_texts() == ["annotator 0", "annotator 1", "annotator 2", "occlusion"]
    antonyms = card.locator(".explanation:has-text('antonym')")
    assert "comprehensiveness 0.700 · comp. per word 0.3500 · sufficiency 0.000" in antonyms.inner_text()
    assert "antonym · synergy +1.79 on contradiction (controls +0.00)" in antonyms.inner_text()

    card.get_by_role("button", name="=1+1").click()
    assert "comprehensiveness 0.000 · comp. per word 0.0000 · sufficiency 0.700" in antonyms.inner_text()
    sources.last.click()
    assert "ranking of 5" in card.inner_text() and "score 1.79" in card.inner_text()
    assert card.locator(".pairs button").count() == 5

    page.select_option("#filter-spans", "occlusion")
    assert "(occlusion, ranking, antonyms)" in card.locator("h3").inner_text()


@pytest.mark.parametrize("way", ["click", "tap", "keyboard"])
def test_choosing_a_pair_marks_its_two_spans(tmp_path, open_page, way):
    pairs = [{"premise": "😀 hot tea", "hypothesis": "cold"}, {"premise": "hot", "hypothesis": "cold brew"}]
    row = {"premise": "a 😀 hot tea", "hypothesis": "a cold brew", "interactions": pairs}
    evaluate(needs_words("hot"), [row], out=tmp_path)
    page = open_page(tmp_path, 390)
    for button, pair in zip(page.locator(".pairs button").all(), pairs, strict=True):
        button.press("Enter") if way == "keyboard" else getattr(button, way)()
        assert page.locator(".text mark").all_inner_texts() == list(pair.values())
        expect(button).to_be_focused()
    page.go_back()
    assert page.locator(".text mark").all_inner_texts() == list(pairs[0].values())


def test_the_list_pages_at_both_ends_filters_wrong_predictions_and_resets(folder, open_page):
    page = open_page(folder)
    page.click("#next-below")
    assert position(page).inner_text() == "11–20 of 30"
    expect(page.locator(".card").first).to_be_in_viewport()
    page.click("#next-below")
    expect(page.locator("#previous-above")).to_be_focused()

    page.select_option("#filter-type", "synonym")
    page.select_option("#filter-sort", "ignored")
    assert (page.input_value("#filter-type"), position(page).inner_text()) == ("synonym", "1–10 of 30")
    assert "comprehensiveness 0.000" in page.inner_text(".card h3")
    page.select_option("#filter-prediction", "wrong")
    assert page.locator(".card h3 a").all_inner_texts() == [HOSTILE]
    page.select_option("#filter-type", "=1+1")
    assert HOSTILE in page.locator(".text mark").all_inner_texts()
    assert page.locator("#cards img, main b").count() == 0 and page.title() != "run"

    page.click("#reset")
    assert (page.input_value("#filter-type"), position(page).inner_text()) == ("", "1–10 of 30")


def test_a_narrow_screen_cuts_nothing_off_and_keeps_the_rows_names(folder, open_page):
    page = open_page(folder, 390)
    page.evaluate(OPEN_ALL)
    assert page.evaluate("() => document.documentElement.scrollWidth") <= 390
    for selector in ("nav", "#verdicts .scroll"):
        assert page.locator(selector).evaluate("(node) => node.scrollWidth <= node.clientWidth")
    for exhibit, names in (("#table-types-per-word", "tbody th"), ("#figure-differences", ".row-names")):
        assert page.locator(f"{exhibit} .scroll").evaluate(
            "(node) => { node.scrollLeft = 999; return node.scrollLeft; }"
        )
        box = page.locator(f"{exhibit} {names}").first.bounding_box()
        assert 0 <= box["x"] < 20 and 30 < box["width"] < 200
    assert "contradiction · synonym · annotation" in page.locator("#table-types-per-word tbody th").all_inner_texts()


def test_the_page_alone_gives_every_figure_and_table(folder, open_page, tmp_path):
    shutil.copy(folder / "report.html", tmp_path)
    page = open_page(tmp_path)
    assert page.locator("figure:has(img, table):not(:has(a[download][href]):has([data-copy]))").count() == 0

    def downloaded(name):
        with page.expect_download() as download:
            page.click(f"a[download='{name}']")
        return download.value.path().read_bytes()

    for name in ("figures/differences.svg", "figures/differences.pdf"):
        assert downloaded(name.split("/")[1]) == (folder / name).read_bytes()
    first = next(csv.DictReader(downloaded("verdicts-relies.csv").decode().splitlines()))
    verdicts = load_results(folder).analysis.verdicts.set_index(["model", "explainer", "question"])
    assert float(first["Effect ↑ low"]) == verdicts.low["antonyms", "annotation", "relies"]

    page.locator("#table-ranking-per-word [data-copy]").click()
    expect(page.locator("#table-ranking-per-word [role=status]")).to_have_text("Copied.")
    assert page.evaluate("() => navigator.clipboard.readText()") == (folder / "tables/ranking.tex").read_text()
    page.locator("#figure-differences [data-copy]").click()
    expect(page.locator("#figure-differences [role=status]")).to_have_text("Copied.")
    assert page.evaluate("async () => (await navigator.clipboard.read())[0].types") == ["image/png"]


def test_axe_finds_nothing_serious_and_print_has_no_controls(folder, open_page):
    page = open_page(folder)
    for fold in ("types-terms", "synergy-numbers", "command"):
        page.click(f"#{fold} summary")
    page.click(".pairs button")
    found = Axe().run(page).response["violations"]
    assert [(each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] in ("serious", "critical")] == []

    page.select_option("#filter-type", "antonym")
    page.emulate_media(media="print")
    assert page.locator("nav:visible, .tools:visible").count() == 0
    assert page.locator("#filters :is(select, input):visible").input_value() == "antonym"
    assert page.is_visible("#chance dd") and page.is_visible(".card")


def test_other_kinds_of_result_open_too(open_page, tmp_path):
    texts = [{"text": f"good film number {number}"} for number in range(12)]
    model = as_function_of_words(lambda words: 0.9 if "good" in words else 0.6)
    evaluate(
        {f"m{number}": model for number in range(6)}, texts, explain="leave_one_out", draws=1, out=tmp_path / "six"
    )
    page = open_page(tmp_path / "six")
    assert page.locator("#verdicts tbody td.wide").all_inner_texts() == ["leave_one_out"] * 6
    assert page.inner_text("#best-explainer").startswith("The only explainer on all 6 models: leave_one_out, ahead of")
    assert page.inner_text("#best-explainer").count("Scoring with delete flatters leave_one_out") == 1
    assert page.locator("nav a").all_inner_texts() == [
        "Verdicts",
        "Against chance",
        "Explainers",
        "Instances",
        "Methods",
    ]
    assert page.locator(".card").first.locator(".text").count() == 1

    load_results(ROOT / "tests/stored/format-1/results").save(tmp_path / "old")
    page = open_page(tmp_path / "old")
    assert "no synergy" in page.inner_text("#notes") and page.locator(".card").count() == 1

    pairs = [{"premise": "hot", "hypothesis": "cold", "type": "antonym"}, {"premise": "tea"}]
    score(needs_words("hot"), antonym_rows(1), [pairs]).save(tmp_path / "whole")
    page = open_page(tmp_path / "whole")
    assert "--baselines all" in page.inner_text("#notes") and page.locator(".pairs button").count() == 2


def test_a_verdict_on_one_task_leads_to_that_tasks_instances(tmp_path, open_page):
    rows = [{**row, "task": "snli" if number < 12 else "fever"} for number, row in enumerate(antonym_rows(15))]
    evaluate(needs_words("hot"), rows, out=tmp_path)
    page = open_page(tmp_path)
    page.click("#table-verdicts-relies tbody a >> nth=1")
    assert (page.input_value("#filter-task"), position(page).inner_text()) == ("fever", "1–3 of 3")


def test_a_long_text_shows_its_evidence_and_folds_the_rest(tmp_path, open_page):
    sentences = [f"Sentence {number} is about the weather." for number in range(40)]
    evaluate(needs_words("25"), [{"premise": sentences, "hypothesis": "So", "evidence_sentences": [25]}], out=tmp_path)
    text = open_page(tmp_path).locator(".text").first
    assert text.inner_text().split("\n\n") == ["25 more sentences", sentences[25] + " ", "14 more sentences"]
    text.locator("summary").last.click()
    assert sentences[39] in text.inner_text()
