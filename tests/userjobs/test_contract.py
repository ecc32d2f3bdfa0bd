"""Hadoop's contract: a task's life, the order of keys, and what a job is given."""

import sys
import threading
import time
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mapreduce
from mapreduce.documents import Text
from mapreduce.progress import Progress
from mapreduce.userjobs.pairs import Groups, Mapped

LINES = [f"w{number * 7 % 13} w{number % 5} w{number % 3}" for number in range(300)]
TEXT = Text("\n".join(LINES))
PLACES = [
    {"on": "threads", "n": 3, "fail_one_map": True},
    {"n": 2, "fail_one_map": True},
    {"n": 3, "dask": "local"},
]

# It is right only if every task starts afresh, and each reducer gets its own keys in order.
EVERY_HOOK = """
from collections import Counter
import helper

sort_values = True
seen = Counter()
last = ""

def mapper_init(context):
    global skipped
    assert not seen and not helper.calls
    helper.calls.append(context.params.pop("x"))
    with open(context.file("skip.txt")) as file:
        skipped = file.read().split()

def mapper(name, line, context):
    context.count("lines")
    seen.update(word for word in line.split() if word not in skipped)

def mapper_final():
    for word, count in seen.items():
        for number in reversed(range(count)):
            yield word, number

def partitioner(word, reducers):
    return len(word) % reducers

def reducer_init():
    global words
    words = []

def reducer(word, numbers, context):
    global last
    numbers = list(numbers)
    assert word > last and numbers == sorted(numbers) and not seen
    last = word
    words.append(word)
    context.count("words")
    yield word, len(numbers)

def reducer_final():
    yield None, words
"""


def run(text=TEXT, options=None, **functions):
    return mapreduce.run(SimpleNamespace(**functions), text, **{"on": "threads"} | (options or {}))


@pytest.mark.parametrize("place", PLACES, ids=str)
def test_every_hook_works_everywhere(tmp_path, place):
    (tmp_path / "job.py").write_text(EVERY_HOOK)
    (tmp_path / "helper.py").write_text("calls = []")
    (tmp_path / "skip.txt").write_text("w0 w12")
    supplies = {"params": {"x": [1]}, "files": [tmp_path / "skip.txt"]}
    result = mapreduce.run(tmp_path / "job.py", TEXT, reducers=2, **supplies, **place)
    counts = Counter(word for word in " ".join(LINES).split() if word not in ("w0", "w12"))
    short = sorted(word for word in counts if len(word) == 2)
    assert list(result) == [(None, short), (None, ["w10", "w11"]), *sorted(counts.items())]
    assert (result.counters["lines"], result.counters["words"]) == (300, 11)


def test_a_backup_task_counts_once():
    job = SimpleNamespace(mapper=lambda name, line, context: context.count("lines"))
    result = mapreduce.run(job, TEXT, n=2, on="threads", slow_one_map=True)
    assert (result.counters["lines"], result.counters["killed_map_tasks"]) == (300, 1)


def test_only_a_further_parameter_is_the_context():
    result = run(Text("a"), {"params": {"x": 1}}, mapper=lambda word, context: [(context, 1)])
    assert list(result) == [("a", 1)]
    assert "had no effect" in result.notes[0]


@pytest.mark.parametrize(
    ("functions", "said"),
    [
        ({"partitioner": lambda key, reducers: reducers}, "gave 2 for the key 'a'.*from 0 to 1"),
        ({"partitioner": lambda key, reducers: None}, "gave None"),
        ({"reducer_init": lambda: 1 / 0}, "The reducer_init failed"),
        ({"mapper_final": lambda: [1]}, "The mapper_final gave 1"),
        ({"mapper_init": lambda name: None}, r"def mapper_init\(\)"),
        ({"mapper_init": lambda context: context.file("x")}, "x was not sent with --file"),
        ({"mapper_init": lambda context: context.count("x", 0.5)}, "whole numbers"),
        ({"mapper_init": lambda context: context.count("spilled_records")}, "not built in"),
    ],
)
def test_a_mistake_in_a_hook_is_named(functions, said):
    with pytest.raises(mapreduce.LexmillError, match=f"(?s){said}"):
        run(Text("a"), {"reducers": 2}, mapper=lambda name, line: [(line, 1)], **functions)


class Tally:
    on_the_class = []  # noqa: RUF012

    def __init__(self):
        self.on_the_object = []

    def mapper(self, name, line):
        self.on_the_class.append(line)
        self.on_the_object.append(line)

    def mapper_final(self):
        yield "lines", len(self.on_the_class) + len(self.on_the_object)

    def reducer(self, key, counts):
        yield key, sum(counts)


@pytest.mark.parametrize("place", PLACES, ids=str)
@pytest.mark.parametrize("job", [Tally, Tally()], ids=["class", "object"])
def test_each_task_has_its_own_copy_of_a_class(job, place):
    assert list(mapreduce.run(job, TEXT, **place)) == [("lines", 600)]
    assert Tally.on_the_class == []


def test_a_job_that_cannot_be_copied_says_that_its_tasks_share_it():
    lock = threading.Lock()
    result = run(Text("a"), mapper=lambda name, line: [(line, lock.locked())])
    assert list(result) == [("a", False)]
    assert "share" in result.notes[0]


@pytest.mark.parametrize("options", [{"n": 1}, {"n": 2, "reducers": 8}, {"reducers": 0}], ids=str)
def test_a_pair_is_what_it_was_when_it_was_yielded(options):
    def mapper(name, line):
        row = {"seen": []}
        for letter in line:
            row["seen"].append(letter)
            yield letter, row
            yield letter.upper(), row

    def reducer(key, rows):
        for row in rows:
            yield key, row
            row["seen"].clear()

    pairs = run(Text("ab\ncd"), options, mapper=mapper, reducer=reducer)
    seen = {key: "".join(row["seen"]) for key, row in pairs}
    assert seen == dict(zip("aAbBcCdD", ["a", "a", "ab", "ab", "c", "c", "cd", "cd"], strict=True))


def test_none_sorts_first_and_numpys_scalars_are_numbers():
    pairs = [("a", np.float32(0.5)), (np.int64(2), [np.bool_(True)]), (2, 1), (None, 0)]
    pairs += [((np.int8(1), None), {np.int64(1): np.int64(2)}), ((1, 0), 0)]
    result = run(Text("x"), mapper=lambda *_: pairs)
    assert b"".join(result.table().chunks("tsv")).decode().splitlines() == [
        *("null\t0", "2\t[true]", "2\t1", "a\t0.5", '[1, null]\t{"1": 2}', "[1, 0]\t0")
    ]


def test_values_of_all_kinds_can_be_sorted():
    values = [None, -1, 2.5, "a", [1, "b"], ["a"], {"a": 1}, {"a": 2}]
    mapper = lambda *_: [("key", value) for value in reversed(values)]  # noqa: E731
    assert run(Text("x"), mapper=mapper, sort_values=True).get_all("key") == values


def test_keys_are_sorted_and_values_keep_their_order_when_they_spill():
    def mapper(name, line):
        yield "all", line * 100
        yield f"key {int(line) * 7919 % 5000}", line

    def reducer(key, values):
        keys.append(key)
        yield key, [value[: len(value) // 100] for value in values] if key == "all" else 0

    keys, numbers = [], list(map(str, range(5000)))
    result = run(
        Text("\n".join(numbers)),
        {"memory": "1MB", "n": 2, "reducers": 1},
        mapper=mapper,
        reducer=reducer,
        reducer_final=lambda: [(None, keys)],
    )
    assert result["all"] == numbers
    assert result[None] == sorted(["all", *(f"key {number}" for number in numbers)])
    assert result.counters["reduce_input_groups"] == 5001
    assert result.counters["spilled_records"] > 10_000


@settings(derandomize=True)
@given(st.lists(st.integers(1, 4)), st.integers(0, 20), st.integers(0, 20))
def test_sorted_input_can_be_cut_inside_a_key(sizes, start, stop):
    def rows(pairs):
        return [(key, value) for key, values in pairs.items() for value in values]

    codes = [key for key, size in enumerate(sizes) for _ in range(size)]
    whole = Groups.of([Mapped.of({key: key for key in codes}, codes, list(range(len(codes))))])
    assert rows(whole[start:stop]) == rows(whole)[start:stop]
    assert rows(whole[:start].merged(whole[start:])) == rows(whole)


@pytest.mark.parametrize("place", PLACES, ids=str)
def test_a_job_with_no_reducers_keeps_the_order_of_the_input(place):
    job = SimpleNamespace(mapper=lambda name, line: [(line, 1)], reducer=lambda *_: 1 / 0)
    result = mapreduce.run(job, TEXT, reducers=0, **place)
    assert [key for key, _ in result] == LINES
    assert result.counters["launched_reduce_tasks"] == result.counters["reduce_shuffle_bytes"] == 0
    assert "was not run" in result.notes[0]


@pytest.mark.parametrize("place", PLACES, ids=str)
def test_each_job_runs_the_modules_beside_it_as_they_are_now(tmp_path, place):
    job = "import importlib\nfrom lib import util\ndef mapper(name, line):\n    import late\n"
    job += "    yield util.ONE, [late.TWO, importlib.import_module('lib.two').TWO]"
    for folder, number in [("one", 1), ("two", 2), ("one", 3)]:
        (lib := tmp_path / folder / "lib").mkdir(parents=True, exist_ok=True)
        (lib / "util.py").write_text("from .two import TWO\nONE = TWO // 2")
        (lib / "two.py").write_text(f"TWO = {2 * number}")
        (lib.parent / "late.py").write_text("import lib.two\nTWO = lib.two.TWO")
        (lib.parent / "job.py").write_text(job)
        result = mapreduce.run(lib.parent / "job.py", Text("a"), **place)
        assert list(result) == [(number, [2 * number] * 2)]
    assert not {"lib", "late"} & sys.modules.keys()


def test_the_next_job_has_the_same_processes_unless_it_could_tell(tmp_path, monkeypatch):
    def process(source="pass"):
        text = f"import os, sys\ndef mapper(*_):\n    {source}\n    yield os.getpid(), 0"
        (tmp_path / "job.py").write_text(text)
        return dict(mapreduce.run(tmp_path / "job.py", Text("a"), n=1))

    assert process() == process("sys.path.append('elsewhere')") != (second := process())
    monkeypatch.setenv("CHANGED", "1")
    assert process() != second


@pytest.mark.parametrize("n", [1, 2])
def test_a_mapper_that_never_returns_can_be_stopped_on_threads(tmp_path, n):
    def mapper(name, line):
        try:
            (tmp_path / "began").touch()
            while True:
                pass
        finally:
            (tmp_path / "ended").touch()

    def wait_for(name):
        while not (tmp_path / name).exists():
            time.sleep(0.01)

    progress = Progress()
    threading.Thread(target=lambda: (wait_for("began"), progress.cancelled.set())).start()
    with pytest.raises(mapreduce.CancelledError):
        run(options={"n": n, "progress": progress}, mapper=mapper)
    wait_for("ended")
