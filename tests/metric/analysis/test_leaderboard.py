import json
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from spanex_metric import evaluate, load_results
from spanex_metric.result import result_lines
from tests.helpers import Odds, antonym_rows, as_function_of_words, needs_words, ranked_by, word_tokenizer

MODELS = {"antonyms": needs_words("hot", "cold"), "tea": needs_words("tea")}
ODD_NAME = "[last] 50%_of*"


def last_words(game):
    return range(len(game.words))


@pytest.fixture(scope="module")
def result():
    methods = {"leave_one_out": "leave_one_out", ODD_NAME: last_words}
    return evaluate(MODELS, antonym_rows(30), explain=methods, k=1, synergy=False, baselines="none")


def test_each_model_has_its_explainers_beside_people_and_chance(result):
    board = result.analysis.leaderboard.set_index(["model", "explainer"])
    antonyms, tea = board.loc["antonyms"], board.loc["tea"]
    assert list(antonyms.index) == ["annotation", "leave_one_out", ODD_NAME, "matched"]
    assert list(antonyms.kind) == ["people", "explainer", "explainer", "chance"]
    assert list(antonyms.standing[:2]) == ["best", "tied"] and set(antonyms.standing[2:]) == {"behind"}
    assert list(antonyms.loc["leave_one_out", ["aopc_comp", "aopc_suff", "difference", "words"]]) == approx(
        [0.7, 0, 0.7, 2]
    )
    assert list(tea.standing == "best") == [True, False, False, False] and tea.index[0] == "leave_one_out"
    assert tea.difference["annotation"] == approx(-0.7)
    assert (board.n == 30).all() and (board.aopc_comp_low <= board.aopc_comp + 1e-9).all()


def test_costs_plausibility_and_flattery_are_each_lines_own(result):
    board = result.analysis.leaderboard.set_index(["explainer", "model"]).sort_index()
    words = np.mean([len(f"{row['premise']} {row['hypothesis']}".split()) for row in antonym_rows(30)])
    assert list(board.passes["leave_one_out"]) == approx([words + 1] * 2)
    assert list(board.passes[ODD_NAME]) == [1, 1] and board.passes["annotation"].isna().all()
    assert (board.seconds["leave_one_out"] > 0).all()
    assert set(board[board.flattered].index.get_level_values(0)) == {"leave_one_out"}
    assert board.plausibility["leave_one_out", "antonyms"] > board.plausibility["leave_one_out", "tea"]


def test_it_shows_in_the_terminal_the_page_csv_and_latex(result, tmp_path):
    result.save(tmp_path)
    outcome = "The best is annotation; leave_one_out cannot be told from it."
    page = (tmp_path / "report.html").read_text()
    assert outcome in printed(result) and outcome in page
    assert "more comprehensive than" not in printed(result)
    assert list(pd.read_csv(tmp_path / "tables/leaderboard.csv").standing) == list(result.analysis.leaderboard.standing)
    latex = (tmp_path / "tables/leaderboard.tex").read_text()
    assert latex.isascii() and latex.count(r"\begin{table*}") == 2
    assert r"{[}last] 50\%\_of{*} & " in latex and "0.700{*} tied" in latex

    browsed = json.loads(page.split('type="application/json">')[1].split("</script>")[0])
    rows, first_words = pd.DataFrame(browsed["rows"]), set()
    for row in rows[rows.explainer == browsed["names"]["explainer"].index("leave_one_out")].itertuples():
        premise, _ = browsed["cards"]["texts"][browsed["instances"]["card"][row.instance]]
        start, end = browsed["lists"][row.list][0][2:4]
        first_words.add((browsed["names"]["model"][row.model], premise[start:end]))
    assert first_words == {("antonyms", "hot"), ("tea", "tea")}


def test_a_cross_check_stands_beside_with_its_own_marks():
    model = {"odds": (Odds(women=9, **{"[MASK]": 0.5}), word_tokenizer())}
    rows = [{"text": "Two women are running"}]
    options = {"explain": "leave_one_out", "draws": 1}
    line = (
        evaluate(model, rows, cross_check=True, **options)
        .analysis.leaderboard.set_index("explainer")
        .loc["leave_one_out"]
    )
    assert (line["size"], line.flattered, line.other_flattered) == ("20% of the words", True, False)
    assert (line.aopc_comp, line.other_aopc_comp) == approx((0.9 - 1 / 3, 0.9 - 1 / 2))


def test_few_instances_put_no_line_behind():
    board = evaluate(MODELS["antonyms"], antonym_rows(9), explain=last_words, k=1).analysis.leaderboard
    assert list(board.standing) == ["best", "tied", "tied"] and board.small.all()


def test_random_methods_are_not_told_apart():
    model = as_function_of_words(lambda words: zlib.crc32(" ".join(sorted(words)).encode()) / 2**32)
    rows = [{"text": " ".join(f"w{number}x{word}" for word in range(10))} for number in range(30)]

    def drawing(seed):
        return lambda game: np.random.rand(seed + 1, len(game.words))[-1]

    methods = {f"random {seed}": drawing(seed) for seed in range(8)}
    board = evaluate(model, rows, explain=methods, k=1, draws=1, baselines="none").analysis.leaderboard
    assert list(board.standing) == ["best"] + ["tied"] * 8


def test_files_have_lines_without_costs_and_data_without_rankings_has_none():
    rows = antonym_rows(3)
    board = evaluate(MODELS["antonyms"], rows, explanations=ranked_by(rows, "x", ("hot", "cold"))).analysis.leaderboard
    assert set(board.explainer) == {"x", "annotation", "matched"} and board.passes.isna().all()
    assert evaluate(MODELS["antonyms"], rows).analysis.leaderboard.empty


def texts_of(rows):
    return [{**row, "interactions": []} for row in rows]


def printed(result):
    return " ".join(map(str, result_lines(result, Path("out"), report=False, verbose=True)))


def test_every_column_covers_the_same_instances_and_the_rest_are_counted():
    rows, options = antonym_rows(5), {"explain": "leave_one_out", "k": 1, "draws": 1}
    unranked = [{**rows[0], "explainer": "unranked", "interactions": [{"premise": "tea"}]}]
    irrelevant = [{**row, "label": "neutral", "interactions": row["interactions"][-1:]} for row in rows[2:]]
    few = evaluate(MODELS["antonyms"], rows[:2], **options)
    all_rows = evaluate(MODELS["antonyms"], rows[:2] + irrelevant, explanations=[unranked], **options)
    columns = ["explainer", "n", "passes", "plausibility"]
    pd.testing.assert_frame_equal(all_rows.analysis.leaderboard[columns], few.analysis.leaderboard[columns])
    assert "justify the label: 3 instances." in printed(all_rows)
    assert "these instances: unranked." in printed(all_rows)


def test_each_model_has_its_own_size_and_a_few_annotated_rows_do_not_set_it(tmp_path):
    rows = [{**row, "premise": f"{row['premise']} {row['id']}"} for row in antonym_rows(12)]
    options = {"explain": last_words, "k": 1, "draws": 1, "report": False}
    evaluate({"a": MODELS["tea"]}, rows, out=tmp_path / "a", **options)
    others = [{**row, "premise": f"{row['premise']} too"} for row in rows[:2] + texts_of(rows[2:])]
    evaluate({"b": MODELS["tea"]}, others, out=tmp_path / "b", **options)
    pooled = load_results(tmp_path / "a", tmp_path / "b")
    sizes = pooled.analysis.leaderboard[["model", "size", "n"]].drop_duplicates().to_numpy().tolist()
    assert sizes == [["a", "as many words as the annotations", 12], ["b", "20% of the words", 12]]
    assert pooled.summary["notes"] == [
        "2 runs had a function named last_words. They are pooled as one, though it may differ."
    ]


def test_explainers_without_a_common_instance_say_why_there_is_no_leaderboard():
    rows = antonym_rows(2)
    files = [ranked_by([row], row["id"], ("hot", "cold")) for row in rows]
    assert "m has no leaderboard" in printed(evaluate({"m": MODELS["tea"]}, rows, explanations=files))
