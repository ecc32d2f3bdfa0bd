"""Phrases of up to 13 words, and the sieve that spares a table of those that occur once."""

import pickle
import random
from collections import Counter

import pytest

import mapreduce
from mapreduce.counting import count
from mapreduce.errors import InputError, OptionError
from tests.engine.texts import ranked


@pytest.fixture(scope="module")
def words():
    """Mostly new, with some passages quoted again and again."""
    draw = random.Random(1)
    vocabulary = ["the", "of", "żółw", "x" * 40, *(f"w{number}" for number in range(500))]
    quoted = [draw.choices(vocabulary, k=draw.randint(6, 20)) for _ in range(30)]
    passages = (draw.choices(vocabulary, k=40) + draw.choice(quoted) for _ in range(500))
    return [word for passage in passages for word in passage]


@pytest.fixture
def text(words, tmp_path):
    (path := tmp_path / "text.txt").write_text(" ".join(words), "utf-8")
    return path


def phrases(words, length):
    return Counter(" ".join(words[i : i + length]) for i in range(len(words) - length + 1))


@pytest.mark.parametrize("length", [6, 10, 13])
@pytest.mark.parametrize("filters", [{"top": 10}, {"min_count": 2}, {"top": 5, "ignore": {"the"}}])
def test_the_commonest_are_exact_without_counting_all(words, text, length, filters, monkeypatch):
    expected = phrases(words, length)
    whole = mapreduce.count(text, ngram=length, n=3)
    assert whole.most_common() == ranked(expected)
    monkeypatch.delattr(count, "job_for")
    result = mapreduce.count(text, ngram=length, n=7, **filters)
    assert result.most_common() == whole.filtered(**filters).most_common()
    assert result.removed == whole.filtered(**filters).removed
    assert (result.total_words, result.distinct_words) == (expected.total(), len(expected))
    assert result.trace.counters["single_phrases"] > len(expected) // 2
    assert result.documents[0].words == len(words)
    result.save(text.with_suffix(".json"))
    assert mapreduce.load(text.with_suffix(".json")).most_common() == result.most_common()


def test_the_others_are_counted_when_they_are_asked_for(words, text):
    expected, result = ranked(phrases(words, 8)), mapreduce.count(text, ngram=8, top=3)
    assert pickle.loads(pickle.dumps(result)).filtered(top=None).most_common() == expected
    assert mapreduce.count(text, ngram=8, top=5000).most_common() == expected[:5000]


def test_they_are_not_counted_in_a_text_that_has_changed(text):
    result = mapreduce.count(text, ngram=8, top=3)
    text.write_bytes(b"a " * text.stat().st_size)
    with pytest.raises(InputError, match="changed"):
        result.filtered(top=None).most_common()


@pytest.mark.parametrize("filters", [{"top": 2}, {"min_count": 2, "stopwords": "en"}])
@pytest.mark.parametrize("rows", [[], ["a b"], ["q r s t u v w", "s t u v w x"]])
def test_rows_in_which_nothing_recurs(rows, filters):
    expected = mapreduce.count_text(iter(["", *rows]), ngram=6).filtered(**filters)
    result = mapreduce.count_text(iter(["", *rows]), ngram=6, **filters)
    assert (result.most_common(), result.notes) == (expected.most_common(), expected.notes)


def test_they_go_to_disk_when_memory_is_short(words, text):
    result = mapreduce.count(text, ngram=13, n=4, memory="16MB")
    assert result.trace.counters["spilled_records"]
    assert result.most_common() == ranked(phrases(words, 13))


@pytest.mark.parametrize("name", ["counts.csv", "counts.json", "counts.txt"])
def test_a_saved_count_keeps_its_length(text, name):
    mapreduce.count(text, ngram=13, top=3).save(text.with_name(name))
    assert mapreduce.load(text.with_name(name)).options.counting.ngram == 13


def test_fourteen_words_are_refused(text):
    with pytest.raises(OptionError, match="13"):
        mapreduce.count(text, ngram=14)
