"""How the kernel's functions are called, and how their machine code is kept."""

import ctypes
import os
import shutil
import subprocess
import sys
from ast import literal_eval
from pathlib import Path

import numpy as np
import pytest

import mapreduce
from mapreduce.kernel import alphabet, hashing, machine, scan, spelling, table, utf8
from mapreduce.kernel.loader import compiler
from mapreduce.kernel.loader.cache import name_of
from mapreduce.kernel.loader.compiler import compiled
from mapreduce.kernel.machine import call
from mapreduce.options import MAX_WORD_BYTES


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(compiler, "CACHE_FOLDER", tmp_path / "cache")
    return tmp_path / "cache"


def last_above(numbers, limits):
    return numbers[len(numbers) - 1], numbers[0] > limits[0], limits[1] - 1


def ask(address):
    return call(address, 0)


def test_compiled_code_runs_without_the_gil(cache):
    holds_gil = ctypes.pythonapi.PyGILState_Check
    assert holds_gil() == 1
    assert compiled(ask)(ctypes.cast(holds_gil, ctypes.c_void_p).value) == 0


def test_each_kind_of_argument_gets_its_own_code(cache):
    function, numbers = compiled(last_above), np.arange(-3, 3)
    assert function(numbers, (-4, -(2**40))) == (2, True, -(2**40) - 1)
    assert function(numbers.astype(np.int32)[::-2], (np.uint8(2), 1)) == (-2, False, 0)


def test_what_is_no_array_is_never_read_as_one(cache):
    function = compiled(last_above)
    function(np.arange(3), (0, 0))
    with pytest.raises(TypeError, match="takes no list"):
        function([0, 1, 2], (0, 0))


def test_damaged_machine_code_is_made_again(cache):
    compiled(last_above)(np.arange(3), (0, 0))
    [saved] = cache.iterdir()
    saved.write_bytes(damaged := saved.read_bytes()[:-9])
    assert compiled(last_above)(np.arange(3), (0, 0)) == (2, False, -1)
    assert saved.read_bytes() != damaged


def test_the_kernel_runs_where_its_cache_cannot_be_written(cache):
    cache.write_text("A file is in the folder's way, which stops even root.")
    assert compiled(last_above)(np.arange(3), (0, 0)) == (2, False, -1)


def run(program, **environment):
    command = [sys.executable, "-c", program]
    return subprocess.check_output(command, env=os.environ | environment, text=True).strip()


def test_the_kernel_is_imported_and_rehearsed_with_no_cache():
    program = """
from mapreduce.counting import word_count
from mapreduce.options import WordOptions
from mapreduce.progress import Progress
word_count.rehearse = lambda: print("rehearsed")  # Compiling it all would take ten seconds.
word_count.WordCount(WordOptions()).prepare(Progress())
"""
    assert run(program, NUMBA_CACHE_DIR=os.devnull) == "rehearsed"


def test_once_it_is_compiled_the_kernel_needs_no_numba():
    program = """
import sys
from mapreduce.counting.count import warm
warm()
print("numba" in sys.modules)
"""
    run(program)
    assert run(program) == "False"


LONG_WORD = """
import mapreduce.options
mapreduce.options.MAX_WORD_BYTES = {limit}
print(len(mapreduce.count_text("x" * 40 + " y", by_document=True).counts))
"""


@pytest.mark.thorough
def test_a_changed_limit_outside_the_kernel_is_compiled_in():
    assert run(LONG_WORD.format(limit=MAX_WORD_BYTES)) == "2"
    assert run(LONG_WORD.format(limit=32)) == "1"


@pytest.mark.parametrize(
    ("function", "module", "constant", "value"),
    [
        (scan.scan, table, "PADDING", 8),
        (scan.scan, hashing, "_MASKS", hashing._MASKS[::-1]),
        (spelling.split_runs, spelling, "VIRAMA", 8),
        (spelling.split_runs, alphabet, "SIZE", 8),
        (spelling.split_runs, utf8, "INVALID", 8),
        (scan.scan, machine, "_INT128", machine._INT64),
    ],
)
def test_every_value_that_a_function_reaches_is_in_its_key(
    monkeypatch, function, module, constant, value
):
    before = name_of(function.__wrapped__, ())
    monkeypatch.setattr(module, constant, value)
    assert name_of(function.__wrapped__, ()) != before
    monkeypatch.undo()
    assert name_of(function.__wrapped__, ()) == before


def test_another_numba_gets_another_folder_and_another_checkout_does_not(tmp_path):
    program = "from mapreduce.kernel.loader.cache import folder; print(folder())"
    shutil.copytree(Path(mapreduce.__file__).parent, tmp_path / "mapreduce")
    where = {"PYTHONPATH": str(tmp_path), "PYTHONSAFEPATH": "1"}
    assert run(program, **where) == str(compiler.CACHE_FOLDER)
    (tmp_path / "numba").mkdir()
    (tmp_path / "numba/__init__.py").touch()
    (tmp_path / "numba/_version.py").write_text("version = '9'")
    assert run(program, **where) != str(compiler.CACHE_FOLDER)


@pytest.mark.skipif(sys.platform != "linux", reason="The policy is Linux's.")
def test_where_executable_memory_is_denied_a_count_says_so():
    program = """
import ctypes, mapreduce
assert ctypes.CDLL(None).prctl(65, 1, 0, 0, 0) == 0  # PR_SET_MDWE, as systemd sets it
try:
    mapreduce.count_text("a b", by_document=True)
except mapreduce.LexmillError as error:
    print(error)
"""
    mapreduce.count_text("The cache is warm.", by_document=True)
    assert "denies executable memory" in run(program)


@pytest.mark.thorough
def test_plain_njit_counts_without_the_loader():
    program = """
import mapreduce
from mapreduce.kernel.loader import compiler
del compiler._Compiled._load
result = mapreduce.count_text("Zoo äb zoo äb 猫", ngram=2, by_document=True)
print(ascii(dict(result)))
"""
    expected = {"zoo äb": 2, "äb zoo": 1, "äb 猫": 1}
    assert literal_eval(run(program, LEXMILL_KERNEL="njit")) == expected
