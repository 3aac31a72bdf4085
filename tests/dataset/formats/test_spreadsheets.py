"""Excel, pandas and decimal commas give the clean file's result."""

import io
import zipfile

import openpyxl
import pandas as pd
import pytest

from spanex_dataset import read
from spanex_dataset.formats import excel, files
from tests.helpers import PAIR, read_with_notes

FLAT = pd.DataFrame(
    [
        {"id": 1, **PAIR, "label": "x", "premise_start": 4, "premise_end": 9, "hypothesis_text": "men", "score": 0.5},
        {"id": 1, **PAIR, "label": "x", "hypothesis_text": "Two", "score": 1.25},
        {"id": 2, **PAIR, "premise_start": 0, "premise_end": 3, "score": -2e-7},
    ]
)
WRITERS = {
    "excel": lambda frame, path: frame.to_excel(path, engine="openpyxl"),
    "csv": lambda frame, path: frame.to_csv(path),
    "decimal commas": lambda frame, path: frame.to_csv(path, sep=";", decimal=","),
    "quoted decimal commas": lambda frame, path: frame.to_csv(path, decimal=","),
    **{
        orient: lambda frame, path, orient=orient: frame.to_json(path, orient=orient)
        for orient in ("columns", "index", "split", "table", "records")
    },
}


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("is_nested", [False, True])
def test_however_pandas_writes_a_table_it_reads_the_same(tmp_path, writer, is_nested):
    expected = read(FLAT)
    assert [len(row["interactions"]) for row in expected] == [2, 1]
    WRITERS[writer](pd.DataFrame(expected) if is_nested else FLAT, tmp_path / "a.xlsx")
    assert read_with_notes(tmp_path / "a.xlsx") == (expected, [])


@pytest.mark.parametrize("scores", [("1,250", "2,500"), ("0,5", "1.250")])
def test_a_comma_that_may_group_thousands_is_refused(tmp_path, scores):
    (tmp_path / "a.csv").write_text("text;text_text;score\na b;a;{}\na b;b;{}\n".format(*scores))
    with pytest.raises(ValueError, match=f"line 2: the score '{scores[0]}' is not a number"):
        read(tmp_path / "a.csv")


def test_titles_and_other_sheets_are_noted_and_a_merged_cell_holds_for_all_its_rows(tmp_path):
    data = [["Round 1"], [], ["Text", "Text text", "Type"], ["a b", "a", "x"], ["a b", "b"]]
    book = workbook(tmp_path / "a.xlsx", about=[["Column", "Meaning"], ["text", "A review"]], data=data, empty=[])
    book["data"].merge_cells("C4:C5")
    book.save(tmp_path / "a.xlsx")
    (row,), notes = read_with_notes(tmp_path / "a.xlsx")
    assert [each["type"] for each in row["interactions"]] == ["x", "x"] and len(notes) == 2
    assert "1 line above" in notes[0] and "is read, and not 'about'" in notes[1]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["text", "start", "end"], [], ["a", 0, 9]], "sheet 'one', row 3: .*outside"),
        ([["text", "label"], ["a", "=1+1"]], "cell B2: a formula has no saved value"),
        ([["review"], ["a good film"]], "--columns premise=review"),
        ([], "no instances"),
    ],
)
def test_a_bad_workbook_gets_a_message(tmp_path, rows, message):
    workbook(tmp_path / "a.xlsx", one=rows)
    with pytest.raises(ValueError, match=f"a.xlsx.*{message}"):
        read(tmp_path / "a.xlsx")


def test_the_limits_hold_for_what_a_file_unpacks_to(tmp_path, monkeypatch):
    book = workbook(tmp_path / "a.xlsx", one=[["text"], ["a " * 16_000]])
    pd.DataFrame({"text": ["a " * 16_000]}).to_parquet(tmp_path / "a.parquet")
    with monkeypatch.context() as patch:
        patch.setattr(files, "MAX_FILE_BYTES", 20_000)
        for name in ("a.xlsx", "a.parquet"):
            with pytest.raises(ValueError, match="more than 20,000 bytes"):
                read(tmp_path / name)
    book["one"]["XFD9"] = "far"
    book.save(tmp_path / "a.xlsx")
    monkeypatch.setattr(excel, "MAX_CELLS", 10_000)
    with pytest.raises(ValueError, match="limit of 10,000 cells"):
        read(tmp_path / "a.xlsx")


def test_a_zip_archive_is_to_be_unpacked(tmp_path):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("admin.jsonl", "{}")
    (tmp_path / "a.zip").write_bytes(content.getvalue())
    with pytest.raises(ValueError, match="Unpack it"):
        read(tmp_path / "a.zip")
