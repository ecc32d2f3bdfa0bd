"""The default rule against the slow, plain reference and its cases."""

import json
import runpy
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mapreduce
from tests.engine.texts import any_text, ranked

pytestmark = pytest.mark.outside


@pytest.fixture(scope="module")
def reference(shared):
    count = runpy.run_path(str(shared / "reference_count.py"))["count"]
    return lambda text: ranked(count(text))


def test_every_case_has_its_listed_counts(shared):
    cases = json.loads((shared / "cases" / "words.json").read_text("utf-8"))
    assert cases
    for case in cases:
        assert dict(mapreduce.count_text(case["text"]).items()) == case["counts"], case["case"]


@pytest.mark.parametrize("n", [1, 3, 64])
def test_real_texts_in_17_languages_equal_the_reference(shared, reference, n):
    paths = [*shared.glob("data/udhr/*.txt"), *shared.glob("data/books/*.txt")]
    assert len(paths) == 20
    for path in paths:
        assert mapreduce.count(path, n=n).most_common() == reference(path.read_text("utf-8")), path


@settings(max_examples=1000)
@given(text=any_text, n=st.integers(1, 9))
def test_hostile_text_equals_the_reference(reference, text, n):
    assert mapreduce.count_text(text, n=n).most_common() == reference(text)


@pytest.mark.thorough
def test_every_character_equals_the_reference_beside_every_kind_of_neighbour(reference):
    def is_worth_trying(character):
        in_bulk = unicodedata.name(character, "").startswith(("CJK", "HANGUL SYL", "YI SYL"))
        assigned = unicodedata.category(character) not in ("Cn", "Co", "Cs")
        return assigned and (not in_bulk or ord(character) % 97 == 0)

    frames = "* A*b 1*2 a-*.c e*-1 א*ב 가*_ (* **.Q ab:* ab*Q Ａ*"
    characters = filter(is_worth_trying, map(chr, range(0x20000)))
    text = "\n".join(frames.replace("*", character) for character in characters)
    assert mapreduce.count_text(text).most_common() == reference(text)
