"""Counts by group, whose records come in any order."""

from collections import Counter

import numpy as np
import pytest

from mapreduce.kernel.postings import GroupIndexer, renumbered


@pytest.mark.parametrize("memory", [1, 100_000, 1 << 40])
@pytest.mark.parametrize("groups", [1, 300])
def test_groups_are_summed_however_few_words_may_wait(memory, groups):
    draw, indexer, expected = np.random.default_rng(1), GroupIndexer(memory), Counter()
    ids, numbers = (1 << 61) + 7 * np.arange(groups), draw.permutation(groups)
    for chunk in range(20):
        owners, sizes = draw.integers(groups, size=50), draw.integers(chunk % 5 + 1, size=50)
        rows = draw.integers(chunk + 1, size=sizes.sum(), dtype=np.int32)
        indexer.add(rows, ids[owners], sizes)
        expected.update(zip(rows, np.repeat(numbers[owners], sizes), strict=True))
    lengths, owners, counts = renumbered(indexer.postings(25), ids, numbers).columns()
    entries = zip(np.repeat(np.arange(25), lengths), owners, strict=True)
    assert list(zip(entries, counts, strict=True)) == sorted(expected.items())
