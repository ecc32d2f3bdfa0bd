import gzip

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mapreduce


class Cells:
    def mapper(self, name, row):
        yield row["text"], [row["list"], list(row["blob"].encode(errors="surrogateescape"))]


@pytest.mark.parametrize("name", ["rows.parquet", "rows.parquet.gz"])
def test_a_binary_cell_reaches_the_mapper_as_text_that_keeps_its_bytes(tmp_path, name):
    cell, blob = "café".encode(), b"\x89PNG\0\xff"
    pq.write_table(pa.table({"text": [cell], "list": [[cell]], "blob": [blob]}), tmp_path / name)
    if name.endswith(".gz"):  # It is read ahead, and its rows wait on the disk.
        (tmp_path / name).write_bytes(gzip.compress((tmp_path / name).read_bytes()))
    pairs = mapreduce.run(Cells, tmp_path / name, on="threads", n=2)
    assert list(pairs) == [("café", [["café"], list(blob)])]
