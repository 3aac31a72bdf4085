import pytest

from tests.helpers import write_rows
from tests.scripts.inputs import learnable_rows, save_backbone


@pytest.fixture(scope="session")
def inputs(tmp_path_factory):
    """A backbone, and the files of two tasks."""
    folder = tmp_path_factory.mktemp("training")
    save_backbone(folder / "backbone")
    for split, count in (("train", 96), ("validation", 35), ("test", 33)):
        rows = learnable_rows(count, split)
        write_rows(folder / f"snli/{split}.jsonl", [*rows, {**rows[0], "label": -1}])
        claims = [{"claim": f"A {split}.", "label": "NOT ENOUGH INFO", "evidence": [["A_b", "0", "-LRB- c -RRB- ."]]}]
        write_rows(folder / f"fever/{split}.jsonl", claims)
    return folder
