"""The folder that Hadoop's WordCount writes."""

from pathlib import Path

import numpy as np

from mapreduce.counts import Counts, Integers
from mapreduce.exports import lines
from mapreduce.exports.output import AnyPath, drafting, refuse_existing
from mapreduce.results.columns import in_batches, take
from mapreduce.results.filtering import Filtered
from mapreduce.results.ordering import in_order


def write_folder(result: Filtered, folder: AnyPath) -> None:
    """Write each part's words in byte order, and the mark of success.

    As in Hadoop there is one part unless more reducers are asked for, so that the files do not
    depend on N or on the machine's cores.
    """
    refuse_existing(folder)
    Path(folder).parent.mkdir(parents=True, exist_ok=True)
    reducers = result.options.engine.reducers or 1
    with drafting(folder) as draft:
        draft.mkdir()
        parts = [draft / f"part-r-{reducer:05}" for reducer in range(reducers)]
        for path in (*parts, draft / "_SUCCESS"):
            path.touch()
        for ordered, _ in in_order(result.ranked.batches(), lambda words: words, result.room):
            for words in in_batches(ordered):
                owners = partition(words, reducers) if reducers > 1 else np.zeros(len(words), int)
                for owner in np.flatnonzero(np.bincount(owners)):
                    share = take(words, np.flatnonzero(owners == owner))
                    with parts[owner].open("ab") as file:
                        file.write(lines.word_lines(share, lines.TSV, ("", "\t", "\n"), many=True))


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
