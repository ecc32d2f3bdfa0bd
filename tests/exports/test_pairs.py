import json
from types import SimpleNamespace

import openpyxl
import pyarrow.parquet as pq
import pytest

import mapreduce
from mapreduce.documents import Text
from mapreduce.exports.formats import PAIRS, formats_of
from mapreduce.exports.pairs import table_of_lines
from mapreduce.views import job_result


def giving(pairs, **options):
    job = SimpleNamespace(mapper=lambda name, line: iter(pairs))
    return mapreduce.run(job, Text("one line"), on="threads", **options)


@pytest.mark.parametrize(
    ("pairs", "rows"),
    [
        ([("a", -1), ("b\tc", 2)], None),
        ([(1, 0.5), (2, 3)], None),
        ([("007", "=1+1"), ("é", 'say "x"')], None),
        ([(1, [1]), (("a", 2), "x")], [("1", "[1]"), ('["a", 2]', '"x"')]),
        ([("big", 2**70), ("true", True)], [("big", str(2**70)), ("true", "true")]),
        ([], None),
    ],
)
def test_a_column_keeps_its_type_if_it_has_one_and_else_holds_json(tmp_path, pairs, rows):
    result, rows = giving(pairs), rows or pairs
    for format in formats_of(PAIRS):
        result.save(tmp_path / f"out.{format}", format)
    assert [tuple(x.values()) for x in pq.read_table(tmp_path / "out.parquet").to_pylist()] == rows
    assert list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values) == [PAIRS, *rows]
    assert json.loads((tmp_path / "out.json").read_text())["pairs"] == json.loads(json.dumps(pairs))
    part = tmp_path / "out.hadoop" / "part-r-00000"
    assert part.read_bytes() == (tmp_path / "out.tsv").read_bytes()


@pytest.mark.parametrize("rows", [slice(None), slice(3, 17), slice(19, None), slice(5, 5)])
def test_pairs_are_sliced_alike_in_memory_and_in_a_file(tmp_path, monkeypatch, rows):
    monkeypatch.setattr(job_result, "_ROWS", 4)
    monkeypatch.setattr("mapreduce.exports.pairs.BATCH_BYTES", 20)
    pairs = [(f"k{number:02}", number) for number in range(20)]
    (result := giving(pairs)).save(tmp_path / "pairs.tsv")
    lines = "".join(f"{key}\t{value}\n" for key, value in pairs[rows]).encode()
    for table in (result.table(), table_of_lines(tmp_path / "pairs.tsv", 20)):
        assert list(table[rows].rows()) == pairs[rows]
        assert b"".join(table[rows].chunks("tsv")) == lines
