"""The timing comparison, and the record that explains a job."""

from dataclasses import asdict

import pytest

import mapreduce
from mapreduce.context import Context
from mapreduce.counting.count import count
from mapreduce.documents import Text
from mapreduce.options import Options
from mapreduce.timings.record import Timing
from mapreduce.timings.timer import Timer
from tests.engine.texts import documents_of

DOCUMENTS = documents_of("The cat sat on the mat. " * 50 + "The end.")


@pytest.fixture(scope="module")
def measured():
    return Timer(DOCUMENTS, Context(Options.parse(n=4))).timing()


def test_both_sides_work_the_same_splits(measured):
    assert measured.counts_equal
    assert measured.single_trace.maps == measured.multi_trace.maps
    assert len(measured.single_trace.maps) == 4
    assert len({attempt.worker for attempt in measured.single_trace.attempts}) == 1


def test_the_headline_is_the_run_that_is_shown(measured):
    assert measured.single_seconds == measured.single_trace.seconds
    assert measured.multi_seconds == measured.multi_trace.seconds


def test_python_can_time_a_job_and_refuses_what_it_would_ignore():
    timed = mapreduce.timing(Text("a b\nc"), job="word_count", on="threads", n=2, no_combiner=True)
    assert timed.multi_trace.counters["reduce_input_records"] == 3
    for option in ({"no_combiner": True}, {"dask": "local"}, {"slow_one_map": True}):
        with pytest.raises(mapreduce.OptionError):
            mapreduce.timing(Text("a"), **option)


def test_a_timing_survives_being_stored(measured):
    assert Timing.from_dict(asdict(measured)) == measured


def test_the_curve_runs_from_one_thread_to_n():
    points = Timer(DOCUMENTS, Context(Options.parse(n=3))).curve()
    assert [point.threads for point in points] == [1, 2, 3]
    assert points[2].speedup == points[0].seconds / points[2].seconds


def test_a_word_can_be_followed_from_the_splits_to_the_total():
    trace = count(DOCUMENTS, Context(Options.parse(n=3)), explain=True).trace
    assert trace.followed["the"] == 101
    assert sum(record.sample["the"] for record in trace.maps) == 101
    assert [record.sample["the"] for record in trace.reduces if "the" in record.sample] == [101]
    assert trace.maps[0].first_words.startswith("The cat sat")
    assert (trace.maps[0].start, trace.maps[-1].end) == (0, DOCUMENTS[0].text.size)
