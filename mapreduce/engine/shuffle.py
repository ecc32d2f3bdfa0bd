"""The shuffle: a map task's tallies are shared out, and kept until the reducers want them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from mapreduce.counts import Counts
from mapreduce.engine.tasks import MapOutput, MapReport, MapTask, Tally
from mapreduce.kernel.columns import partition, row_of
from mapreduce.kernel.table import Table
from mapreduce.trace import Sample

if TYPE_CHECKING:
    from mapreduce.engine.spill import Spilled, SpillFile

SAMPLE_SIZE = 8
Pile = list["Counts | Spilled"]
"""One map task's words for one reducer: a list from each tally, in memory or on disk."""


def share_out(task: MapTask, tallies: Iterable[Tally]) -> tuple[MapOutput[Pile], int]:
    """Make a map task's output of its tallies, and say how many pairs had to go to disk."""
    document_words, undecodable = np.zeros((2, len(task.split.documents)), np.int64)
    report = MapReport([0] * task.reducers, document_words, undecodable, {}, [])
    piles: list[Pile] = [[] for _ in range(task.reducers)]
    disk: SpillFile | None = None
    for tally in tallies:
        _add_up(report, tally, task, is_first=not piles[0])
        if report.shuffle_bytes > task.memory // 8 and disk is None:
            from mapreduce.engine import spill

            disk = spill.SpillFile()
        for reducer, words in enumerate(partition(tally.words, task.reducers)):
            report.pairs[reducer] += len(words)
            piles[reducer].append(disk.put(words) if disk else words)
        del tally, words  # Or they would stay in memory while the next is counted.
    return MapOutput(report, piles), disk.records if disk else 0


def loaded(pile: Pile) -> list[Counts]:
    return [words if isinstance(words, Counts) else words.load() for words in pile]


def summed(lists: Sequence[Counts]) -> Counts:
    """Each word once, with the sum of its counts."""
    # A table that has to grow copies itself, and lists of mostly rare words share few of them.
    largest = sorted(lists, key=len)[-2:]
    table = Table(sum(map(len, largest)), sum(len(words.word_bytes) for words in largest))
    for words in lists:
        table.add(words)
    return table.contents()


def sample_of(words: Counts, follow: tuple[str, ...]) -> Sample:
    """The followed words that are among these, and then the first few others."""
    if not follow:
        return {}
    followed = {
        word: int(words.counts[row]) for word in follow if (row := row_of(words, word)) >= 0
    }
    return dict(list((followed | dict(words[:SAMPLE_SIZE])).items())[:SAMPLE_SIZE])


def _add_up(report: MapReport, tally: Tally, task: MapTask, is_first: bool) -> None:
    report.lines += tally.lines
    report.too_long += tally.too_long
    report.records += tally.words.total
    report.shuffle_bytes += tally.words.nbytes
    places = task.split.documents.searchsorted(tally.documents)
    report.document_words[places] += tally.document_words
    report.document_undecodable[places] += tally.document_undecodable
    if tally.entries:
        report.entries.append(tally.entries)
    sample = sample_of(tally.words, task.follow)
    if not is_first:
        # Only the followed words are looked for in every tally, so only their sums are whole.
        sums = ((word, report.sample.get(word, 0) + sample.get(word, 0)) for word in task.follow)
        sample = {word: count for word, count in sums if count}
    report.sample = sample
