"""A pool can return any result."""

import pickle
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

import mapreduce


def results_of(path):
    rows = (f"row {number} " * 40 for number in range(20_000))
    return {
        "count": mapreduce.count(path, top=1),
        "stream": mapreduce.count_text(rows),
        "table": mapreduce.count(path).table("documents"),
        "words": mapreduce.count(path).table(),
        "job": mapreduce.run("word_count", path, on="threads"),
        "lines": mapreduce.concordance("whale", path),
        "keywords": mapreduce.keywords(path, reference=mapreduce.count_text("a ship")),
    }


def test_a_pool_returns_every_kind_of_result(tmp_path):
    (path := tmp_path / "sea.txt").write_text("a whale, a sea")
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        there = pool.submit(results_of, path).result()
    for kind, here in results_of(path).items():
        assert list(there[kind]) == list(here), kind
    count = there["count"]
    assert count.filtered(top=None) == {"a": 2, "whale": 1, "sea": 1}
    assert count.table("summary")[-1]["characters"] == 14
    assert b"".join(there["words"].chunks("report")).endswith(b"\na\t2\nsea\t1\nwhale\t1\n")
    for kind in ("count", "table", "job"):
        with pytest.raises(mapreduce.InputError, match="would replace an input"):
            there[kind].save(path)
    with pytest.raises(mapreduce.InputError, match="reads the text again"):
        there["stream"].table("summary")


@pytest.mark.thorough
def test_pairs_that_were_spilled_go_along(tmp_path):
    (path := tmp_path / "many.txt").write_text("\n".join(f"w{i}" for i in range(150_000)))
    result = mapreduce.run("word_count", path, on="threads", memory="64MiB")
    assert any(hasattr(batch, "file") for batch in result.batches)
    assert list(pickle.loads(pickle.dumps(result))) == list(result)
