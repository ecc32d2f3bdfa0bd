"""A chain on Dask: the pairs between its steps stay on the workers, and keep their order."""

import os

import pytest

import mapreduce
from mapreduce.backends import dask
from tests.backends import processes


class Spread:
    """Its output has many keys, and one key with many pairs."""

    def mapper(self, name, line):
        yield line, 1
        yield len(line), line

    def reducer(self, key, values):
        return (("same" if isinstance(key, int) else key, value) for value in values)


class InOrder:
    def mapper(self, key, value):
        yield len(str(key)) % 2, [key, value]

    def reducer(self, key, values):
        yield key, list(values)


@pytest.fixture(scope="module")
def lines(tmp_path_factory):
    path = tmp_path_factory.mktemp("chain") / "lines.txt"
    path.write_text("".join(f"{i * 7919 % 9973}\n" for i in range(6000)))
    return path


@pytest.mark.parametrize("reducers", [0, 3])
def test_the_next_step_gets_the_pairs_as_on_threads(dask_client, lines, monkeypatch, reducers):
    brought, bring = [], dask._brought
    monkeypatch.setattr(dask, "_brought", lambda x, *rest: brought.extend(x) or bring(x, *rest))
    chain, address = [Spread, InOrder], dask_client.scheduler.address
    result = mapreduce.run(chain, lines, n=3, reducers=reducers, dask=address)
    assert list(result) == list(mapreduce.run(chain, lines, n=1, reducers=reducers, on="threads"))
    assert sum(map(len, brought)) == len(result)
    assert all(task.words for task in result.traces[1].maps)
    assert not any("went through" in note for note in result.notes)


def test_a_step_may_give_nothing(dask_client, lines):
    class Nothing:
        def mapper(self, name, line):
            return ()

    assert not list(mapreduce.run([Nothing, InOrder], lines, dask=dask_client.scheduler.address))


@pytest.mark.thorough
def test_a_chain_outlives_a_worker_that_held_a_steps_output(lines, tmp_path):
    class Fatal(InOrder):
        def mapper_init(self):
            if not (tmp_path / "died").exists():
                (tmp_path / "died").mkdir()
                os._exit(1)

    with processes.dask_cluster(tmp_path) as client:
        result = mapreduce.run(
            [Spread, Fatal], lines, n=1, reducers=4, dask=client.scheduler.address
        )
    assert list(result) == list(mapreduce.run([Spread, InOrder], lines, on="threads"))
    assert any("started again" in note for note in result.notes)
