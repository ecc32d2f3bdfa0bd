"""The threads that work the tasks."""

import gc
import multiprocessing
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import mapreduce
from mapreduce.context import Context
from mapreduce.counting.count import counts_of
from mapreduce.counting.word_count import WordCount
from mapreduce.documents import Text
from mapreduce.engine import jobtracker
from mapreduce.engine.run import run
from mapreduce.options import Options, WordOptions, usable_cores
from tests.engine.texts import documents_of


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


MOST_SLOTS = max(jobtracker.FEWEST_SLOTS, 2 * usable_cores())


@pytest.mark.parametrize(
    ("n", "timed", "sums", "memory", "slots"),
    [
        (MOST_SLOTS, None, True, None, MOST_SLOTS),
        (2 * MOST_SLOTS, None, True, None, usable_cores()),
        (2 * MOST_SLOTS, None, False, None, MOST_SLOTS),
        (2 * MOST_SLOTS, 2 * MOST_SLOTS, True, None, 2 * MOST_SLOTS),
        (8, None, True, "100MB", 2),
        (8, None, True, "512MB", 4),
        (8, None, True, "4GB", 8),
    ],
)
def test_map_tasks_wait_for_a_slot(n, timed, sums, memory, slots):
    together, threads = threading.Barrier(slots), set()

    class Watched(WordCount):
        only_sums = sums

        def map(self, *arguments):
            threads.add(threading.get_ident())
            together.wait(timeout=60)
            return super().map(*arguments)

    context = Context(Options.parse(n=n, memory=memory))
    outcome = run(Watched(WordOptions()), documents_of(b"a " * 1000), context, threads=timed)
    assert (list(counts_of(outcome)), len(threads)) == ([("a", 1000)], slots)


def test_a_short_text_gets_threads_only_when_they_are_asked_for():
    assert mapreduce.count_text("a b").trace.threads == 1
    assert mapreduce.count_text("a b", n=3).trace.threads == 3
    assert mapreduce.count_text("a b " * 40_000).trace.threads == usable_cores()
    assert mapreduce.timing(Text("a b")).multi_trace.threads == usable_cores()


def test_counts_leave_the_garbage_collector_as_they_found_it():
    before = gc.get_threshold()
    with ThreadPoolExecutor(4) as callers:
        list(callers.map(mapreduce.count_text, ["a b"] * 100))
    with pytest.raises(mapreduce.InputError):
        mapreduce.count("no such file")
    assert gc.get_threshold() == before


@pytest.mark.parametrize(("n", "merges"), [(1, 0), (2, 2), (4, 8)])
def test_threads_share_the_combiners_last_merges(monkeypatch, n, merges):
    monkeypatch.setattr(jobtracker, "usable_cores", lambda: 4)
    words = [f"w{number}" * 20 for number in range(80_000)]
    result = mapreduce.count_text(" ".join(words + words[::3]), n=n)
    twice = set(words[::3])
    once = set(words) - twice
    expected = [(word, 2) for word in sorted(twice)] + [(word, 1) for word in sorted(once)]
    assert result.most_common() == expected
    assert sum(attempt.phase == "combine" for attempt in result.trace.attempts) == merges


@pytest.mark.parametrize(("memory", "notes"), [("100MB", 1), ("256MiB", 0), (None, 0)])
def test_a_cap_on_memory_that_cannot_be_met_is_not_taken_in_silence(memory, notes):
    text = Text("the old mill", "mill.txt")
    count = mapreduce.count(text, memory=memory)
    job = mapreduce.run("word_count", text, memory=memory, on="threads")
    assert ["256 MiB" in note for note in (*count.notes, *job.notes)] == [True, True] * notes
