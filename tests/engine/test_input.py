"""Map tasks read their own input, and account for files that change or fail as they do."""

import bz2
import gzip
import json
import lzma
import os
import random
import signal
import subprocess
import sys
import tempfile
import zipfile

import pytest

import mapreduce
from mapreduce.engine.jobtracker import JobTracker
from mapreduce.settings import MIB
from tests.backends.processes import until
from tests.readers.making import FRENCH, saved, tarred, zipped

LINE = b"the mill stands by the river\n"
LONG = " ".join(f"w{n}" for n in random.Random(0).choices(range(50_000), k=900_000)).encode()


@pytest.fixture
def after_the_split(monkeypatch):
    """Have something happen once the NameNode has seen the files, and before any task has."""

    def arrange(act):
        map = JobTracker.map
        monkeypatch.setattr(JobTracker, "map", lambda *arguments: (act(), map(*arguments))[1])

    return arrange


def statuses(result):
    return [document.status for document in result.documents]


@pytest.mark.parametrize("lines", [1, 100_000])
def test_a_file_that_vanishes_costs_only_itself(tmp_path, after_the_split, lines):
    gone, kept = saved(tmp_path, "a.log", LINE * lines), saved(tmp_path, "b.txt", "kept " * 9)
    after_the_split(gone.unlink)
    result = mapreduce.count(gone, kept, n=3)
    assert (dict(result), statuses(result)) == ({"kept": 9}, ["failed", "counted"])


@pytest.mark.parametrize("new", [b"", b"new log\n" * 1_000_000], ids=["emptied", "regrown"])
def test_a_rotated_log_is_named_and_none_of_it_counts(tmp_path, after_the_split, new):
    log, kept = saved(tmp_path, "a.log", LINE * 100_000), saved(tmp_path, "b.txt", "kept")
    after_the_split(lambda: log.write_bytes(new))
    result = mapreduce.count(log, kept, n=3)
    assert (dict(result), result.partial) == ({"kept": 1}, True)
    assert "replaced while it was being counted" in result.documents[0].reason


def test_a_log_that_grows_is_counted_as_it_was_listed(tmp_path, after_the_split):
    log = saved(tmp_path, "a.log", LINE * 100_000)
    after_the_split(lambda: log.write_bytes(LINE * 100_001))
    result = mapreduce.count(log, n=3)
    assert (result["mill"], result.partial) == (100_000, False)


@pytest.mark.parametrize("n", [1, 2])
def test_damage_late_in_a_large_file_leaves_none_of_its_words(tmp_path, n):
    packed = gzip.compress(LONG, 1)
    assert len(packed) > MIB
    files = saved(tmp_path, "a.gz", packed[:-9000]), saved(tmp_path, "b.txt", "kept")
    result = mapreduce.count(files, n=n)
    assert (dict(result), statuses(result)) == ({"kept": 1}, ["failed", "counted"])


@pytest.mark.parametrize("compress", [bz2.compress, lzma.compress])
def test_every_stream_of_a_file_is_read_or_its_damage_is_told(tmp_path, compress):
    first, second = compress(b"one "), compress(b"two")
    padded = saved(tmp_path, "padded", first + bytes(8) + second + bytes(4))
    assert dict(mapreduce.count(padded)) == {"one": 1, "two": 1}
    with pytest.raises(mapreduce.InputError, match="damaged"):
        mapreduce.count(saved(tmp_path, "damaged", first + second[:8] + b"?" * 9 + second[17:]))


def test_a_large_gzip_file_needs_no_room_on_the_disk(tmp_path, monkeypatch):
    path = saved(tmp_path, "a.gz", gzip.compress(LONG, 1))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "no such folder"))
    assert mapreduce.count(path, n=2).total_words == 900_000


@pytest.mark.parametrize("n", [1, 2, 7])
def test_every_range_of_a_file_settles_on_the_same_encoding(tmp_path, n):
    text = (LINE.decode() * 4000 + FRENCH) * 5
    result = mapreduce.count(saved(tmp_path, "a.txt", text.encode("cp1252")), n=n, ngram=2)
    assert result.counts == mapreduce.count_text(text, ngram=2).counts
    assert (result.documents[0].encoding, result.documents[0].guessed) == ("cp1252", True)


@pytest.mark.parametrize("n", [1, 3])
def test_members_that_tasks_find_keep_their_order_and_their_words(tmp_path, n):
    filler = {"noise.png": b"\x89PNG\r\n\x1a\n" + random.Random(0).randbytes(MIB)}
    saved(tmp_path, "1.zip", zipped({"a": "x y", "b": "x", **filler}))
    saved(tmp_path, "2.txt", "y y y")
    saved(tmp_path, "3.tar", tarred({"c": b"z x z z", **filler}))
    result = mapreduce.count(tmp_path, n=n, by_document=True)
    assert [document.words for document in result.documents] == [2, 1, 0, 3, 4, 0]
    terms = {(os.path.basename(name), word): k for name, word, k, *_ in terms_of(result)}
    expected = {"ax": 1, "ay": 1, "bx": 1, "cx": 1, "cz": 3}
    assert terms == {tuple(key): k for key, k in expected.items()} | {("2.txt", "y"): 3}


def terms_of(result):
    postings = result.postings
    for row, word in enumerate(result.counts.words()):
        for entry in range(postings.starts[row], postings.starts[row + 1]):
            yield result.documents[postings.documents[entry]].name, word, postings.counts[entry]


def test_a_glob_is_a_source_where_no_shell_expands_it(tmp_path):
    for name in "a.txt", "b.txt", "c.log", "deep/d.txt":
        saved(tmp_path, name, "word")
    assert mapreduce.count(f"{tmp_path}/*.txt")["word"] == 2
    assert mapreduce.count(f"{tmp_path}/**/*.txt")["word"] == 3
    with pytest.raises(mapreduce.InputError, match="no file"):
        mapreduce.count(f"{tmp_path}/*.pdf")


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGTERM")
def test_sigterm_leaves_no_text_behind(tmp_path):
    command = (sys.executable, "-m", "mapreduce", "concordance", "mill", "-")
    variables = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=variables) as process:
        process.stdin.write(LINE * 300_000)
        until(lambda: list(tmp_path.glob("*/*")))
        process.send_signal(signal.SIGTERM)
        process.stdin.close()
    assert (process.returncode, list(tmp_path.iterdir())) == (128 + signal.SIGTERM, [])


@pytest.mark.parametrize(
    ("taken", "is_removed"),
    [
        (0, False),
        (len(LINE), False),
        pytest.param(0, True, marks=pytest.mark.posix("way to remove an open file")),
    ],
)
def test_a_file_on_standard_input_is_counted_once_from_where_it_stands(tmp_path, taken, is_removed):
    path = saved(tmp_path, "mill.txt", LINE * 100_000)
    command = (sys.executable, "-m", "mapreduce", "count", "-", "-", "-n", "2", "--format", "json")
    with open(path, "rb") as file:
        file.seek(taken)
        if is_removed:
            os.unlink(path)
        result = json.loads(subprocess.check_output(command, stdin=file))
    assert result["total_words"] == 6 * (100_000 - bool(taken))
    assert [each["name"] for each in result["documents"]] == [
        "standard input",
        "standard input (2)",
    ]


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_members_of_one_name_are_two_documents_to_a_job(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "all.zip", "w") as archive:
        archive.writestr("notes.txt", "mill wheel")
        archive.writestr("notes.txt", "mill")
    first, second = f"{path}/notes.txt", f"{path}/notes (2).txt"
    index = dict(mapreduce.run("inverted_index", path, on="threads"))
    assert index == {"mill": [second, first], "wheel": [first]}


@pytest.mark.parametrize(
    ("job", "lines", "busy"), [(None, 9, 3), (None, 0, 1), ("word_count", 0, 3)]
)
def test_a_packed_file_is_read_ahead_if_that_is_worth_it_to_the_job(tmp_path, job, lines, busy):
    chance = random.Random(0)
    text = "".join(f"{chance.randbytes(400).hex()}\n" for _ in range(lines or 3000))
    (path := tmp_path / "text.gz").write_bytes(gzip.compress(text.encode()))
    result = mapreduce.run(job, path, n=3, on="threads") if job else mapreduce.count(path, n=3)
    assert sum(task.end > task.start for task in result.trace.maps) == busy


@pytest.mark.parametrize("n", [1, 2])
def test_among_many_small_files_each_is_read_as_it_is_now(tmp_path, after_the_split, n):
    files = [saved(tmp_path, f"{number}.txt", f"w{number} mill") for number in range(700)]
    after_the_split(lambda: (files[130].unlink(), files[600].write_bytes(LINE * 10_000)))
    result = mapreduce.count(tmp_path, n=n)
    expected = [0 if x == 130 else 60_000 if x == 600 else 2 for x in range(700)]
    assert [document.words for document in result.documents] == expected
    assert (result["mill"], result["w699"], statuses(result)[130]) == (10_698, 1, "failed")
