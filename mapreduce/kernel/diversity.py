"""How many different words there are in a window that moves over a text."""

import numpy as np

from mapreduce.counts import Integers, Rows
from mapreduce.kernel.loader.compiler import compiled
from mapreduce.kernel.memory import U


def types_in_windows(words: Rows, ends: Integers, window: int) -> tuple[Integers, Integers]:
    """For each record, given where its words end: the sum of its windows' distinct words, and
    the number of its windows."""
    types, seen = np.zeros(len(ends), np.int64), np.zeros(words.max(initial=0) + 1, np.int32)
    _slide(words, ends, window, seen, types)
    return types, np.maximum(np.diff(ends, prepend=0) - (window - 1), 0)


@compiled
def _slide(words: Rows, ends: Integers, window: int, seen: Rows, types: Integers) -> None:
    start = 0
    for record in range(len(ends)):
        end, distinct = ends[record], 0
        for i in range(start, end):
            distinct += seen[U(words[i])] == 0
            seen[U(words[i])] += 1
            if i - start >= window - 1:
                types[record] += distinct
                oldest = U(words[i - window + 1])
                seen[oldest] -= 1
                distinct -= seen[oldest] == 0
        for i in range(max(start, end - window), end):
            seen[U(words[i])] = 0
        start = end
