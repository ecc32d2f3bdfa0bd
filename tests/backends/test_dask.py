"""Where Dask's data goes: who reads the text, and which way map output travels."""

import gzip
import os
import random

import pytest

import mapreduce
from mapreduce.backends import dask, dask_tasks
from mapreduce.documents import File
from mapreduce.engine import namenode
from mapreduce.engine.job import Resources
from mapreduce.engine.tasktracker import MapTask
from mapreduce.sources.splits import Split
from tests.backends import processes


@pytest.fixture
def book(tmp_path):
    """A file that is large enough to be read where it lies. Each eighth has the same words."""
    draw = random.Random(0)
    words = " ".join(f"w{draw.getrandbits(40):x}" for _ in range(100_000))
    (tmp_path / "texts").mkdir()
    path = tmp_path / "texts/book.txt"
    path.write_text(f"{words}\n" * 8)
    return path


def test_workers_that_see_the_file_read_it_themselves(dask_client, book, monkeypatch):
    monkeypatch.delattr(dask, "_messages")
    monkeypatch.chdir(book.parent)
    result = mapreduce.count(book.name, dask=dask_client.scheduler.address)
    assert result.counts == mapreduce.count(book).counts


def test_a_file_that_the_workers_see_is_never_read_ahead(dask_client, tmp_path, monkeypatch):
    (path := tmp_path / "book.gz").write_bytes(gzip.compress(b"the mill\n" * 1000))
    monkeypatch.delattr(namenode, "read_inputs")
    assert mapreduce.count(path, dask=dask_client.scheduler.address, n=4)["mill"] == 1000


def test_another_file_at_the_same_path_is_not_taken_for_ours(tmp_path):
    path = tmp_path / "book.txt"
    path.write_text("our words")
    ours = [File("book.txt", str(path), 9, modified := path.stat().st_mtime_ns)]
    stamp = dask_tasks.stamp_of(ours)
    task = MapTask(None, Split(0, 10, 0, ours), Resources(10))
    path.write_text("not ours!")
    os.utime(path, ns=(modified, modified))
    with pytest.raises(dask_tasks.NotSharedError):
        dask_tasks.map_shared(task, stamp, None)


def test_a_finished_job_leaves_nothing_on_the_cluster(dask_client):
    mapreduce.count_text("a b c", dask=dask_client.scheduler.address)
    processes.until(lambda: not any(dask_client.has_what().values()), 30)

    def shelves(dask_worker):
        plugin = dask_worker.plugins.get("lexmill-shelves")
        return len(plugin._by_job) if plugin else 0

    processes.until(lambda: not any(dask_client.run(shelves).values()), 30)
