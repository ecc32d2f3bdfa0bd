import json
from types import SimpleNamespace

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mapreduce
from mapreduce.documents import Text
from mapreduce.exports.formats import PAIRS, formats_of
from mapreduce.exports.pairs import table_of_lines
from mapreduce.views import job_pairs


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
    monkeypatch.setattr(job_pairs, "_ROWS", 4)
    monkeypatch.setattr("mapreduce.exports.pairs.BATCH_BYTES", 20)
    pairs = [(f"k{number:02}", number) for number in range(20)]
    (result := giving(pairs)).save(tmp_path / "pairs.tsv")
    lines = "".join(f"{key}\t{value}\n" for key, value in pairs[rows]).encode()
    for table in (result.table(), table_of_lines(tmp_path / "pairs.tsv", 20)):
        assert list(table[rows].rows()) == pairs[rows]
        assert b"".join(table[rows].chunks("tsv")) == lines


ROWS = [{"id": 1, "=a,b": "x\ty", "ok": True}, {"id": None, "tags": ["é"], "rate": 0.5}]


def test_values_that_are_dicts_are_the_rows(tmp_path):
    result = giving(list(enumerate(ROWS)))
    for ending in ("jsonl", "json", "parquet", "xlsx", "csv", "tsv", "table"):
        result.save(tmp_path / f"out.{ending}", ending, values=True)
    names = ("id", "=a,b", "ok", "tags", "rate")
    cells = [(1, "x\ty", True, None, None), (None, None, None, '["é"]', 0.5)]
    assert list(map(json.loads, (tmp_path / "out.jsonl").read_bytes().splitlines())) == ROWS
    assert json.loads((tmp_path / "out.json").read_bytes())["values"] == ROWS
    rows = pq.read_table(tmp_path / "out.parquet").to_pylist()
    assert rows == [dict(zip(names, row, strict=True)) for row in cells]
    assert list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values) == [names, *cells]
    assert (tmp_path / "out.csv").read_text("utf-8-sig").startswith('id,"\'=a,b",ok,tags,rate\n')
    assert (tmp_path / "out.tsv").read_text("utf-8").splitlines()[:2] == [
        "\t".join(names),
        "1\tx\\ty\ttrue\t\t",
    ]


def test_other_values_are_one_on_each_line():
    table = giving(list(enumerate(['a "line"\twith a tab', "two\nlines", {"a": 1}]))).table(True)
    assert b"".join(table.chunks("tsv")) == b'a "line"\twith a tab\n"two\\nlines"\n{"a": 1}\n'


@pytest.mark.parametrize(
    ("name", "format", "codec"),
    [("a.jsonl.gz", None, "gzip"), ("a.zst", "jsonl", "zstd"), ("a", "jsonl.gz", "gzip")],
)
def test_an_ending_or_a_format_compresses(tmp_path, name, format, codec):
    giving([(7, [1]), ("7", None)]).save(tmp_path / name, format)
    with pa.input_stream(tmp_path / name, codec) as file:
        assert file.read() == b'{"key": 7, "value": [1]}\n{"key": "7", "value": null}\n'


@pytest.mark.parametrize("format", ["jsonl.zst", "jsonl.rar", "hadoop.gz"])
def test_a_compression_that_cannot_be_is_refused(tmp_path, format):
    with pytest.raises(mapreduce.OptionError):
        giving([]).save(tmp_path / "a.gz", format)
    assert not list(tmp_path.iterdir())


def test_a_result_is_a_table_with_lookup_by_key():
    result = giving([("a", 1), ("b", 2), ("b", 3), (("c", 1), 4)])
    assert (result["a"], result["c", 1], result.get("z"), result.get_all("b")) == (
        1,
        4,
        None,
        [2, 3],
    )
    assert [x in result for x in ("a", ("a", 1), ("a", 2), "z")] == [True, True, False, False]
    with pytest.raises(KeyError, match="2 values"):
        result["b"]
    assert dict(result)["a"] == 1
    assert list(result.to_pandas()["value"]) == [1, 2, 3, 4]
    assert "4 of 4 rows" in result._repr_html_()
