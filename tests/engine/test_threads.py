"""The threads that work the tasks."""

import multiprocessing
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import mapreduce
from mapreduce.documents import Text
from mapreduce.engine import tasktracker
from mapreduce.options import usable_cores


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_a_forked_child_does_not_wait_for_its_parents_threads():
    mapreduce.count_text("a b a", n=2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(count_of_a).get(timeout=60) == 2


def test_jobs_on_several_threads_keep_their_counts_apart():
    with ThreadPoolExecutor(8) as callers:
        results = callers.map(lambda k: mapreduce.count_text("a " * k, n=3)["a"], range(1, 200))
        assert list(results) == list(range(1, 200))


def count_of_a():
    return mapreduce.count_text("a b a", n=2)["a"]


def test_map_tasks_wait_for_a_slot(monkeypatch):
    slots = max(tasktracker.FEWEST_SLOTS, 2 * usable_cores())
    together, run, running, most = threading.Barrier(slots), tasktracker.MapTask.run, [], []

    def watched(task, attempt):
        running.append(task)
        together.wait(timeout=60)
        most.append(len(running))
        output = run(task, attempt)
        running.pop()
        return output

    mapreduce.count_text("The kernel is compiled by this count.")
    monkeypatch.setattr(tasktracker.MapTask, "run", watched)
    assert mapreduce.count_text("a " * 1000, n=256 // slots * slots)["a"] == 1000
    assert max(most) == slots


def test_a_short_text_gets_threads_only_when_they_are_asked_for():
    assert mapreduce.count_text("a b").trace.threads == 1
    assert mapreduce.count_text("a b", n=3).trace.threads == 3
    assert mapreduce.count_text("a b " * 40_000).trace.threads == usable_cores()
    assert mapreduce.timing(Text("a b")).multi_trace.threads == usable_cores()
