"""The folder that Hadoop's WordCount writes."""

import os
from pathlib import Path

import numpy as np

from mapreduce.counts import Counts, Integers
from mapreduce.errors import InputError
from mapreduce.results import formats
from mapreduce.results.columns import tab_separated
from mapreduce.results.table import batch_slices


def refuse_existing(folder: str | os.PathLike[str]) -> None:
    if os.path.lexists(folder):
        raise InputError(
            f"{folder} already exists. As in Hadoop, the output folder must be new:"
            " remove it or choose another."
        )


def write_folder(counts: Counts, reducers: int, folder: str | os.PathLike[str]) -> None:
    """Write each reducer's words in byte order, then the mark of success."""
    # The kernel has just counted, so it is loaded; Arrow may not be.
    from mapreduce.kernel.columns import find, take
    from mapreduce.kernel.ranking import rank

    refuse_existing(folder)
    os.makedirs(folder)
    batches = batch_slices(range(len(counts)))
    owners = np.concatenate([partition(counts[batch], reducers) for batch in batches])
    # Among equal counts, rank order is byte order.
    order = find(counts, rank(Counts(counts.data, counts.offsets, np.ones_like(counts.counts))))
    owners = owners[order]
    for reducer in range(reducers):
        rows = order[owners == reducer]
        lines = (tab_separated(take(counts, rows[x])) for x in batch_slices(range(len(rows))))
        formats.save(lines, Path(folder, f"part-r-{reducer:05}"))
    Path(folder, "_SUCCESS").touch()


def partition(counts: Counts, reducers: int) -> Integers:
    """Each word's reducer, as HashPartitioner chooses it for a Text key.

    Its hash starts at 1 and takes h = 31h + byte, with signed bytes, in 32 bits. Unrolled, that
    is 31 to the word's length, plus each byte times 31 to the number of bytes after it.
    """
    edges = counts.offsets - counts.offsets[0]
    lengths = np.diff(edges)
    powers = np.full(lengths.max(initial=0) + 1, 31, np.uint32)
    powers[0] = 1
    powers = np.cumprod(powers, dtype=np.uint32)
    after = np.repeat(edges[1:] - 1, lengths) - np.arange(edges[-1])
    terms = counts.word_bytes.view(np.int8).astype(np.uint32) * powers[after]
    hashes = powers[lengths] + np.add.reduceat(terms, edges[:-1], dtype=np.uint32)
    return np.asarray((hashes & 0x7FFFFFFF) % reducers, np.int64)
