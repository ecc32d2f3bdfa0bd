"""Turns runs into words: in compiled code where that is enough, else by the rule itself."""

from functools import partial
from itertools import chain

import numpy as np

from mapreduce import rules
from mapreduce.counts import PADDING, Bytes, Counts, Integers, Rows, end_to_end
from mapreduce.kernel import alphabet, spelling
from mapreduce.kernel.backtracking import CHOICES, match_runs
from mapreduce.kernel.columns import take
from mapreduce.kernel.expression import expression_for
from mapreduce.kernel.icu import segment
from mapreduce.kernel.memory import empty
from mapreduce.kernel.table import HashTable
from mapreduce.kernel.vocabulary import Lists, Readings, Vocabulary
from mapreduce.options import MAX_WORD_BYTES, WordOptions
from mapreduce.rules import segmentation

Flaws = dict[int, tuple[int, int]]
"""For the few runs that have any: their undecodable bytes, and their words too long to count."""

_REMEMBERED_SEGMENTS = 1 << 18


class Refiner:
    """Finds the words of a table's runs, and enters them in its vocabulary, uncounted."""

    def __init__(self, table: HashTable, words: Vocabulary, options: WordOptions) -> None:
        self._table, self._words, self._options = table, words, options
        self._segments: _Segments | None = None

    def refine(self, run_rows: Rows, size: int) -> tuple[Lists, Flaws]:
        """List each run's words by their numbers. The runs have `size` bytes together."""
        firsts, lengths, rows = _ask_compiled_code(self._table, run_rows, size, self._options)
        numbers, hard = self._words.number(rows), np.flatnonzero(lengths == spelling.HARD)
        if not len(hard):
            return Lists(firsts, lengths, numbers), {}
        if self._segments is None or len(self._segments.table) > _REMEMBERED_SEGMENTS:
            self._segments = _Segments(self._words, self._options)
        lines = np.repeat(self._table.enter(*end_to_end(["\n"])), 2 * len(hard))
        lines[::2] = run_rows[hard]
        text = take(self._table.contents(), lines).word_bytes.tobytes()
        more, flaws = self._segments.words_of(text)
        firsts[hard], lengths[hard] = more.firsts + len(numbers), more.lengths
        lists = Lists(firsts, lengths, np.concatenate([numbers, more.rows]))
        return lists, {int(run_rows[hard[run]]): flaw for run, flaw in flaws.items()}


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
        [self._line_feed] = self._enter(*end_to_end(["\n"]))

    def words_of(self, runs: bytes) -> tuple[Lists, Flaws]:
        """Cut some runs, a line each, with one call."""
        text, flaws = _decoded(runs)
        segments = self._enter(*segment(rules.normalize(text, self._options), self._options))
        line_ends = np.flatnonzero(segments == self._line_feed).astype(np.int32)
        for place in np.flatnonzero(np.isin(segments, list(self._too_long))).tolist():
            undecodable, too_long = flaws.get(line := int(line_ends.searchsorted(place)), (0, 0))
            flaws[line] = undecodable, too_long + self._too_long[segments[place]]
        numbers, places = self._readings.expand(segments)
        lengths = np.diff(places.searchsorted(line_ends), prepend=0).astype(np.int32)
        return _lists_of(lengths, numbers), flaws

    def _enter(self, data: Bytes, edges: Integers) -> Rows:
        """Give each segment's row, and find the words of those that are new."""
        known, rows = len(self.table), self.table.enter(data, edges)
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
