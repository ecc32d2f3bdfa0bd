"""Text that goes on for megabytes with no space or punctuation."""

from collections import Counter

import pytest

import mapreduce
from mapreduce import rules
from mapreduce.engine.chunks import read_chunks
from mapreduce.engine.job import LONGEST_UNCUT
from mapreduce.options import WordOptions
from mapreduce.rules.cuts import WordCuts
from mapreduce.sources.blocks import Block, Labels, fill_from_memory


@pytest.mark.parametrize("unit", [b"ACGT", b"\xff" * 4, "中文".encode()])
def test_no_more_than_the_longest_stretch_is_held(unit):
    text = unit * (LONGEST_UNCUT // 2)
    block = Block(fill_from_memory(text), [0])
    chunks = read_chunks([block], WordCuts(WordOptions()), 1000, 0, Labels())
    parts = [bytes(chunk.text) for chunk in chunks]
    assert max(map(len, parts)) <= LONGEST_UNCUT
    assert b"".join(parts) == text + b"\n"


@pytest.mark.parametrize("n", [1, 7])
def test_a_word_that_is_cut_is_still_one_word_left_out(n):
    result = mapreduce.count_text(f"x {'ACGT' * 800_000} x", n=n)
    assert dict(result.items()) == {"x": 2}
    assert result.notes == ["1 word was left out for being over 64 KiB long."]


@pytest.mark.parametrize("n", [1, 7])
@pytest.mark.parametrize(
    ("unit", "options"), [("我们学习中文", {}), ("ACGT" * 5, {"pattern": "[ACGT]{30}"})]
)
def test_the_counts_are_those_of_the_whole_stretch(unit, options, n):
    text = "x " + unit * 80_000
    expected = Counter(rules.words(text, WordOptions(**options)))
    assert dict(mapreduce.count_text(text, n=n, **options).items()) == expected


def test_a_stretch_is_cut_at_the_same_places_in_a_buffer_of_any_size():
    text = b"x " * 400_000 + "中文".encode() * 300_000 + b" y" * 1000

    def cuts(size):
        block = Block(fill_from_memory(text), [0])
        chunks = read_chunks([block], WordCuts(WordOptions()), size, 0, Labels())
        return [each.offset for each in chunks if 800_000 < each.offset < 2_600_000]

    assert cuts(100_000) == cuts(2 * LONGEST_UNCUT) == cuts(4 * LONGEST_UNCUT) != []
