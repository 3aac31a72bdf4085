import csv
from hashlib import sha256

import pytest

from spanex_metric import evaluate
from tests.helpers import antonym_rows, files_in, needs_words

pytestmark = pytest.mark.figures


def test_the_folder_has_figures_for_papers_and_text_stays_text_in_csv(folder):
    for name in (
        "differences",
        "types-aopc_comp_per_word",
        "types-pha",
        "models-raw",
        "agreement-per-word",
    ):
        assert (folder / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")
        assert b"<svg" in (folder / f"figures/{name}.svg").read_bytes()
    assert ">antonyms</text>" in (folder / "figures/models-raw.svg").read_text()
    assert r"snli & contradiction & low & " in (folder / "tables/ranking.tex").read_text()
    cells = {
        cell for file in folder.rglob("*.csv") for line in csv.reader(file.read_text().splitlines()) for cell in line
    }
    assert "'=1+1" in cells
    assert not any(cell.startswith("=") for cell in cells)


@pytest.mark.slow
def test_the_report_is_rebuilt_byte_for_byte_from_the_folder_alone(folder, tmp_path, spanex):
    assert spanex("report", folder, "--out", tmp_path).status == 0
    assert files_in(tmp_path) == files_in(folder)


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
    for anchor, reason in (
        ("ranking", "Ranking: it needs"),
        ("explainers", "a leaderboard needs"),
        ("models", "3 comp"),
    ):
        assert reason in page and f'id="{anchor}"' not in page


def test_the_normalised_scores_that_were_asked_for_are_on_the_page(tmp_path):
    result = evaluate(needs_words("hot"), antonym_rows(2), bounds=1, out=tmp_path)
    table = (tmp_path / "report.html").read_text().partition('id="table-normalised"')[2].partition("</table>")[0]
    assert f"{result.summary['naopc_comp']:.3f}" in table
