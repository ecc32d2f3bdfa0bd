"""A user's pattern in compiled code, against the regex package."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mapreduce import rules
from mapreduce.kernel.expression import expression_for
from mapreduce.kernel.tokenizer import Tokenizer
from mapreduce.options import WordOptions
from tests.engine.texts import hostile
from tests.kernel.test_kernel import chunk_of

SETS = [
    "a",
    "b",
    "B",
    "é",
    "ß",
    "'",
    " ",
    ".",
    r"\.",
    r"\w",
    r"\W",
    r"\d",
    r"\p{Lu}",
    "[^a]",
    "[a-c]",
]
REPEATS = ["", "", "", "?", "*", "+", "??", "*?", "+?", "++", "{2}", "{0,2}", "{2,}", "{1,3}?"]


def sequences(items):
    repeated = st.tuples(items, st.sampled_from(REPEATS)).map("".join)
    return st.lists(st.one_of(repeated, repeated, st.just(r"\b")), max_size=3).map("".join)


def alternatives(items):
    return st.lists(sequences(items), min_size=1, max_size=2).map("|".join)


sets = st.sampled_from(SETS)
patterns = alternatives(st.one_of(sets, alternatives(sets).map("(?:{})".format)))
texts = st.one_of(st.text("aabbABéÉẞ1'’. \n", min_size=10, max_size=40), hostile)


def check(text, **options):
    tokenizer = Tokenizer(WordOptions(**options), len(text))
    tokenizer.count(chunk_of(text.encode()))
    expected = Counter(rules.words(text, WordOptions(**options)))
    assert dict(tokenizer.flush().contents()) == expected


@settings(max_examples=600)
@given(pattern=patterns, flags=st.sampled_from(["", "(?i)"]), text=texts, keep_case=st.booleans())
def test_compiled_code_finds_what_the_regex_package_finds(pattern, flags, text, keep_case):
    check(text, pattern=flags + pattern, keep_case=keep_case)


@pytest.mark.parametrize("pattern", [r"\w+", r"(?i)\b[a-z]+(?:['-]\w+)*", r"(#|@)\w{2,} \S+?"])
def test_common_patterns_are_compiled(pattern):
    assert expression_for(pattern, WordOptions(pattern=pattern))


@pytest.mark.parametrize("pattern", [r"\w+", "(?:a|a)+b", "a{2000}", "(?:a*)+", "a(?i)A"])
def test_what_is_too_much_for_compiled_code_is_still_matched(pattern):
    check(f"ab {'a' * 14} {'a' * 3000}b", pattern=pattern)
