import datasets
import finetune
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spanex_dataset
from spanex_dataset.reading import Reading
from spanex_dataset.schema import Instance
from tests.helpers import CLASSES, write_rows
from tests.scripts.inputs import learnable_rows, options, record
from training.data import SPLITS, Rows, TaskData
from training.recipes import TrainingRun


def splits_in(data, version=2, seed=0):
    return data.splits(
        TrainingRun("x", data.task, data.folder, 1, 1e-3, 1, 1, 64, "fp32", seed, None, None, None), version
    )


def splits_of(folder, task="snli", **more):
    return splits_in(TaskData(task, str(folder), None, Reading.of()), **more)


def test_fever_is_trained_on_the_text_and_the_class_ids_that_spanex_has(inputs):
    assert splits_of(inputs / "fever", "fever")["train"].examples == [("[source: A b] ( c ) .", "A train.", 1)]


def test_rows_of_validation_or_test_are_left_out_of_training_and_counted(tmp_path, inputs, caplog):
    own, validation, test = (learnable_rows(6, name) for name in ("train", "validation", "test"))
    shouted = {**test[0], "premise": f" {test[0]['premise'].upper()}"}
    strays = [{**row, "split": split} for row, split in zip(learnable_rows(2, "stray"), ("Test", "dev"), strict=True)]
    for name, rows in (
        ("train", [*own, *validation[:2], shouted, *strays]),
        ("validation", validation),
        ("test", test),
    ):
        write_rows(tmp_path / f"data/{name}.jsonl", rows)
    assert splits_of(tmp_path / "data")["train"].examples == [tuple(row.values()) for row in own]
    finetune.main(options(inputs, tmp_path / "out", "--data", tmp_path / "data", "--max-steps", 1))
    said = "2 whose own split is another, 3 also in validation or test"
    assert said in caplog.text and said in (tmp_path / "out/README.md").read_text()


@pytest.mark.parametrize("kind", ["built", "splits", "one dataset"])
def test_a_built_or_saved_dataset_gives_the_tasks_rows_and_a_validation_split(tmp_path, kind):
    rows = []
    for task in ("snli", "fever"):
        for split, count in (("train", 30), ("test", 6)):
            rows += [{**row, "task": task, "split": split} for row in learnable_rows(count, task + split)]
    folder = tmp_path / "spanex"
    spanex_dataset.build(write_rows(tmp_path / "rows.jsonl", rows), out=folder)
    if kind != "built":
        saved = datasets.load_dataset(str(folder), cache_dir=str(tmp_path / "cache"))
        (saved if kind == "splits" else datasets.Dataset.from_list(rows)).save_to_disk(folder := tmp_path / "saved")

    splits = splits_of(folder, "fever")
    assert [len(split.examples) for split in splits.values()] == [27, 3, 6]
    expected = [(row["premise"], row["hypothesis"], row["label"]) for row in rows[36:66]]
    assert sorted(splits["train"].examples + splits["validation"].examples) == sorted(expected)
    assert splits["validation"].summary["set_aside"] and splits["train"].summary["other_task"] >= 30
    assert splits == splits_of(folder, "fever") != splits_of(folder, "fever", seed=1)


PAIRS = st.builds(
    Instance,
    st.sampled_from(["a", "A", "b", "c ", "c", "d", "e", "f"]),
    st.sampled_from("xy"),
    label=st.sampled_from(CLASSES),
    split=st.sampled_from([None, "train", "test", "dev"]),
)


@given(st.lists(PAIRS, max_size=20), st.lists(PAIRS, max_size=3), st.lists(PAIRS, max_size=3), st.integers(0, 9))
def test_no_pair_is_both_trained_and_judged_on_and_every_row_is_accounted_for(train, validation, test, seed):
    train += [Instance(f"own {number}", "x", label="neutral") for number in range(2)]
    data = TaskData("snli", "folder", None, Reading.of())
    vars(data)["rows"] = Rows({"train": train, "validation": validation, "test": test}, dict.fromkeys(SPLITS, 0))
    splits = splits_in(data, seed=seed)
    pairs = {name: {(a.lower().strip(), b) for a, b, _ in split.examples} for name, split in splits.items()}
    assert pairs["train"].isdisjoint(pairs["validation"] | pairs["test"])
    counts, aside = splits["train"].summary, splits["validation"].summary
    set_aside = aside["used"] if aside.get("set_aside") else 0
    assert counts["used"] + counts["other_split"] + counts["held_out"] + set_aside == len(train)


def test_columns_may_be_repeated(inputs, tmp_path):
    rows = [{"a": row["premise"], "b": row["hypothesis"], "label": row["label"]} for row in learnable_rows(20, "row")]
    write_rows(tmp_path / "data/train.jsonl", rows)
    columns = ("--columns", "premise=a", "--columns", "hypothesis=b")
    finetune.main(options(inputs, tmp_path / "out", "--data", tmp_path / "data", "--max-steps", 1, *columns))
    assert record(tmp_path / "out")["data"]["train"]["used"] == 18


def test_held_out_splits_are_known_by_a_word_in_their_name(tmp_path):
    own, validation, test = (learnable_rows(6, name) for name in ("train", "validation", "test"))
    stray = {**learnable_rows(1, "stray")[0], "split": "test_r2"}
    parts = {"train": [stray, *own, *validation, *test], "validation_matched": [stray, *validation], "test_r1": test}
    datasets.DatasetDict({name: datasets.Dataset.from_list(rows) for name, rows in parts.items()}).save_to_disk(
        tmp_path
    )
    assert [len(split.examples) for split in splits_of(tmp_path).values()] == [6, 6, 6]


def test_a_class_is_never_left_out_for_how_it_is_spelt(tmp_path):
    rows = [{**row, "label": ("SUPPORTS", "neutral", "REFUTES")[row["label"]]} for row in learnable_rows(9, "train")]
    write_rows(tmp_path / "train.jsonl", rows)
    assert sum(len(split.examples) for split in splits_of(tmp_path, "fever").values()) == 9
    with pytest.raises(ValueError, match="line 1: this is a"):
        splits_of(tmp_path, "snli")


def test_annotated_rows_without_a_task_are_not_taken_for_fevers_beside_fevers_own(tmp_path):
    rows = [{**row, "task": "fever" if row["task"] == "fever" else None} for row in spanex_dataset.read("sample")]
    for given_rows, expected in ((rows, 18), (rows[:3], 3)):
        file = write_rows(tmp_path / "rows.jsonl", given_rows)
        assert len(TaskData("fever", None, str(file), Reading.of()).annotated.instances) == expected
