"""A vocabulary that is larger than the memory allowed."""

import mmap
import pickle
import subprocess
import sys

import numpy as np
import pytest

import mapreduce
from benchmarks.harness import peak_megabytes
from tests.backends import processes
from tests.backends.texts import by_document, counted, prose, ranked, save

TEXTS = [prose(60_000, rare=40_000), "between", prose(30_000, 1, rare=40_000)]


def is_mapped(array):
    return isinstance(getattr(array.base, "obj", array.base), mmap.mmap)


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    return save(tmp_path_factory.mktemp("texts"), TEXTS)


@pytest.mark.parametrize(("n", "reducers"), [(1, 1), (2, 2), (7, 1)])
def test_counts_do_not_depend_on_memory(paths, n, reducers):
    result = mapreduce.count(paths, memory="1MB", n=n, reducers=reducers)
    assert result.counts == mapreduce.count(paths).counts
    assert is_mapped(result.counts.data)
    assert result.trace.counters["spilled_records"] > result.distinct_words


def test_every_back_end_spills(backend, paths):
    result = mapreduce.count(paths, memory="1MB", n=2, **backend)
    assert list(result.counts) == ranked(TEXTS)
    assert result.trace.counters["spilled_records"] > 0


@pytest.mark.parametrize("ngram", [1, 3])
def test_phrases_and_documents_survive_a_spill_in_mid_split(paths, ngram):
    result = mapreduce.count(paths, memory="1MB", n=1, ngram=ngram, by_document=True)
    assert result.trace.maps[0].pairs > result.distinct_words  # So the table was emptied.
    assert is_mapped(result.postings.counts)
    assert by_document(result) == [counted(text, ngram) for text in TEXTS]
    assert [each.words for each in result.documents] == [counted(x).total() for x in TEXTS]


def test_a_result_on_disk_is_used_like_any_other(paths, tmp_path):
    options = {"stopwords": "en", "sort": "word"}
    on_disk, in_memory = (mapreduce.count(paths, memory=x, **options) for x in ("1MB", None))
    on_disk.save(tmp_path / "a.csv")
    in_memory.save(tmp_path / "b.csv")
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()
    assert on_disk.total_words == in_memory.total_words
    assert pickle.loads(pickle.dumps(on_disk.counts))[:5] == in_memory.counts[:5]


@pytest.mark.skipif(sys.platform == "win32", reason="needs getrusage")
@pytest.mark.thorough
def test_the_whole_command_stays_under_the_cap_and_leaves_no_file(tmp_path, monkeypatch):
    distinct, cap = 5_000_000, 350
    numbers = np.arange(distinct)[:, None] * 2_654_435_761 % 26**7
    letters = (97 + numbers // 26 ** np.arange(8) % 26).astype(np.uint8)
    letters[:, 7] = 10
    text, output, scratch = tmp_path / "words.txt", tmp_path / "counts.tsv", tmp_path / "scratch"
    letters.tofile(text)
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setenv("PYTHONPATH", str(processes.ROOT))
    command = (*processes.LEXMILL, "count", text, "-n", "2", "-o", output)
    subprocess.run([*processes.LEXMILL, "count", __file__], capture_output=True, check=True)

    assert peak_megabytes(*command) > cap * 1.5
    expected = output.read_bytes()
    assert peak_megabytes(*command, "--memory", f"{cap}MB") < cap * 2**20 / 1e6
    assert output.read_bytes() == expected
    assert expected.count(b"\t1\n") == distinct
    assert not list(scratch.iterdir())
