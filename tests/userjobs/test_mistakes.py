"""A mistake in a job is told in the student's terms."""

import subprocess
import sys
import threading
import traceback
from types import SimpleNamespace

import pytest

import mapreduce
from mapreduce.documents import Text

COUNTS = "def mapper(name, line):\n    yield line, 1\n"


@pytest.fixture
def mistake(tmp_path):
    def run(source, **options):
        (tmp_path / "mine.py").write_text(source)
        with pytest.raises(mapreduce.LexmillError) as caught:
            mapreduce.run(tmp_path / "mine.py", Text("1\n2\nten\n", "in.txt"), n=1, **options)
        return caught.value

    return run


@pytest.mark.parametrize(
    "place", [{"on": "threads"}, {"on": "processes"}, {"dask": "local"}], ids=str
)
def test_an_exception_shows_their_frames_and_the_input_and_is_not_retried(mistake, tmp_path, place):
    source = f"""
def number(text):
    return int(text)

def mapper(name, line):
    with open({str(tmp_path / "calls")!r}, "a") as calls:
        calls.write(line)
    yield number(line), 1
"""
    error = mistake(source, **place)
    said = str(error)
    assert said.startswith("The mapper failed on the line 'ten' of in.txt.")
    assert 'mine.py", line 8, in mapper' in said
    assert 'mine.py", line 3, in number\n    return int(text)' in said
    assert said.count("File ") == 2
    assert said.endswith("ValueError: invalid literal for int() with base 10: 'ten'")
    assert (tmp_path / "calls").read_text() == "12ten"
    assert "engine/" not in "".join(traceback.format_exception(error))


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("yield line", "gave '1' for the line '1' of in.txt, and that is not a pair"),
        ("yield 'ab'", "gave 'ab' for"),
        ("yield line, 1, 2", "gave ('1', 1, 2) for"),
        ("yield {'a': 1, 'b': 2}", "not a pair"),
        ("yield", "gave None for"),
        ("return line, 1", "Write: yield key, value"),
        ("return 5", "returned 5"),
        ("yield [line], 1", "the key ['1'], of type list"),
        ("yield (line, b'x'), 1", "A key is a string, a finite number, None or a tuple of those."),
        ("yield float('nan'), 1", "the key nan"),
        ("yield line, {1}", "the value {1} for the key '1', and it cannot be stored"),
        ("yield line, [lambda: 0]", "cannot be stored"),
        ("yield line, [1, {'a': (2, float('nan'))}]", "cannot be stored"),
        ("yield line, {(1, 2): 3}", "cannot be stored"),
        ("yield line, float('inf')", "cannot be stored"),
        ("a = {}; a[0] = a; yield line, a", "cannot be stored"),
        ("raise SystemExit(0)", "SystemExit"),
        ("yield line 1", "SyntaxError"),
    ],
)
def test_a_mappers_wrong_output_says_so(mistake, body, said):
    assert said in str(mistake(f"def mapper(name, line):\n    {body}\n", on="threads"))


@pytest.mark.parametrize("role", ["combiner", "reducer"])
@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("yield key, len(values)", "failed on the key '1' with the values [1]"),
        ("yield sum(values)", "gave 1 for the key '1'"),
        ("yield key, set(values)", "gave the value {1} for the key '1'"),
        ("yield key, values", "gave the value <list_iterator"),
        ("yield [key], 1", "gave the key ['1']"),
    ],
)
def test_so_does_a_reducers_or_a_combiners(mistake, role, body, said):
    source = f"{COUNTS}reducer = lambda k, v: []\ndef {role}(key, values):\n    {body}\n"
    assert f"The {role} {said}" in str(mistake(source, on="threads"))


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("def map(name, line): pass", "has no mapper"),
        ("def mapper(line): pass", "must take two arguments: def mapper(name, line)"),
        ("import no_such_module", 'mine.py", line 1'),
    ],
)
def test_a_file_that_is_no_job_says_why(mistake, source, said):
    assert said in str(mistake(source))


def test_a_function_that_was_sent_to_a_process_is_shown_in_its_file():
    job = SimpleNamespace(mapper=lambda name, line: [(line, 1 / 0)])
    with pytest.raises(mapreduce.LexmillError, match=r'test_mistakes.py", line \d+.*\n +job = '):
        mapreduce.run(job, Text("a"), n=1)


def test_an_unknown_job_is_told_of_those_that_ship():
    with pytest.raises(mapreduce.LexmillError, match="one of word_count, inverted_index"):
        mapreduce.run("wordcount", Text("a"))


def test_a_job_that_cannot_leave_the_process_says_so():
    lock = threading.Lock()
    job = SimpleNamespace(mapper=lambda name, line: [(line, lock.locked())])
    with pytest.raises(mapreduce.LexmillError, match="cannot be sent to another process"):
        mapreduce.run(job, Text("a"), n=1)


@pytest.mark.parametrize("on", ["threads", "processes"])
def test_prints_stay_out_of_the_output_and_neighbours_can_be_imported(tmp_path, on):
    (tmp_path / "helper.py").write_text("ONE = 1")
    (tmp_path / "mine.py").write_text(
        "import helper\nprint('loading')\n"
        "def mapper(name, line):\n    print('saw', line)\n    yield line, helper.ONE\n"
    )
    for name in ("queue", "signal", "mapreduce"):  # Students do call their files so.
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    command = [
        sys.executable,
        "-P",
        "-m",
        "mapreduce",
        "run",
        "mine.py",
        "-",
        "--on",
        on,
        "-n",
        "1",
    ]
    done = subprocess.run(command, input="a\nb\n", cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "a\t1\nb\t1\n"
    assert set(done.stderr.splitlines()) == {"loading", "saw a", "saw b"}


def test_a_number_too_long_for_python_to_write_may_pass_but_not_be_output(mistake, tmp_path):
    huge = "def mapper(name, line):\n    yield 'power', 7**9000\n"
    assert "limit" in str(mistake(huge + "def reducer(key, xs):\n    yield key, max(xs)\n"))
    (tmp_path / "ends.py").write_text(huge + "def reducer(key, xs):\n    yield key, max(xs) % 10\n")
    assert dict(mapreduce.run(tmp_path / "ends.py", Text("one", "in.txt"))) == {"power": 1}
