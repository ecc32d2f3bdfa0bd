"""The count that a short text gets before the kernel has been compiled."""

import os
import subprocess
import sys

from hypothesis import example, given, settings
from hypothesis import strategies as st

from mapreduce.context import Context
from mapreduce.counting.count import counts_of
from mapreduce.counting.uncompiled import UncompiledWordCount
from mapreduce.counting.word_count import WordCount
from mapreduce.engine.run import run
from mapreduce.options import Options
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
        return list(counts_of(outcome)), totals, outcome.trace.counters["map_input_records"]

    assert found(UncompiledWordCount) == found(WordCount)


def test_the_first_count_of_a_short_text_compiles_nothing(tmp_path):
    (book := tmp_path / "book.txt").write_text("One map, one reduce.")
    command = [sys.executable, "-m", "mapreduce", "count", book, "--format", "tsv"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    printed = subprocess.check_output(command, env=environment, text=True)
    assert printed == "one\t2\nmap\t1\nreduce\t1\n"
    assert not (tmp_path / "cache").exists()
