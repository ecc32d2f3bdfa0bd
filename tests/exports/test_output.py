import errno
import os

import pytest
from click.testing import CliRunner

import mapreduce
from mapreduce.cli import lexmill
from mapreduce.exports import formats
from mapreduce.results.filtering import Listing


@pytest.fixture(autouse=True)
def texts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.txt", "list.txt", "in/deep/b.txt", "elsewhere.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("the text")
    os.symlink("a.txt", "soft.txt")
    os.link("a.txt", "hard.txt")
    os.symlink("../elsewhere.txt", "in/link.txt")
    os.symlink("in", "door")


@pytest.mark.parametrize(
    ("arguments", "output"),
    [
        ("a.txt", "a.txt"),
        ("a.txt", "in/../a.txt"),
        ("a.txt", "soft.txt"),
        ("soft.txt", "a.txt"),
        ("a.txt", "hard.txt"),
        ("in", "in/deep/b.txt"),
        ("in", "door/deep/b.txt"),
        ("in", "elsewhere.txt"),
        ("a.txt --ignore list.txt", "list.txt"),
    ],
)
def test_no_output_replaces_an_input(tmp_path, arguments, output):
    outcome = CliRunner().invoke(lexmill, ["count", *arguments.split(), "-o", output])
    assert (outcome.exit_code, "would replace an input" in outcome.stderr) == (1, True)
    assert (tmp_path / output).read_text() == "the text"


def test_save_refuses_what_was_read_but_not_its_own_earlier_output(tmp_path):
    result = mapreduce.count("in", "a.txt")
    for path in ("soft.txt", "in/deep/b.txt", "elsewhere.txt"):
        with pytest.raises(mapreduce.InputError, match="would replace an input"):
            result.save(path)
        with pytest.raises(mapreduce.InputError, match="would replace an input"):
            result.table("zipf")[::-1].save(path)
    for _ in range(2):
        result.save("in/out.tsv")
    assert (tmp_path / "in/out.tsv").read_text() == "text\t3\nthe\t3\n"


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
@pytest.mark.parametrize("format", formats.FORMATS)
def test_an_export_that_fails_halfway_leaves_what_was_there(tmp_path, monkeypatch, format, failure):
    result, whole = mapreduce.count_text("a b"), Listing.batches

    def failing(listing, span=None):
        yield from whole(listing, span)
        raise failure

    monkeypatch.setattr(Listing, "batches", failing)
    before = set(tmp_path.iterdir())
    with pytest.raises(type(failure)) as raised:
        result.save("new" if format == "hadoop" else "list.txt", format)
    assert getattr(raised.value, "filename", "new") in ("new", "list.txt")
    assert (set(tmp_path.iterdir()), (tmp_path / "list.txt").read_text()) == (before, "the text")


def test_a_replaced_file_keeps_its_permissions_and_its_links(tmp_path):
    os.chmod("a.txt", 0o600)
    mapreduce.count_text("x").save("soft.txt")
    assert (tmp_path / "soft.txt").is_symlink()
    assert ((tmp_path / "a.txt").read_text(), os.stat("a.txt").st_mode & 0o777) == ("x\t1\n", 0o600)


def test_a_pipe_is_written_to_and_not_replaced():
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    mapreduce.count_text("x").save("pipe")
    assert os.read(reader, 100) == b"x\t1\n"
    os.close(reader)


@pytest.mark.parametrize("option", ["output", "page"])
@pytest.mark.parametrize("name", ["a.txt", "list.txt", "first.py", "second.py"])
def test_a_job_from_python_replaces_no_text_side_file_or_step(tmp_path, option, name):
    for step in ("first.py", "second.py"):
        (tmp_path / step).write_text("def mapper(key, value):\n    yield value, 1\n")
    before = (tmp_path / name).read_text()
    with pytest.raises(mapreduce.InputError, match="would replace an input"):
        mapreduce.run(["first.py", "second.py"], "a.txt", files=["list.txt"], **{option: name})
    assert (tmp_path / name).read_text() == before


def test_a_timing_replaces_no_side_file():
    arguments = "timing a.txt --job word_count --file list.txt -o list.txt"
    assert "would replace an input" in CliRunner().invoke(lexmill, arguments).stderr


@pytest.mark.parametrize(("path", "why"), [("gone/x.tsv", "does not exist"), ("in", "a folder")])
def test_python_refuses_a_bad_place_before_it_reads_anything(path, why):
    with pytest.raises(mapreduce.InputError, match=why):
        mapreduce.run("no_such_job.py", "no_such.txt", output=path)
    with pytest.raises(mapreduce.InputError, match=why):
        mapreduce.count("no_such.txt", output=path)


def test_a_count_from_python_takes_an_output(tmp_path):
    assert mapreduce.count("a.txt", output="out.csv")["the"] == 1
    assert dict(mapreduce.load("out.csv")) == {"the": 1, "text": 1}


def test_a_count_gives_a_job_the_words_that_its_filters_keep():
    class Same:
        def mapper(self, word, count):
            yield word, count

    counted = mapreduce.count_text("b a b c c c", min_count=2)
    assert list(mapreduce.run(Same, counted, on="threads")) == [("b", 2), ("c", 3)]
