"""Turns runs into words: in compiled code where that is enough, else by the rule itself."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import partial
from itertools import chain, pairwise

import numpy as np

from mapreduce import rules
from mapreduce.arrays import empty
from mapreduce.counts import PADDING, Bytes, Counts, Integers, Rows, end_to_end
from mapreduce.kernel import alphabet, spelling
from mapreduce.kernel.backtracking import CHOICES, match_runs
from mapreduce.kernel.columns import take
from mapreduce.kernel.expression import expression_for
from mapreduce.kernel.icu import segment
from mapreduce.kernel.table import HashTable
from mapreduce.kernel.vocabulary import Lists, Readings, Vocabulary
from mapreduce.options import MAX_WORD_BYTES, WordOptions
from mapreduce.rules import segmentation
from mapreduce.settings import MIB

Flaws = dict[int, tuple[int, int]]
"""For the few runs that have any: their undecodable bytes, and their words too long to count."""

_REMEMBERED_SEGMENTS = 1 << 18
_CUT_TOGETHER = MIB
"""Bytes of runs that the rule gets in one call. It needs up to a hundred times their size."""
_LINE_FEED = end_to_end(["\n"])


class Refiner:
    """Finds the words of a table's runs, and enters them in its vocabulary, uncounted."""

    def __init__(self, table: HashTable, words: Vocabulary, options: WordOptions) -> None:
        self._table, self._words, self._options = table, words, options
        self._segments: _Segments | None = None

    def refine(self, candidates: Rows, readings: Readings) -> Flaws:
        """Note the words of those rows that have been seen as runs and have no reading yet."""
        hard: list[Rows] = []
        for runs, size in readings.claim(candidates, self._table):
            firsts, lengths, rows = _ask_compiled_code(self._table, runs, size, self._options)
            readings.note(runs, Lists(firsts, lengths, self._words.number(rows)))
            hard.append(runs[lengths == spelling.HARD])
        return self._ask_the_rule(np.concatenate(hard), readings) if any(map(len, hard)) else {}

    def _ask_the_rule(self, hard: Rows, readings: Readings) -> Flaws:
        flaws: Flaws = {}
        for runs, text in self._as_lines(hard):
            if self._segments is None or len(self._segments.table) > _REMEMBERED_SEGMENTS:
                self._segments = _Segments(self._words, self._options)
            words, found = self._segments.words_of(text)
            readings.note(runs, words)
            flaws |= {int(runs[line]): flaw for line, flaw in found.items()}
        return flaws

    def _as_lines(self, runs: Rows) -> Iterator[tuple[Rows, bytes]]:
        """Some of these runs at a time, and their text with a line feed after each."""
        rows = self._table.enter(*_LINE_FEED).repeat(2 * len(runs))
        rows[::2] = runs
        lines = take(self._table.contents(), rows)
        starts = lines.offsets[::2]
        cuts = {bisect_left(starts, at) for at in range(0, starts[-1], _CUT_TOGETHER)}
        for first, end in pairwise(sorted(cuts | {len(runs)})):
            yield runs[first:end], lines[2 * first : 2 * end].word_bytes.tobytes()


def _ask_compiled_code(table: HashTable, run_rows: Rows, size: int, options: WordOptions) -> Lists:
    runs, count = (table.arrays.data, table.arrays.offsets, run_rows), len(run_rows)
    firsts, lengths = empty(count, np.int64), np.full(count, spelling.HARD, np.int32)
    lists = Lists(firsts, lengths, empty(size, np.int32))
    # Lowering can double a character's bytes: Turkish I is one, ı is two.
    data, offsets = empty(2 * size + PADDING, np.uint8), empty(size + 1, np.int64)
    if options.pattern is None:
        known = alphabet.alphabet_for(options)
        learn, split = known.learn, partial(spelling.split_runs, known.table)
    elif expression := expression_for(options.pattern, options):
        scratch = empty((size + 2, 2), np.int64), np.empty((CHOICES, 3), np.int64)
        learn = expression.learn
        split = partial(match_runs, expression.instructions, expression.table, scratch)
    else:
        return lists._replace(rows=run_rows[:0])
    while (found := split(runs, (data, offsets), lists))[0] == spelling.UNLEARNED:
        text, _ = rules.decoded(take(table.contents(), run_rows).word_bytes.tobytes())
        codes = np.frombuffer(text.encode("utf-32-le"), np.int32)
        learn(np.flatnonzero(np.bincount(codes)[: alphabet.SIZE]).tolist())
    rows, written = lists.rows[: found[0]], found[1]
    if written:
        rows[rows == spelling.WRITTEN] = table.enter(data, offsets[: written + 1])
    return lists._replace(rows=rows)


class _Segments:
    """What the rule has cut runs into. Its last step holds the GIL, so each takes that once."""

    def __init__(self, words: Vocabulary, options: WordOptions) -> None:
        self.table, self._words, self._options = HashTable(), words, options
        self._readings = Readings()
        self._too_long: dict[int, int] = {}
        """For the few segments that have any: how many of their words are too long to count."""
        [self._line_feed] = self._enter(*_LINE_FEED)

    def words_of(self, runs: bytes) -> tuple[Lists, Flaws]:
        """Cut some runs, a line each, with one call."""
        text, flaws = _decoded(runs)
        segments = self._enter(*segment(rules.normalize(text, self._options), self._options))
        line_ends = np.flatnonzero(segments == self._line_feed).astype(np.int32)
        flawed = np.flatnonzero(np.isin(segments, list(self._too_long))) if self._too_long else ()
        for place in flawed:
            undecodable, too_long = flaws.get(line := int(line_ends.searchsorted(place)), (0, 0))
            flaws[line] = undecodable, too_long + self._too_long[segments[place]]
        numbers, places = self._readings.expand(segments)
        lengths = np.diff(places.searchsorted(line_ends), prepend=0).astype(np.int32)
        return _lists_of(lengths, numbers), flaws

    def _enter(self, data: Bytes, edges: Integers) -> Rows:
        """Give each segment's row, and find the words of those that are new."""
        known, rows = len(self.table), self.table.enter(data, edges)
        if len(self.table) == known:
            return rows
        new = self.table.contents()[known:]
        finished = [segmentation.finish(piece, self._options) for piece in new.words()]
        for row in np.flatnonzero(8 * np.diff(new.offsets) > MAX_WORD_BYTES).tolist():
            kept = [word for word in finished[row] if not segmentation.is_too_long(word)]
            if len(kept) < len(finished[row]):
                self._too_long[known + row], finished[row] = len(finished[row]) - len(kept), kept
        words = list(chain.from_iterable(finished))
        spelled = Counts(*end_to_end(words), np.zeros(len(words), np.int64))
        sizes = np.fromiter(map(len, finished), np.int32, len(finished))
        lists = _lists_of(sizes, self._words.add(spelled))
        self._readings.note(np.arange(known, len(self.table), dtype=np.int32), lists)
        return rows


def _decoded(data: bytes) -> tuple[str, Flaws]:
    text, undecodable = rules.decoded(data)
    counts = (rules.decoded(line)[1] for line in data.split(b"\n")) if undecodable else ()
    return text, {line: (count, 0) for line, count in enumerate(counts) if count}


def _lists_of(lengths: Rows, rows: Rows) -> Lists:
    return Lists(np.cumsum(lengths, dtype=np.int64) - lengths, lengths, rows)
