"""A result that is larger than its room gives what a small one does, in bounded memory."""

import random

import numpy as np
import pytest

import mapreduce
from mapreduce import scratch
from mapreduce.documents import Text
from mapreduce.exports import export
from mapreduce.progress import Progress
from mapreduce.results import columns, counted, ordering, search
from mapreduce.results.result import Result


@pytest.mark.parametrize("filters", [{}, {"ignore": ["a", "é"], "top": 2500}])
@pytest.mark.usefixtures("either_way")
def test_sorting_on_disk_gives_the_same_bytes(tmp_path, monkeypatch, filters):
    draw = random.Random(2)
    words = ["".join(draw.choices("aAébж𝒜", k=draw.randint(1, 7))) for _ in range(8000)]
    texts = [Text(" ".join(words[i::3]), str(i)) for i in range(3)]
    options = {"by_document": True, "keep_case": True, "reducers": 3, "sort": "word"}
    made = mapreduce.count(texts, **options, **filters).counted

    def written(room):
        result = Result(made)
        result.room = room
        result.save(folder := tmp_path / str(room), "hadoop")
        tables = [
            b"".join(export.chunks(result, "tsv", x)) for x in ("words", "terms", "documents")
        ]
        return tables, {path.name: path.read_bytes() for path in folder.iterdir()}

    whole = written(10**9)
    monkeypatch.setattr(columns, "BATCH_ROWS", 300)
    monkeypatch.setattr(ordering, "_SAMPLED", 8)
    monkeypatch.setattr(scratch, "STRETCH", 512)
    assert written(20_000) == whole


def test_an_index_made_in_parts_is_the_same(tmp_path, monkeypatch):
    counts = mapreduce.count_text(" ".join(f"word{i * 7919}" for i in range(40_000))).counts
    for blocks in (8192, 128):
        monkeypatch.setattr(search, "_BLOCKS_AT_ONCE", blocks)
        with open(tmp_path / f"{blocks}.npy", "wb") as file:
            search.write_index(counts, file, Progress())
    assert np.array_equal(np.load(tmp_path / "128.npy"), np.load(tmp_path / "8192.npy"))


@pytest.mark.parametrize(("format", "table"), [("csv", "terms"), ("json", None)])
def test_a_huge_name_is_shortened_and_does_not_multiply(format, table):
    text = " ".join(f"w{i}" for i in range(30_000))
    result = mapreduce.count([Text(text, "n" * 60_000 + ".txt"), Text("a")], by_document=True)
    assert len(result.names[0]) == counted.LONGEST_NAME
    assert result.names[0].endswith("n.txt")
    assert max(map(len, export.chunks(result, format, table))) < 10 * 2**20
