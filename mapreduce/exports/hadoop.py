"""The folder that a Hadoop job writes: a part file for each reducer, and `_SUCCESS`."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from mapreduce.counts import Bytes, Counts, Integers
from mapreduce.drafts import AnyPath, drafting
from mapreduce.exports.output import refuse_existing
from mapreduce.results.columns import gathered, take


def write_folder(
    folder: AnyPath, batches: Iterable[tuple[bytes, Counts | None]], parts: int
) -> None:
    """Share out batches of whole lines by key.

    Words come beside their lines, where a tab or a line end in one is escaped. Without them, a
    line's key is its text before the first tab.
    """
    refuse_existing(folder)
    Path(folder).parent.mkdir(parents=True, exist_ok=True)
    with drafting(folder) as draft:
        draft.mkdir()
        paths = [draft / f"part-r-{part:05}" for part in range(parts)]
        for path in (*paths, draft / "_SUCCESS"):
            path.touch()
        for chunk, words in batches:
            shares = _shares(chunk, words, parts) if chunk and parts > 1 else [(0, chunk)]
            for part, lines in shares:
                with paths[part].open("ab") as file:
                    file.write(lines)


def _shares(chunk: bytes, words: Counts | None, parts: int) -> Iterator[tuple[int, bytes]]:
    data = np.frombuffer(chunk, np.uint8)
    breaks = np.flatnonzero((data == ord("\t")) | (data == ord("\n")))
    is_end = data[breaks] == ord("\n")
    edges = np.append(0, breaks[is_end] + 1)
    if words is None:
        key_ends = breaks[np.append(True, is_end[:-1])]
        key_edges, places = gathered(edges[:-1], key_ends - edges[:-1])
        owners = partition(data[places], key_edges, parts)
    else:
        owners = partition(words.word_bytes, words.offsets - words.offsets[0], parts)
    lines = take(Counts(data, edges, owners), np.argsort(owners.astype(np.uint16), kind="stable"))
    for part, (start, stop) in enumerate(pairwise(lines.counts.searchsorted(range(parts + 1)))):
        if start < stop:
            yield part, lines[start:stop].word_bytes.tobytes()


def partition(keys: Bytes, edges: Integers, reducers: int) -> Integers:
    """The reducer of each key `keys[edges[i]:edges[i + 1]]`, as HashPartitioner chooses it.

    Its hash starts at 1 and takes h = 31h + byte, with signed bytes, in 32 bits. Unrolled, that
    is 31 to the key's length, plus each byte times 31 to the number of bytes after it.
    """
    lengths = np.diff(edges)
    powers = np.full(lengths.max(initial=0) + 1, 31, np.uint32)
    powers[0] = 1
    powers = np.cumprod(powers, dtype=np.uint32)
    after = np.repeat(edges[1:] - 1, lengths) - np.arange(edges[-1])
    sums = np.zeros(len(keys) + 1, np.uint32)
    np.cumsum(keys.view(np.int8).astype(np.uint32) * powers[after], out=sums[1:])
    hashes = powers[lengths] + np.diff(sums[edges])
    return np.asarray((hashes & 0x7FFFFFFF) % reducers, np.int64)
