"""The NameNode's cuts, and that counts never depend on them."""

import random
from collections import Counter

import pytest

import mapreduce
from mapreduce import rules
from mapreduce.context import Context
from mapreduce.counting.count import count
from mapreduce.counting.word_count import WordCount
from mapreduce.documents import Document, Extent
from mapreduce.engine.namenode import NameNode
from mapreduce.options import Options, WordOptions
from mapreduce.progress import Progress
from tests.engine.texts import documents_of, ranked


@pytest.mark.thorough
def test_every_n_from_1_to_256_gives_the_same_counts():
    text = "naïve naïve naïve 学生，老师。 well-known 3.14\r\n" * 7
    expected = ranked(Counter(rules.words(text, WordOptions())))
    for n in range(1, 257):
        assert mapreduce.count_text(text, n=n).most_common() == expected, n


@pytest.mark.parametrize("unit", ["some words ", "学生，老师。", '{"key":"value"},', "a,b;"])
def test_splits_are_about_equal_with_or_without_spaces(unit):
    splits = NameNode(documents_of(unit * 10_001), WordCount(WordOptions()), Context(), 7).split(7)
    sizes = [split.size for split in splits]
    assert sum(sizes) == len(unit.encode()) * 10_001 + 1
    assert max(sizes) - min(sizes) <= 2 * len(unit.encode())


@pytest.mark.parametrize(
    ("unit", "words"),
    [
        ("one long line ", {"one": 1, "long": 1, "line": 1}),
        ("学生，老师。", {"学生": 1, "老师": 1}),
        ("北京大学", {"北京": 1, "大学": 1}),
        ("x,y,", {"x": 1, "y": 1}),
    ],
)
@pytest.mark.parametrize("n", [1, 20])
def test_one_line_longer_than_any_buffer(unit, words, n):
    times = 2_500_000 // len(unit.encode())
    result = mapreduce.count_text(unit * times, n=n)
    assert dict(result.items()) == {word: k * times for word, k in words.items()}


def test_a_word_never_spans_two_documents():
    outcome = count(documents_of("ab", "", "cd", "ab"), Context(Options.parse(n=3)))
    assert list(outcome.counts) == [("ab", 2), ("cd", 1)]
    assert [document.words for document in outcome.documents] == [1, 0, 1, 1]


@pytest.mark.parametrize("n", [1, 2, 5, 30])
def test_lines_are_counted_as_hadoop_counts_them(n):
    texts = ["a\r\nb \n\nc\rd", "e\n", "", "f \r", "\n"]
    outcome = count(documents_of(*texts), Context(Options.parse(n=n)))
    assert outcome.trace.counters["map_input_records"] == 5 + 1 + 0 + 1 + 1


@pytest.mark.parametrize("n", [1, 4])
def test_undecodable_bytes_are_put_down_to_their_document(n):
    texts = [b"ok caf\xe9 caf\xe9", b"fine", b"\xed\xa0\x80 \xc0\xaf"]
    outcome = count(documents_of(*texts), Context(Options.parse(n=n)))
    assert [document.undecodable for document in outcome.documents] == [2, 0, 5]
    assert dict(outcome.counts) == {"caf": 2, "ok": 1, "fine": 1}


def test_a_large_vocabulary_with_long_shared_prefixes_is_ranked_exactly():
    draw = random.Random(1)
    stems = ["", "a" * 6, "a" * 13, "é" * 20, "z" * 100]
    words = [f"{draw.choice(stems)}{draw.randrange(40_000):x}" for _ in range(400_000)]
    for n in (1, 16):
        assert mapreduce.count_text(" ".join(words), n=n).most_common() == ranked(Counter(words))


def test_a_file_that_shrinks_during_the_count_is_an_error(tmp_path):
    path = tmp_path / "log.txt"
    path.write_text("a b c")
    with pytest.raises(mapreduce.InputError, match="got shorter"):
        count([Document("log", text=Extent(str(path), 0, 99))], Context(Options.parse(n=1)))


def test_cancelling_stops_the_job():
    progress = Progress()
    progress.cancelled.set()
    with pytest.raises(mapreduce.CancelledError):
        mapreduce.count_text("a b", progress=progress)
