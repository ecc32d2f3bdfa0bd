"""What needs the words in order: phrases, counts by document, and search."""

import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mapreduce import rules
from mapreduce.context import Context
from mapreduce.counting import mapper, search, search_jobs
from mapreduce.counting.count import count
from mapreduce.engine import tasktracker
from mapreduce.options import Options
from mapreduce.terms import Term
from tests.engine.texts import PIECES, any_text, documents_of, ranked, word_options

several_texts = st.lists(any_text, min_size=1, max_size=4)


def phrases_of(text, options):
    words, length = rules.words(text, options.words), options.counting.ngram
    return [" ".join(words[i : i + length]) for i in range(len(words) - length + 1)]


def check_counts(texts, options):
    outcome = count(documents_of(*texts), Context(options))
    each = [Counter(phrases_of(text, options)) for text in texts]
    assert list(outcome.counts) == ranked(sum(each, Counter()))
    assert [d.words for d in outcome.documents] == [
        len(rules.words(text, options.words)) for text in texts
    ]
    postings = outcome.postings
    for row, (word, _) in enumerate(outcome.counts):
        entries = slice(postings.starts[row], postings.starts[row + 1])
        found = list(zip(postings.documents[entries], postings.counts[entries], strict=True))
        assert found == [(i, counts[word]) for i, counts in enumerate(each) if word in counts]


def check_search(texts, options, phrase):
    documents, size = documents_of(*texts), len(phrase)
    lists = [rules.words(text, options.words) for text in texts]
    hits = [
        (number, i)
        for number, words in enumerate(lists)
        for i in range(len(words))
        if words[i : i + size] == phrase
    ]
    terms = list(map(Term, phrase))
    found = [row for block in search.places(documents, terms, Context(options)) for row in block]
    assert [row[0] for row in found] == [number for number, _ in hits]
    for number, start, end, skip in found:
        stretch = documents[number].text.read(start, end - start).decode()
        assert rules.words(stretch, options.words)[skip : skip + size] == phrase

    near = Counter()
    for number, i in hits:
        near.update(lists[number][max(i - 3, 0) : i] + lists[number][i + size : i + size + 3])
    assert list(search.neighbours(documents, terms, 3, Context(options))) == ranked(near)


@settings(max_examples=400)
@given(texts=several_texts, words=word_options, ngram=st.integers(1, 5), n=st.integers(1, 12))
def test_phrases_cross_splits_but_never_documents(texts, words, ngram, n):
    check_counts(texts, Options.parse(n=n, ngram=ngram, by_document=True, **words))


@settings(max_examples=200)
@given(texts=several_texts, words=word_options, n=st.integers(1, 12), data=st.data())
def test_search_finds_what_the_count_counts(texts, words, n, data):
    options = Options.parse(n=n, **words)
    known = rules.words(texts[0], options.words) or ["absent"]
    start = data.draw(st.integers(0, len(known) - 1))
    check_search(texts * 2, options, known[start : start + data.draw(st.integers(1, 3))])


@pytest.fixture(scope="module")
def long_texts():
    """Several small chunks to a split, and chunks of plain ASCII that a search can skip."""
    draw = random.Random(1)
    plain = " ".join(draw.choices(["a", "b", "Cat", "dog,", "x" * 40], k=150_000))
    return [f"{plain} Rare bird {plain[:200_000]}", "".join(draw.choices(PIECES, k=50_000))]


@pytest.fixture
def little_room(monkeypatch):
    """Small chunks, and runs that are forgotten whenever they outweigh the words."""
    monkeypatch.setattr(tasktracker, "chunk_bytes_for", lambda *_: 5_000)
    for module in mapper, search_jobs:
        monkeypatch.setattr(module, "cache_bytes_for", lambda _: 1)


def test_words_keep_their_numbers_when_runs_are_forgotten(little_room):
    draw = random.Random(1)
    runs = ("—".join(draw.choices(["Ä", "b", "ç", "d"], k=draw.randint(1, 9))) for _ in range(9000))
    texts = [" ".join(runs), "ä d"]
    check_counts(texts, Options.parse(n=2, ngram=2, by_document=True))
    check_search(texts, Options.parse(n=2), ["ä", "d"])


def test_phrases_cross_chunks(long_texts, little_room):
    check_counts(long_texts, Options.parse(n=16, ngram=3, by_document=True))


@pytest.mark.parametrize("phrase", [["rare"], ["rare", "bird"], ["cat", "dog", "a"]])
def test_search_crosses_chunks(long_texts, phrase, little_room):
    check_search(long_texts, Options.parse(n=16), phrase)
