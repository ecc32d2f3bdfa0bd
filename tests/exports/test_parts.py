"""Folders of part files: what the tasks write, how it is committed, and reading it back."""

import gzip
import json
import shutil
from collections import Counter

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import mapreduce
from mapreduce.cli import lexmill
from mapreduce.exports.folder import Folder
from tests.cluster.store import seaweed
from tests.exports.test_hadoop_folder import reducer_of

TEXT = "".join(f"w{i % 97} é{i % 13} 2020-01-0{i % 3 + 1} x\n" for i in range(400))
COUNTS = Counter(TEXT.split())
FORMATS = ["tsv", "tsv.zst", "csv", "json", "jsonl.gz", "parquet"]
THREE = ["_SUCCESS", "part-r-00000", "part-r-00001", "part-r-00002"]


class Words:
    def mapper(self, name, line):
        return ((word, 1) for word in line.split())

    def reducer(self, word, counts):
        yield word, sum(counts)


class Same:
    def mapper(self, key, value):
        yield key, value


class Keep:
    def mapper(self, name, row):
        if row["id"] % 3:
            yield row["text"], row


class FirstOfEach(Keep):
    def reducer(self, text, rows):
        yield None, next(rows)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.txt").write_text(TEXT, "utf-8")
    return tmp_path


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def command(*arguments, status=0):
    done = CliRunner().invoke(lexmill, arguments)
    assert done.exit_code == status, done.output
    return done


@pytest.mark.parametrize(
    "where", [{"on": "threads"}, {"on": "processes"}, {"dask": "local"}], ids=str
)
def test_each_reducer_writes_its_own_part(folder, where):
    result = mapreduce.run(Words, "in.txt", n=2, reducers=3, output="out/", **where)
    assert names_in(folder / "out") == THREE
    for number in range(3):
        lines = [f"{x}\t{COUNTS[x]}\n" for x in sorted(COUNTS) if reducer_of(x, 3) == number]
        assert (folder / f"out/part-r-0000{number}").read_text("utf-8") == "".join(lines)
    assert len(result) == result.counters["reduce_output_records"] == len(COUNTS)
    assert not result.notes
    with pytest.raises(mapreduce.InputError, match="wrote this job's pairs to out/"):
        list(result)


@pytest.mark.parametrize("format", FORMATS)
def test_a_saved_result_has_the_tasks_parts_and_both_load(folder, format):
    how = {"n": 2, "reducers": 3, "on": "threads"}
    mapreduce.run(Words, "in.txt", output="tasks/", format=format, **how)
    mapreduce.run(Words, "in.txt", **how).save("saved/", format)
    assert names_in(folder / "tasks") == names_in(folder / "saved")
    for name in names_in(folder / "tasks"):
        assert (folder / "tasks" / name).read_bytes() == (folder / "saved" / name).read_bytes()
    assert dict(mapreduce.load("tasks")) == COUNTS


@pytest.mark.parametrize("format", [*FORMATS, "xlsx"])
@pytest.mark.parametrize("more", [[], ["--by-document"]], ids=len)
def test_a_count_comes_in_parts_that_merge(folder, format, more):
    options = "--rule", "whitespace", "--reducers", "12", "--format", format, *more
    command("count", "in.txt", *options, "-o", "out/")
    assert len(names_in(folder / "out")) == 13
    merged = command("merge", "out", "out/").stdout.splitlines()
    assert {x.split("\t")[len(more)] for x in merged} == set(COUNTS)
    assert dict(mapreduce.load("out")) == COUNTS


def test_a_corpus_is_filtered_into_shards_and_deduplicated(folder):
    rows = [{"id": i, "text": f"t{i % 50}"} for i in range(300)]
    for start in 0, 100, 200:
        lines = "".join(json.dumps(row) + "\n" for row in rows[start : start + 100])
        (folder / f"{start}.jsonl").write_text(lines)
    how = {"on": "threads", "n": 3, "values": True, "format": "jsonl.gz"}

    def rows_in(name):
        parts = sorted((folder / name).glob("part-*"))
        return [
            json.loads(x) for part in parts for x in gzip.decompress(part.read_bytes()).splitlines()
        ]

    mapreduce.run(Keep, "*.jsonl", reducers=0, output="kept/", **how)
    assert names_in(folder / "kept")[1:] == [f"part-m-0000{i}.jsonl.gz" for i in range(3)]
    kept = [row for row in rows if row["id"] % 3]
    assert rows_in("kept") == kept
    mapreduce.run(FirstOfEach, "kept", reducers=2, output="once/", **how)
    firsts = {row["text"]: row for row in reversed(kept)}
    assert sorted(rows_in("once"), key=str) == sorted(firsts.values(), key=str)


def test_all_parts_have_the_same_columns_though_their_rows_differ(folder):
    class Odd(Words):
        def reducer(self, word, counts):
            if word in ("x", "w1"):
                yield word, {"a": 0.5, "b": "text"} if word == "x" else {"a": 1}

    how = {"on": "threads", "reducers": 5, "values": True, "format": "parquet"}
    result = mapreduce.run(Odd, "in.txt", output="out/", **how)
    assert len({pq.read_schema(part) for part in (folder / "out").glob("part-*")}) == 1
    assert sorted(pq.read_table("out").to_pylist(), key=str) == [
        {"a": 0.5, "b": "text"},
        {"a": 1.0, "b": None},
    ]
    assert result.counters["reduce_output_records"] == 2


def test_a_job_that_fails_leaves_nothing_and_an_existing_output_is_refused(folder):
    class Failing(Words):
        def reducer(self, word, counts):
            yield word, 1 / (word != "x")

    with pytest.raises(mapreduce.InputError, match="ZeroDivisionError"):
        mapreduce.run(Failing, "in.txt", on="threads", n=1, reducers=9, output="out/")
    assert names_in(folder) == ["in.txt"]
    (folder / "out").mkdir()
    for job in ("run", "word_count"), ("count",):
        assert "already exists" in command(*job, "in.txt", "-o", "out/", status=1).stderr
    assert not names_in(folder / "out")


def test_only_the_tries_that_count_are_committed(folder):
    def dying():
        yield b"half"
        raise SystemExit

    with Folder("out/") as output:
        with pytest.raises(SystemExit):
            output.draft(dying())
        first, _ = output.draft([b"first"]), output.draft([b"duplicate"])
        assert names_in(folder / "out") == ["_temporary"]
        output.commit([first], "")
    assert output.draft([b"late"]) is None
    found = {path.name: path.read_bytes() for path in (folder / "out").iterdir()}
    assert found == {"part-r-00000": b"first", "_SUCCESS": b""}


@pytest.mark.parametrize("output", ["s3://bucket/out.tsv", "hdfs://host/out/"])
def test_an_address_that_cannot_be_written_is_refused(folder, output):
    assert "s3" in command("count", "in.txt", "-o", output, status=2).stderr.lower()
    assert names_in(folder) == ["in.txt"]


@pytest.mark.thorough
@pytest.mark.skipif(not shutil.which("weed"), reason="needs SeaweedFS's weed on the PATH")
def test_parts_go_to_s3_and_come_back(folder, tmp_path_factory, monkeypatch):
    with seaweed(tmp_path_factory.mktemp("store")) as store:
        for name, value in store.variables.items():
            monkeypatch.setenv(name, value)
        count = "count", "in.txt", "--rule", "whitespace", "--reducers", "3"
        command(*count, "--format", "hadoop", "-o", "s3://mill/out")
        again = command(*count, "-o", "s3://mill/out/", status=1)
        mapreduce.run(Words, "in.txt", n=2, output="s3://mill/out2/", format="jsonl.gz")
        with pytest.raises(mapreduce.InputError, match="failed"):
            mapreduce.run(Keep, "in.txt", on="threads", output="s3://mill/failed/")

        assert "already exists" in again.stderr
        assert names_in(folder) == ["in.txt"]
        assert names_in(store.get("out", folder / "out")) == THREE
        assert not names_in(store.get("failed", folder / "failed"))
        assert dict(mapreduce.load("s3://mill/out")) == COUNTS
        assert dict(mapreduce.load("s3://mill/out2/")) == COUNTS
        assert not any("_SUCCESS" in note for note in mapreduce.load("s3://mill/out").notes)
        assert f"x\t{2 * COUNTS['x']}\n" in command("merge", "s3://mill/out", "out").stdout
        pairs = mapreduce.run(Same, "s3://mill/out2/", as_="pairs", on="threads")
        assert dict(pairs) == COUNTS


def test_a_name_that_promises_another_compression_is_refused(folder):
    assert (
        ".gz or .zst" in command("run", "word_count", "in.txt", "-o", "x.tsv.bz2", status=2).stderr
    )
    assert names_in(folder) == ["in.txt"]


@pytest.mark.parametrize("name", ["x.xls", "x.FEATHER", "x.docx.gz"])
def test_a_name_that_promises_another_format_is_refused(folder, name):
    assert ".xlsx" in command("count", "in.txt", "-o", name, status=2).stderr
    with pytest.raises(mapreduce.OptionError, match="xlsx"):
        mapreduce.count("in.txt").save(name)
    assert names_in(folder) == ["in.txt"]
    command("count", "in.txt", "-o", name, "--format", "tsv")
    assert names_in(folder) == ["in.txt", name]


def test_a_dash_is_standard_output(folder):
    assert command("count", "in.txt", "-o", "-").stdout == command("count", "in.txt").stdout != ""
    assert names_in(folder) == ["in.txt"]


@pytest.mark.parametrize(
    "how",
    ["--format hadoop", "--format parquet --min-count 5 --reducers 3", "--ngram 2 --reducers 3"],
)
def test_a_counts_reducers_on_dask_write_what_this_machine_would(folder, monkeypatch, how):
    command("count", "in.txt", *how.split(), "-o", "here/")
    monkeypatch.setattr(Folder, "draft", None)  # The workers have the real one.
    command("count", "in.txt", *how.split(), "-o", "there/", "--dask", "local", "-n", "2")
    assert names_in(folder / "there") == names_in(folder / "here")
    for part in (folder / "here").glob("part-*"):
        there = folder / "there" / part.name
        if part.suffix:
            assert pq.read_table(there).equals(pq.read_table(part), check_metadata=True)
        else:
            assert there.read_bytes() == part.read_bytes()


def test_json_lines_load_as_other_tools_write_them(folder):
    (folder / "x.jsonl").write_text('{"count":2,"word":"2020-01-01"}\r\n{"count":1,"word":"a"}')
    assert dict(mapreduce.load("x.jsonl")) == {"2020-01-01": 2, "a": 1}


def test_a_count_that_the_workers_wrote_has_its_totals_and_refuses_its_words(folder):
    result = mapreduce.count("in.txt", output="out/", format="jsonl.gz", dask="local", n=2)
    saved = mapreduce.load("out/")
    assert dict(saved) == dict(mapreduce.count("in.txt"))
    assert (result.total_words, result.distinct_words) == (saved.total_words, len(saved))
    for ask in (dict, len, lambda x: x["the"], lambda x: x.most_common(), lambda x: x.to_pandas()):
        with pytest.raises(mapreduce.LexmillError, match="to the output folder"):
            ask(result)
