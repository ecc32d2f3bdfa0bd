"""The kernel's own promises: bounded memory, no stray access, and any CPU."""

import os
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mapreduce import arrays
from mapreduce.counts import Counts
from mapreduce.kernel import alphabet, refine
from mapreduce.kernel.columns import partition, row_of, take
from mapreduce.kernel.icu import segment
from mapreduce.kernel.scan import MARGIN
from mapreduce.kernel.tokenizer import PaddedText, Tokenizer
from mapreduce.options import WordOptions
from mapreduce.rules import segmentation
from tests.engine.texts import hostile, word_options


def chunk_of(text):
    return PaddedText(np.frombuffer(b"\n" + text + b"\n" * MARGIN, np.uint8), len(text))


def test_counts_survive_the_forgetting_of_runs():
    tokenizer, expected = Tokenizer(WordOptions(), 0, cache_bytes=1), Counter()
    for i in range(20):
        no_words = " ".join("—" * k for k in range(1, 30))
        text = f"Über über Éé w{i} w{i // 2} {no_words} {'éé' * (i % 2)}".encode() + b" \xff"
        tokenizer.count(chunk_of(text))
        expected.update(["über", "über", f"w{i}", f"w{i // 2}", *["éé"] * (1 + i % 2)])
    assert dict(tokenizer.flush().contents()) == expected
    assert tokenizer.undecodable == 20


@pytest.mark.parametrize("size", [1, 50, 10**6])
def test_hard_runs_keep_their_words_and_flaws_however_many_are_cut_together(size, monkeypatch):
    monkeypatch.setattr(refine, "_CUT_TOGETHER", size)
    runs = [f"猫{n}".encode() + b"\xff" * (n % 3) + b" plain " for n in range(30)]
    tokenizer = Tokenizer(WordOptions(), 0)
    tokenizer.count(chunk_of(b"".join(run * (n + 1) for n, run in enumerate(runs))))
    expected = {str(n): n + 1 for n in range(30)} | {"猫": 465, "plain": 465}
    assert dict(tokenizer.flush().contents()) == expected
    assert tokenizer.undecodable == sum((n + 1) * (n % 3) for n in range(30))


def test_a_run_may_be_as_long_as_its_chunk():
    tokenizer = Tokenizer(WordOptions(), 0)
    tokenizer.count(chunk_of(("first " + "ab—" * 600_000 + " last").encode()))
    assert dict(tokenizer.flush().contents()) == {"first": 1, "ab": 600_000, "last": 1}


def test_runs_that_are_no_words_do_not_accumulate():
    tokenizer = Tokenizer(WordOptions(), 0, cache_bytes=10_000)
    for i in range(2000):
        text = f"{i:b}".replace("0", "a—").replace("1", "b—").encode()
        tokenizer.count(chunk_of(text))
        assert tokenizer.nbytes < 40_000
    assert tokenizer.flush().contents().words() == ["a", "b"]


@settings(max_examples=20)
@given(options=word_options.filter(lambda options: "pattern" not in options))
def test_characters_that_are_taken_to_be_alike_are(options):
    assumed, tried = (alphabet.Alphabet(WordOptions(**options)) for _ in range(2))
    codes = [code for alike in alphabet.ALIKE for code in alike[:: 1 + len(alike) // 100]]
    tried.table[codes] = 0
    tried.learn(codes)
    assert np.array_equal(assumed.table, tried.table)


def test_rows_can_be_taken_found_and_partitioned():
    words = Counts.from_pairs((f"word {i}" * (i % 5 + 1), i) for i in range(1000))
    assert list(take(words, [4] * 2000)) == [("word 4" * 5, 4)] * 2000
    assert (row_of(words, "word 10"), row_of(words, "word 11")) == (10, -1)
    shares = partition(words, 4)
    assert sorted(row for share in shares for row in share) == sorted(words)
    assert all(200 < len(share) < 300 for share in shares)


@pytest.mark.parametrize(
    "setting", [{"NUMBA_BOUNDSCHECK": "1"}, {"NUMBA_CPU_NAME": "generic"}], ids=str
)
@pytest.mark.thorough
def test_the_engines_tests_pass_with_bounds_checked_and_on_a_generic_cpu(setting):
    tests = os.path.dirname(os.path.dirname(__file__))
    names = (
        "rules/test_rules",
        "kernel/test_patterns",
        "engine/test_splitting",
        "counting/test_order",
    )
    files = [os.path.join(tests, f"{name}.py") for name in names]
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *files]
    run = subprocess.run(command, env=os.environ | setting, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr


@given(text=hostile, split_hyphens=st.booleans())
def test_icus_c_api_cuts_as_icu4py_does(text, split_hyphens):
    options = WordOptions(split_hyphens=split_hyphens)
    data, edges = segment(text, options)
    assert Counts(data, edges, edges[1:]).words() == segmentation.segments(text, options)


def test_memory_is_reused_only_once_no_view_of_it_is_left(monkeypatch):
    monkeypatch.setattr(arrays.process, "is_tuned", False)
    monkeypatch.setattr(arrays, "_pool", [[] for _ in arrays._pool])
    view = arrays.empty((2, 100_000), np.int64)[0][:5].view(np.uint8)
    address = view.ctypes.data
    other = arrays.empty(200_000, np.int64)
    assert not np.shares_memory(view, other)
    del view
    assert arrays.empty(400_000, np.int32).ctypes.data == address
    held = [arrays.empty(30 << 20, np.uint8) for _ in range(12)]
    del held
    assert 0 < sum(len(block) for blocks in arrays._pool for block in blocks) <= 256 << 20
