"""Hadoop's HashPartitioner, so that a key lands in the same part file here as there."""

from itertools import pairwise

import numpy as np

from mapreduce.counts import Bytes, Integers

_BYTES_AT_ONCE = 1 << 18
"""The work takes some thirty times as much memory as the keys."""


def text_hashes(keys: Bytes, edges: Integers) -> Integers:
    """The hash of each key `keys[edges[i]:edges[i + 1]]`. Its remainder is the key's reducer."""
    cuts = edges.searchsorted(range(edges[0] + _BYTES_AT_ONCE, edges[-1], _BYTES_AT_ONCE))
    groups = (edges[first : last + 1] for first, last in pairwise([0, *cuts, len(edges) - 1]))
    return np.concatenate([_hashes(keys[x[0] : x[-1]], x - x[0]) for x in groups])


def _hashes(keys: Bytes, edges: Integers) -> Integers:
    """A hash starts at 1 and takes h = 31h + byte, with signed bytes, in 32 bits. Unrolled, that
    is 31 to the key's length, plus each byte times 31 to the number of bytes after it."""
    lengths = np.diff(edges)
    powers = np.full(lengths.max(initial=0) + 1, 31, np.uint32)
    powers[0] = 1
    powers = np.cumprod(powers, dtype=np.uint32)
    after = np.repeat(edges[1:] - 1, lengths) - np.arange(edges[-1])
    sums = np.zeros(len(keys) + 1, np.uint32)
    np.cumsum(keys.view(np.int8).astype(np.uint32) * powers[after], out=sums[1:])
    return np.asarray((powers[lengths] + np.diff(sums[edges])) & 0x7FFFFFFF, np.int64)
