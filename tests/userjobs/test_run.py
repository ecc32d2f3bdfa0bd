"""A user's functions give the pairs that a plain loop gives, wherever and however they run."""

import gzip
import importlib.util
import json
import random
import runpy
import sys
from collections import Counter, defaultdict, namedtuple
from datetime import date
from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import mapreduce
from mapreduce.cli import lexmill
from mapreduce.documents import Text
from mapreduce.userjobs.pairs import hashes

# Its output shows the order of the values, has equal keys from different reducers, and is empty
# for some keys.
JOB = """
from dataclasses import dataclass

@dataclass
class Unused:
    size: int

def mapper(name, line):
    for place, word in enumerate(line.split()):
        yield word, {"in": name[-5:], "at": [place, len(line) / 2, None]}

def reducer(word, places):
    places = list(places)
    if not word.endswith("7"):
        yield (len(word), word[:2]), [word, len(places)]
        yield (0, word), places
"""


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder, chance = tmp_path_factory.mktemp("corpus"), random.Random(1)
    (folder / "job.py").write_text(JOB)
    job, groups, paths = runpy.run_path(folder / "job.py"), defaultdict(list), []
    for name, size in {"a.txt": 4000, "b.txt": 0, "c.txt": 3, "d.txt": 1000}.items():
        lines = [" ".join(f"é{chance.randrange(5000)}" for _ in range(5)) for _ in range(size)]
        (folder / name).write_text("\n".join(lines), "utf-8")
        paths.append(folder / name)
        for line in lines:
            for key, value in job["mapper"](name, line):
                groups[key].append(value)
    pairs = [pair for key in sorted(groups) for pair in job["reducer"](key, iter(groups[key]))]
    pairs.sort(key=lambda pair: pair[0])
    return SimpleNamespace(job=folder / "job.py", paths=paths, pairs=pairs, groups=len(groups))


def on_threads(text, mapper, reducer=None, combiner=None, **options):
    job = SimpleNamespace(mapper=mapper, reducer=reducer, combiner=combiner)
    return mapreduce.run(job, Text(text), on="threads", **options)


@pytest.mark.parametrize(
    "options",
    [
        {"on": "threads", "n": 1},
        {"on": "threads", "n": 37, "reducers": 5},
        {"on": "threads", "n": 3, "memory": "1MB"},
        {"n": 1},
        {"n": 3, "fail_one_map": True},
        {"n": 2, "memory": "1MB"},
        {"n": 2, "memory": "1MB", "reducers": 1},
        {"n": 3, "dask": "local"},
    ],
    ids=str,
)
def test_the_pairs_and_counters_are_the_same_everywhere(corpus, options):
    result = mapreduce.run(corpus.job, corpus.paths, **options)
    assert list(result) == corpus.pairs
    assert result.trace.backend == options.get("on", "dask" if "dask" in options else "processes")
    expected = {
        "map_input_records": 5003,
        "map_output_records": 25015,
        "reduce_input_records": 25015,
        "reduce_input_groups": corpus.groups,
        "reduce_output_records": len(corpus.pairs),
        "failed_map_tasks": "fail_one_map" in options,
    }
    assert {name: result.counters[name] for name in expected} == expected
    assert bool(result.counters["spilled_records"]) == ("memory" in options)


@settings(max_examples=150)
@given(st.lists(st.text("ab é\x0c\u2028\r\n", max_size=30), min_size=1), st.integers(1, 9))
def test_the_mapper_gets_each_line_once_and_in_order(texts, n):
    job = SimpleNamespace(mapper=lambda name, line: [(name, line)])
    sources = [Text(text, f"{number:03}") for number, text in enumerate(texts)]
    lines = [(x.name, line.decode()) for x in sources for line in x.text.encode().splitlines()]
    assert list(mapreduce.run(job, sources, n=n, on="threads")) == lines


def test_a_line_longer_than_any_buffer_comes_whole():
    line = "x" * 5_000_000
    assert list(on_threads(f"{line}\ny", lambda _, x: [(len(x), 0)], n=3)) == [
        (1, 0),
        (len(line), 0),
    ]


@pytest.mark.parametrize("n", [1, 5])
def test_keys_of_all_kinds_have_one_order_and_equal_numbers_meet(n):
    ordered = [-1, 2, 2.5, 10, "", "10", "2", (), (1, "a"), ("a",), ("a", (2,))]
    given = [*reversed(ordered), 2.0, (1.0, "a")]
    result = on_threads(
        "\n".join(map(str, range(len(given)))),
        lambda name, line: [(given[int(line)], 1)],
        lambda key, ones: [(key, sum(ones))],
        n=n,
    )
    assert list(result) == [(key, 1 + (key in (2, (1, "a")))) for key in ordered]


def test_a_key_goes_to_one_reducer_whatever_keys_are_beside_it():
    others = ["s", ("t", "u"), ("v", 1), 2, "\ud800"]
    for key in others:
        assert len({hashes([key, other])[0] for other in others}) == 1


def test_subclasses_of_the_built_in_types_cross_the_shuffle_as_they_are():
    point = namedtuple("point", "x y")
    job = SimpleNamespace(
        mapper=lambda name, line: [(line, point(np.float64(0.5), Counter(line)))],
        reducer=lambda key, points: [(key, [p.x + p.y["z"] for p in points])],
    )
    assert list(mapreduce.run(job, Text("a\na"), n=2)) == [("a", [0.5, 0.5])]


def test_a_tuple_that_cannot_be_remade_is_a_key_and_a_value():
    week = date(2024, 1, 3).isocalendar()
    assert list(on_threads("x", lambda *_: [(week, week)])) == [((2024, 1, 3), [2024, 1, 3])]


def test_a_key_cannot_break_its_line():
    result = on_threads("x", lambda *_: [("a\tb", "c\n"), ("é", "é"), (1, None), ((1, "a"), {})])
    assert (
        b"".join(result.table().chunks("tsv")).decode()
        == '1\tnull\n"a\\tb"\t"c\\n"\né\t"é"\n[1, "a"]\t{}\n'
    )


def test_a_combiner_with_no_reducer_is_not_run_and_that_is_said():
    result = on_threads("a\na", lambda _, x: [(x, 1)], combiner=lambda k, v: [(k, sum(v))], n=1)
    assert list(result) == [("a", 1), ("a", 1)]
    assert "was not run" in result.notes[0]


def test_without_the_combiner_the_shuffle_grows_and_the_pairs_stay():
    text, options = Text("the cat and the dog\n" * 100), {"n": 2, "on": "threads"}
    usual = mapreduce.run("word_count", text, **options)
    bare = mapreduce.run("word_count", text, no_combiner=True, **options)
    assert list(bare) == list(usual) == [("and", 100), ("cat", 100), ("dog", 100), ("the", 200)]
    assert [x.counters["reduce_input_records"] for x in (usual, bare)] == [8, 500]


def test_the_other_jobs_that_ship():
    texts = Text("Cafe\u0301 cat", "a"), Text("café\r\n", "b")
    index = mapreduce.run("inverted_index", texts, on="threads")
    assert list(index) == [("café", ["a", "b"]), ("cat", ["a"])]
    characters = dict(mapreduce.run("character_count", texts, on="threads"))
    assert characters == {" ": 1, "C": 1, "a": 3, "c": 2, "f": 2, "t": 1, "é": 2}


def test_a_chain_hands_on_keys_and_values():
    first = SimpleNamespace(mapper=lambda name, line: [((line, len(line)), {"of": name})])
    second = SimpleNamespace(mapper=lambda key, value: [(key, [type(key).__name__, value])])
    nothing = SimpleNamespace(mapper=lambda key, value: None)
    result = mapreduce.run([first, second], Text("b\na\u2028"), n=2)
    assert list(result) == [(key, ["tuple", {"of": "text"}]) for key in [("a\u2028", 2), ("b", 1)]]
    assert list(mapreduce.run([first, nothing, second], Text("a"), on="threads")) == []


def test_a_module_that_no_worker_could_import_is_sent_whole(corpus, monkeypatch):
    spec = importlib.util.spec_from_file_location("not_on_the_path", corpus.job)
    module = importlib.util.module_from_spec(spec)
    monkeypatch.setitem(sys.modules, spec.name, module)
    spec.loader.exec_module(module)
    assert list(mapreduce.run(module, corpus.paths, n=1)) == corpus.pairs


def test_one_compressed_file_is_shared_by_all_the_map_tasks(tmp_path):
    chance = random.Random(1)
    text = "".join(f"{chance.randbytes(500).hex()}\n" for _ in range(3000))
    (tmp_path / "big.txt.gz").write_bytes(gzip.compress(text.encode(), 1))
    job = SimpleNamespace(mapper=lambda name, line: [(len(line), 1)])
    result = mapreduce.run(job, tmp_path / "big.txt.gz", n=3, on="threads")
    assert [round(record.words, -2) for record in result.trace.maps] == [1000] * 3


@pytest.mark.parametrize("n", [1, 3])
@pytest.mark.parametrize("name", ["rows.jsonl", "rows.jsonl.gz"])
def test_rows_come_as_dicts(tmp_path, name, n):
    rows = [{"id": number, "text": "two\nlines", "more": {"a": [1.5]}} for number in range(50)]
    data = "".join(f"{json.dumps(row)}\n" for row in rows).encode()
    (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith("gz") else data)
    job = SimpleNamespace(mapper=lambda name, row: [(row["id"], row)])
    assert list(mapreduce.run(job, tmp_path / name, n=n, on="threads")) == list(enumerate(rows))


@pytest.mark.parametrize("options", [{}, {"field": "title"}, {"where": "year=1813"}], ids=str)
def test_a_job_that_ships_gets_a_tables_text(tmp_path, options):
    table = tmp_path / "books.csv"
    table.write_text('year,title,text\n1851,Moby,"a whale\na ship"\n1813,Pride,a ball\n1900,,\n')
    pairs = mapreduce.run("word_count", table, on="threads", n=2, **options)
    assert dict(pairs) == dict(mapreduce.count(table, **options)) != {}


def test_part_files_are_those_of_the_kernels_count(corpus, tmp_path):
    options = {"reducers": 3, "n": 2}
    mapreduce.count(corpus.paths, **options).save(tmp_path / "kernel", "hadoop")
    mapreduce.run("word_count", corpus.paths, on="threads", **options).save(
        tmp_path / "job", "hadoop"
    )
    kernel, job = (
        {x.name: x.read_bytes() for x in (tmp_path / y).iterdir()} for y in ("kernel", "job")
    )
    assert job == kernel
    assert len(job) == 4


@pytest.mark.parametrize(
    "option",
    [
        {"workers": "local"},
        {"keep_case": True},
        {"ngram": 2},
        {"top": 3},
        {"field": "a"},
        {"dask": "local"},
    ],
    ids=str,
)
def test_an_option_that_the_job_cannot_honour_is_refused(option):
    on = {} if "workers" in option else {"on": "threads"}
    with pytest.raises(mapreduce.OptionError) as refusal:
        mapreduce.run(SimpleNamespace(mapper=lambda *_: []), Text("a"), **option, **on)
    assert refusal.value.option in (*option, "on")


def test_the_command_writes_json_and_says_what_it_could_not_read(tmp_path):
    (tmp_path / "a.txt").write_text("a b a")
    (tmp_path / "cut.gz").write_bytes(gzip.compress(b"b " * 1000)[:-12])
    sources = [str(tmp_path / name) for name in ("a.txt", "cut.gz")]
    done = CliRunner().invoke(lexmill, ["run", "word_count", *sources, "--format", "json"])
    answer = json.loads(done.stdout)
    assert (answer["pairs"], answer["partial"], done.exit_code) == ([["a", 2], ["b", 1]], True, 3)
    assert answer["counters"]["map_output_records"] == 3
    assert "Could not read" in done.stderr


def test_the_output_never_replaces_the_job(corpus):
    arguments = ["run", str(corpus.job), str(corpus.paths[0]), "-o", str(corpus.job)]
    assert "would replace an input" in CliRunner().invoke(lexmill, arguments).stderr
    assert corpus.job.read_text() == JOB
