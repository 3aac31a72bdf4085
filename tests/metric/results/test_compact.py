import random

import pyarrow as pa
import pyarrow.compute as pc
import pytest

from spanex_common import writing
from spanex_metric import evaluate, load_results
from spanex_metric.results import compact
from spanex_metric.results.compact import Compact
from tests.helpers import HOT_AND_COLD, antonym_rows, files_in, python


def test_what_is_read_is_what_was_put_in_and_in_its_order(monkeypatch):
    monkeypatch.setattr(compact, "ROWS_AT_A_TIME", 7)
    generator = random.Random(0)
    schema = pa.schema([("name", pa.string()), ("x", pa.float64()), ("k", pa.list_(pa.int32()))])
    for count in (0, 1, 7, 50):
        lines = [{"name": generator.choice(("", "a", None)), "x": generator.random(), "k": [n]} for n in range(count)]
        table = pa.Table.from_pylist(lines, schema)
        held = Compact(schema, [table[:3], table[3:]])
        assert held.read().equals(table)
        unnamed = [{"k": line["k"], "x": line["x"]} for line in lines if line["name"] is None]
        assert held.read(pc.field("name").is_null(), ["k", "x"]).to_pylist() == unnamed


@pytest.mark.slow
def test_a_result_of_many_parts_is_saved_again_byte_for_byte_without_torch(tmp_path, monkeypatch):
    monkeypatch.setattr(compact, "ROWS_AT_A_TIME", 100)
    monkeypatch.setattr(writing, "_ROW_GROUP", 70)
    result = evaluate(HOT_AND_COLD, antonym_rows(12), out=tmp_path / "a")
    load_results(tmp_path / "a").save(tmp_path / "b")
    assert files_in(tmp_path / "a") == files_in(tmp_path / "b")
    code = (
        "import sys, spanex_metric; print(len(spanex_metric.load_results(sys.argv[1]).pairs), 'torch' in sys.modules)"
    )
    assert python("-c", code, tmp_path / "a").out.split() == [str(len(result.pairs)), "False"]
