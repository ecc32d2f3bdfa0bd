"""The kernel's sort and merge, against Python's."""

import random

import pytest

from mapreduce.counts import Counts
from mapreduce.kernel.columns import partition
from mapreduce.kernel.merging import merge, merge_in_ranges
from mapreduce.kernel.ranking import rank, ranking


def pairs(size, letters, start):
    draw = random.Random(size)
    words = (start + "".join(draw.choices(letters, k=draw.randint(1, 20))) for _ in range(size))
    return [(word, draw.choice([1, 1, 2, draw.randint(1000, 1050), 2**50])) for word in words]


def order(pair):
    return -pair[1], pair[0]


@pytest.mark.parametrize("size", [0, 1, 2, 30, 3000])
@pytest.mark.parametrize("letters", ["ab", "a\0", "zé漢😀"])
@pytest.mark.parametrize("start", ["", "x" * 7, "x" * 33])
def test_words_are_sorted_and_merged_by_count_and_then_by_code_point(size, letters, start):
    distinct = dict(pairs(size, letters, start)).items()
    left, right = map(rank, partition(Counts.from_pairs(distinct), 2))
    assert list(merge(left, right)[0]) == sorted(distinct, key=order)


@pytest.mark.parametrize("size", [0, 1, 5, 3000])
@pytest.mark.parametrize("count", [2, 7])
@pytest.mark.parametrize("start", ["", "x" * 33])
def test_a_merges_ranges_can_be_filled_in_any_order(size, count, start):
    distinct = dict(pairs(size, "zé漢😀", start)).items()
    left, right = map(rank, partition(Counts.from_pairs(distinct), 2))
    merged, sides, fills = merge_in_ranges(left, right, count)
    for fill in reversed(fills):
        fill()
    assert list(merged) == sorted(distinct, key=order)
    assert [pair for pair, is_left in zip(merged, sides, strict=True) if is_left] == list(left)


def test_equal_rows_keep_their_order():
    rows = pairs(3000, "a", "")
    expected = sorted(range(len(rows)), key=lambda row: order(rows[row]))
    assert ranking(Counts.from_pairs(rows)).tolist() == expected


def test_a_merge_takes_each_row_once_even_from_lists_that_are_out_of_order():
    left, right = [("m", 5)], [("a", 1), ("b", 3), ("c", 9)]
    merged, _ = merge(Counts.from_pairs(left), Counts.from_pairs(right))
    assert sorted(merged) == sorted(left + right)
