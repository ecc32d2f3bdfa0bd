"""Turns runs into words: in compiled code where that is enough, else by the rule itself."""

from collections.abc import Callable
from functools import lru_cache, partial
from itertools import chain

import numpy as np

from mapreduce import rules
from mapreduce.counts import PADDING, Counts, Rows, end_to_end
from mapreduce.kernel import alphabet, spelling
from mapreduce.kernel.backtracking import CHOICES, match_runs
from mapreduce.kernel.columns import take
from mapreduce.kernel.expression import expression_for
from mapreduce.kernel.icu import segment
from mapreduce.kernel.memory import empty
from mapreduce.kernel.table import HashTable
from mapreduce.kernel.vocabulary import Lists, Readings
from mapreduce.options import MAX_WORD_BYTES, WordOptions
from mapreduce.rules import segmentation

Flaws = dict[int, tuple[int, int]]
"""For the few runs that have any: their undecodable bytes, and their words too long to count."""
Finish = Callable[[str], list[str]]

_REMEMBERED_SEGMENTS = 1 << 16


def finisher(options: WordOptions) -> Finish:
    """The rule's last step, cached, since it holds the GIL. That saves an eighth on Chinese."""
    return lru_cache(_REMEMBERED_SEGMENTS)(partial(segmentation.finish, options=options))


def refine(
    table: HashTable, run_rows: Rows, size: int, options: WordOptions, finish: Finish
) -> tuple[Lists, Flaws]:
    """Enter the words of some runs in the runs' table, uncounted, and list each run's rows.

    `size` is how many bytes the runs have together.
    """
    firsts, lengths, rows = _ask_compiled_code(table, run_rows, size, options)
    hard = np.flatnonzero(lengths == spelling.HARD)
    if not len(hard):
        return Lists(firsts, lengths, rows), {}
    more, flaws = _ask_the_rule(take(table.contents(), run_rows[hard]), options, table, finish)
    firsts[hard], lengths[hard] = more.firsts + len(rows), more.lengths
    lists = Lists(firsts, lengths, np.concatenate([rows, more.rows]))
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


def _ask_the_rule(
    runs: Counts, options: WordOptions, table: HashTable, finish: Finish
) -> tuple[Lists, Flaws]:
    """Cut all the runs with one call, a line each, and finish each distinct segment once."""
    text, flaws = _lines_of(runs)
    distinct = HashTable()
    segments = distinct.enter(*segment(rules.normalize(text, options), options))
    contents = distinct.contents()
    pieces = contents.words()
    finished = list(map(finish, pieces))
    lines = np.cumsum(segments == pieces.index("\n"))

    for row in np.flatnonzero(8 * np.diff(contents.offsets) > MAX_WORD_BYTES).tolist():
        kept = [word for word in finished[row] if not segmentation.is_too_long(word)]
        for line in lines[segments == row].tolist():
            undecodable, too_long = flaws.get(line, (0, 0))
            flaws[line] = undecodable, too_long + len(finished[row]) - len(kept)
        finished[row] = kept

    spelled = end_to_end(list(chain.from_iterable(finished)))
    sizes = np.fromiter(map(len, finished), np.int32, len(finished))
    readings = Readings()
    readings.note(np.arange(len(sizes), dtype=np.int32), _lists_of(sizes, table.enter(*spelled)))
    rows, places = readings.expand(segments)
    lengths = np.bincount(lines[places], minlength=len(runs)).astype(np.int32)
    return _lists_of(lengths, rows), flaws


def _lines_of(runs: Counts) -> tuple[str, Flaws]:
    data = np.insert(runs.word_bytes, runs.offsets[1:] - runs.offsets[0], 10).tobytes()
    text, undecodable = rules.decoded(data)
    counts = (rules.decoded(line)[1] for line in data.split(b"\n")) if undecodable else ()
    return text, {line: (count, 0) for line, count in enumerate(counts) if count}


def _lists_of(lengths: Rows, rows: Rows) -> Lists:
    return Lists(np.cumsum(lengths, dtype=np.int64) - lengths, lengths, rows)
