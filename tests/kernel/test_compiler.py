"""How the kernel's functions are called, and how their machine code is kept."""

import ctypes
import os
import subprocess
import sys

import numpy as np
import pytest

from mapreduce.kernel.loader import compiler
from mapreduce.kernel.loader.compiler import compiled
from mapreduce.kernel.machine import call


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
from mapreduce.counting.word_count import compile_once
from mapreduce.progress import Progress
compile_once(Progress(), lambda: print("rehearsed"))
"""
    assert run(program, NUMBA_CACHE_DIR=os.devnull) == "rehearsed"


def test_once_it_is_compiled_the_kernel_needs_no_numba():
    program = """
import sys
from mapreduce.counting.warm import warm
warm()
print("numba" in sys.modules)
"""
    run(program)
    assert run(program) == "False"
