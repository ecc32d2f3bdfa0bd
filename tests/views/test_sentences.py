from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mapreduce
from mapreduce.documents import Text
from mapreduce.engine import tasktracker
from tests.engine.texts import any_text


def pairs(text, **options):
    return dict(mapreduce.count_text(text, ngram=2, within_sentences=True, **options).items())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It ran. She sat! Did he? Yes… so", ["it ran", "she sat", "did he"]),
        ("“Go home.” He went", ["go home", "he went"]),
        ("a wrapped\nline\r\n \r\nNew heading", ["a wrapped", "wrapped line", "new heading"]),
        ("Mr. Darcy paid 3.50", ["mr darcy", "darcy paid", "paid 3.50"]),
        ("by J. R. Smith", ["by j", "j r", "r smith"]),
        ("«É. Zola» et А.\xa0С. Пушкин", ["é zola", "zola et", "et а", "а с", "с пушкин"]),
        ("the F.B.I. said", ["the f.b.i", "f.b.i said"]),
        ("did I. No. 25°C. ACCIÓN. DON’T. Go", ["did i", "25 c"]),
        ("too late.The end", ["too late", "the end"]),
        ("el n.º 5", ["el n.º", "n.º 5"]),
        ("我们学习。他们工作！", ["我们 学习", "他们 工作"]),
        ("वह आया। वह गया", ["वह आया", "वह गया"]),
    ],
)
def test_no_phrase_crosses_the_end_of_a_sentence(text, expected):
    assert pairs(text) == Counter(expected)


def test_hadoops_rule_keeps_the_mark_in_its_word():
    assert pairs("a b. c d", rule="whitespace") == {"a b.": 1, "c d": 1}


@given(
    st.lists(
        st.lists(st.sampled_from(["ab", "cd", "é", "J. cd"]), min_size=1, max_size=5), max_size=40
    ),
    st.sampled_from([". ", "!\n", "\n\n", " \r\n \r\n", "。"]),
    st.sampled_from([" ", " \n", "\r\n"]),
    st.integers(1, 9),
)
def test_splits_and_chunks_neither_make_nor_miss_an_end(sentences, end, space, n):
    text = end.join(map(space.join, sentences)) + "."
    sentences = [" ".join(words).replace("J.", "j").split() for words in sentences]
    expected = Counter(" ".join(pair) for words in sentences for pair in pairwise(words))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tasktracker, "chunk_bytes_for", lambda *_: 16)
        assert pairs(text, n=n) == expected
        lines = mapreduce.concordance("ab *", Text(text), within_sentences=True, n=n)
    assert len(lines) == sum(count for pair, count in expected.items() if pair.startswith("ab"))


@given(any_text)
def test_looking_for_ends_changes_no_word(text):
    texts = [Text(text + "."), Text("Another document.")]
    assert mapreduce.count(texts, within_sentences=True).counts == mapreduce.count(texts).counts


def test_a_pattern_is_refused():
    with pytest.raises(mapreduce.OptionError, match="pattern"):
        pairs("a b", pattern="a")
