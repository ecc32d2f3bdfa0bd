"""A result that is larger than its room gives what a small one does, in bounded memory."""

import random

import pytest

import mapreduce
from mapreduce import scratch
from mapreduce.documents import Text
from mapreduce.results import columns, counted, filtering, ordering
from mapreduce.views.result import Result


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
        monkeypatch.setattr(filtering, "memory_budget", lambda options: room)
        result.save(folder := tmp_path / str(room), "hadoop")
        tables = [
            b"".join(result.table_for("tsv", x).chunks("tsv"))
            for x in ("words", "terms", "documents")
        ]
        return tables, {path.name: path.read_bytes() for path in folder.iterdir()}

    whole = written(10**9)
    monkeypatch.setattr(columns, "BATCH_ROWS", 300)
    monkeypatch.setattr(ordering, "_SAMPLED", 8)
    monkeypatch.setattr(scratch, "SLICE_BYTES", 512)
    assert written(20_000) == whole


@pytest.mark.parametrize(("format", "table"), [("csv", "terms"), ("json", None)])
def test_a_huge_name_is_shortened_and_does_not_multiply(format, table):
    text = " ".join(f"w{i}" for i in range(30_000))
    result = mapreduce.count([Text(text, "n" * 60_000 + ".txt"), Text("a")], by_document=True)
    assert len(result.names[0]) == counted.LONGEST_NAME
    assert result.names[0].endswith("n.txt")
    assert max(map(len, result.table_for(format, table).chunks(format))) < 10 * 2**20
