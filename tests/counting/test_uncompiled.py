"""The count that a short text gets before the kernel has been compiled."""

import gzip
import io
import os
import subprocess
import sys
from itertools import chain

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from mapreduce.context import Context
from mapreduce.counting import uncompiled
from mapreduce.counting.count import count
from mapreduce.counting.uncompiled import UncompiledWordCount
from mapreduce.counting.word_count import WordCount
from mapreduce.documents import File, Pipe
from mapreduce.engine.run import run
from mapreduce.options import Options
from mapreduce.progress import Progress
from tests.engine.texts import documents_of, hostile, word_options

texts = st.lists(st.one_of(hostile.map(str.encode), st.binary(max_size=9)), min_size=1, max_size=3)


@settings(max_examples=300)
@given(texts=texts, options=word_options, n=st.integers(1, 5))
@example(texts=[b"a " + b"ACGT" * 400_000, b"b " + b"b" * 70_000], options={}, n=2)
def test_it_gives_the_kernels_words_and_totals(texts, options, n):
    context = Context(Options.parse(n=n, **options))

    def found(job):
        outcome = run(job(context.options.words), documents_of(*texts), context)
        totals = [outcome.by_document(x).tolist() for x in ("words", "undecodable", "too_long")]
        return list(chain(*outcome)), totals, outcome.trace.counters

    assert found(UncompiledWordCount) == found(WordCount)


@pytest.mark.parametrize("source", ["book.txt", "-"])
def test_the_first_count_of_a_short_text_compiles_nothing(tmp_path, source):
    (tmp_path / "book.txt").write_text(text := "One map, one reduce.")
    command = [sys.executable, "-m", "mapreduce", "count", source, "--format", "tsv"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    printed = subprocess.check_output(command, env=environment, cwd=tmp_path, input=text, text=True)
    assert printed == "one\t2\nmap\t1\nreduce\t1\n"
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize(("is_piped", "n"), [(False, None), (False, 8), (True, None)])
def test_a_small_file_that_unpacks_far_goes_to_the_kernel(tmp_path, monkeypatch, is_piped, n):
    monkeypatch.setattr(uncompiled, "is_compiled", lambda: False)
    times = 14_000
    packed = gzip.compress((b"map" + b" " * 1000) * times)
    (path := tmp_path / "a.gz").write_bytes(packed)
    input = Pipe("a.gz", io.BytesIO(packed)) if is_piped else File("a.gz", str(path), len(packed))
    prepared, prepare = [], WordCount.prepare
    monkeypatch.setattr(WordCount, "prepare", lambda *given: prepared.append(prepare(*given)))
    found = count([input], Context(Options.parse(n=n)))
    assert list(found.counts) == [("map", times)]
    assert prepared


def test_once_the_kernel_is_compiled_it_counts_short_texts_too():
    WordCount(Options().words).prepare(Progress())
    program = "import sys, mapreduce; mapreduce.count_text('a'); print('llvmlite' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "True\n"


def test_text_typed_at_a_terminal_ends_with_one_ctrl_d():
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"map map\n\x04")
    command = [sys.executable, "-m", "mapreduce", "count", "-", "--format", "tsv"]
    try:
        assert subprocess.check_output(command, stdin=terminal, timeout=60) == b"map\t2\n"
    finally:
        os.close(keyboard)
        os.close(terminal)
