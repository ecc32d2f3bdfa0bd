"""The verdict: each cause is brought about, and must be named whatever else the machine does."""

import hashlib
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import asdict, replace
from types import SimpleNamespace

import pytest

from mapreduce.context import Context
from mapreduce.engine import usage
from mapreduce.options import Options, usable_cores
from mapreduce.timings import report, timer
from mapreduce.timings.record import Timing, causes, was_disturbed
from mapreduce.timings.timer import Timer
from mapreduce.trace import Attempt, Trace
from mapreduce.userjobs.chain import Chain
from tests.engine.texts import documents_of

linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells how long tasks queue")


def spin(name, line):
    until = time.thread_time() + 0.04
    while time.thread_time() < until:
        sum(range(20_000))
    yield line, 1


def sleep(name, line):
    time.sleep(0.06)
    yield line, 1


def timed(mapper, text="a\nb\nc\nd\n", **options):
    context = Context(Options.parse(**{"n": 2, "on": "threads"} | options))
    chain = mapper and Chain.load(SimpleNamespace(mapper=mapper), context.options)
    return Timer(documents_of(text), context, chain).timing()


@contextmanager
def on_one_core():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def test_a_short_text_is_too_short():
    timing = timed(None, "the cat sat " * 20)
    assert timing.cause == "too-short"
    assert timing.too_small


@pytest.mark.skipif(usable_cores() < 2, reason="on one core, the GIL costs nothing")
def test_python_on_threads_waits_for_the_gil():
    timing = timed(spin)
    assert timing.cause == "gil"
    assert timing.multi_trace.cpu_seconds >= 0.16


def test_work_that_lets_go_of_the_gil_is_not_blamed_on_it():
    def digest(name, line):
        yield line, hashlib.pbkdf2_hmac("sha256", b"a", b"b", 100_000).hex()

    timing = timed(digest)
    assert timing.gil_share < 0.5
    assert "gil" not in causes(timing)


def test_python_on_processes_does_not_and_their_cpu_time_is_counted():
    timing = timed(spin, on="processes")
    assert "gil" not in causes(timing)
    assert "processes" in timing.verdict().lower()
    assert sum(each.cpu_seconds or 0 for each in timing.multi_trace.attempts) >= 0.16
    assert timing.multi_trace.cpu_seconds >= 0.16


def test_tasks_that_sleep_are_not_taken_to_wait_for_the_gil():
    assert not causes(timed(sleep)).keys() & {"gil", "too-short"}


@linux
@pytest.mark.thorough
def test_other_programs_on_the_cores_are_named():
    with on_one_core():
        hog = [sys.executable, "-c", "print(flush=True)\nwhile True: pass"]
        with subprocess.Popen(hog, stdout=subprocess.PIPE) as other:
            try:
                other.stdout.readline()
                timing = timed(spin, on="processes")
            finally:
                other.kill()
    assert timing.cause == "busy-machine"
    assert "Other programs" in timing.verdict()


@pytest.mark.parametrize(("n", "cause"), [(2, "busy-machine"), (16, "more-threads-than-cores")])
def test_threads_that_queue_behind_each_other_blame_no_other_program(n, cause):
    def trace(threads, seconds, queued):
        task = Attempt("map", 0, "thread 1", 0, seconds, None, 0, 1 / threads, queued)
        phases = {"map": seconds, "reduce": 0}
        return Trace(threads, "threads", seconds, phases, [task] * threads, [], [], {}, {}, 1)

    sides = trace(1, 1.0, 0.0), trace(n, 0.8, 0.8 - 1 / n)
    assert Timing(n, 2, 0, 0, [1.0], [0.8], True, *sides).cause == cause


@linux
@pytest.mark.thorough
def test_more_workers_than_cores_take_turns():
    with on_one_core():
        timing = timed(spin, n=3, on="processes")
    assert next(x for x in causes(timing) if x != "busy-machine") == "more-threads-than-cores"
    assert "more processes than cores (1)" in timing.verdict()


def test_one_thread_against_one_is_too_close():
    assert timed(None, "a b", n=1).cause == "too-close"


def test_sides_that_disagree_are_found_out():
    def mapper(name, line):
        yield line, os.urandom(8).hex()

    assert not timed(mapper).counts_equal


def recorded(single_runs, multi_runs, measured=True):
    """A timing of two map tasks that were on a core for all their time."""

    def trace(threads, seconds):
        each = seconds * threads / 2
        cost = (each, 0.0) if measured else (None, None)
        maps = [Attempt("map", task, "thread", 0, each, None, 0, *cost) for task in (0, 1)]
        phases, cpu = {"map": seconds, "reduce": 0}, 2 * each if measured else None
        return Trace(threads, "threads", seconds, phases, maps, [], [], {}, {}, cpu)

    traces = trace(1, sorted(single_runs)[1]), trace(2, sorted(multi_runs)[1])
    return Timing(2, 2, 10**7, 10**6, single_runs, multi_runs, True, *traces)


@pytest.mark.parametrize(
    ("single", "multi", "cause", "said"),
    [
        (
            [0.134, 0.184, 0.287],
            [0.109, 0.164, 0.239],
            "too-close",
            "It is too close to call: 2 th",
        ),
        ([1.01, 1.02, 1.02], [1.0, 1.0, 1.0], "too-close", "It is too close to call"),
        ([1.9, 2.0, 2.1], [1.0, 1.0, 1.1], "none", "2 threads were 2.00 times as fast as one."),
        ([1.0, 1.0, 1.1], [1.9, 2.0, 2.1], "none", "Threads lost: 2 took 2.00 times as long"),
    ],
)
def test_a_side_wins_only_by_more_than_the_runs_differ(single, multi, cause, said):
    summary = recorded(single, multi).summary()
    assert summary["cause"] == cause
    assert summary["verdict"].startswith(said)


def waiting(trace, share):
    """The same run, had its tasks spent this share of their time waiting for a core."""
    tasks = [
        replace(x, cpu_seconds=x.end * (1 - share), queued_seconds=x.end * share)
        for x in trace.attempts
    ]
    return replace(trace, attempts=tasks)


def test_a_short_text_on_a_busy_machine_is_said_to_have_waited():
    timing = recorded([0.002] * 3, [0.004] * 3)
    assert "waited" not in timing.verdict()
    timing = replace(timing, multi_trace=waiting(timing.multi_trace, 0.75))
    assert timing.cause == "too-short"
    assert "waited for a core for up to 75% of their time" in timing.verdict()


def test_two_workers_are_never_ready_to_use_more_than_two_cores():
    timing = recorded([1.0] * 3, [1.0] * 3)
    tasks = [replace(x, cpu_seconds=0.5, queued_seconds=0.56) for x in timing.multi_trace.attempts]
    timing = replace(timing, multi_trace=replace(timing.multi_trace, attempts=tasks))
    assert "ready to use 2.0 and got 1.0" in timing.verdict()


def test_the_phases_add_up_to_the_whole_run():
    timing = timed(None, "the cat sat " * 20)
    for trace in (timing.single_trace, timing.multi_trace):
        assert trace.attempts[-1].end <= sum(trace.phase_seconds.values()) <= trace.seconds


@pytest.mark.skipif(usable_cores() < 2, reason="on one core, two threads always wait")
@pytest.mark.parametrize(
    ("seconds", "share", "disturbed"), [(0.1, 0.3, True), (0.1, 0.01, False), (0.002, 0.3, False)]
)
def test_a_round_is_disturbed_if_measurable_work_waited_for_a_core(seconds, share, disturbed):
    timing = recorded([2 * seconds] * 3, [seconds] * 3)
    assert was_disturbed([timing.single_trace, waiting(timing.multi_trace, share)]) == disturbed


def test_disturbed_rounds_are_set_aside_whole_and_the_verdict_says_so(monkeypatch):
    rounds = []
    monkeypatch.setattr(timer, "was_disturbed", lambda runs: rounds.append(runs) or len(rounds) < 3)
    timing = Timer(documents_of("a b"), Context(Options.parse(n=2)), patience=600).timing()
    assert timing.single_runs == [single.seconds for single, _ in rounds[2:]]
    assert timing.multi_runs == [multi.seconds for _, multi in rounds[2:]]
    assert timing.summary()["runs_set_aside"] == 4
    assert "4 runs were set aside" in timing.verdict()


def test_on_a_machine_that_stays_busy_the_runs_count_in_the_end(monkeypatch):
    monkeypatch.setattr(timer, "was_disturbed", lambda runs: True)
    timing = Timer(documents_of("a b"), Context(Options.parse(n=2)), patience=0.1).timing()
    assert len(timing.single_runs) == len(timing.multi_runs) >= 3


def test_a_few_ticks_of_a_coarse_clock_are_not_given_as_a_cpu_time(monkeypatch):
    monkeypatch.setattr(usage, "_CPU_TICK", 1)
    timing = timed(None, "the cat sat " * 20)
    assert {each.cpu_seconds for each in timing.multi_trace.attempts} == {None}
    assert timing.cause == "too-short"
    text = b"".join(report.written({"N = 2": timing}, False, "words").chunks("table")).decode()
    assert "CPU time    not measured  not measured" in text


def test_a_timing_stored_without_cpu_time_opens_and_guesses_no_cause():
    saved = asdict(recorded([1.0, 1.0, 1.1], [1.9, 2.0, 2.1], measured=False))
    for trace in (saved["single_trace"], saved["multi_trace"]):
        del trace["cpu_seconds"]
        for attempt in trace["attempts"]:
            for name in ("cpu_seconds", "queued_seconds", "backup", "killed"):
                del attempt[name]
    timing = Timing.from_dict(saved)
    assert timing.verdict() == "Threads lost: 2 took 2.00 times as long as one."
    assert replace(timing, cores=1).cause == "more-threads-than-cores"
