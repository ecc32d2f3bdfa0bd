"""Finds a pattern's matches in runs, by the instructions of an `expression`."""

from mapreduce.counts import Bytes, Integers, Rows
from mapreduce.kernel import alphabet, utf8
from mapreduce.kernel import expression as e
from mapreduce.kernel.compiler import compiled, inlined
from mapreduce.kernel.memory import U
from mapreduce.kernel.spelling import HARD, UNLEARNED, WRITTEN
from mapreduce.options import MAX_WORD_BYTES

CHOICES = 1024
"""Room for the forks that one match may come back to."""
_PATIENCE = 200
"""Failures for each character of a run, after which the regex package's own devices take over."""


@compiled
def match_runs(
    instructions: Integers,
    table: Integers,
    scratch: tuple[Integers, Integers],
    runs: Bytes,
    edges: Integers,
    data: Bytes,
    offsets: Integers,
    lists: tuple[Integers, Rows, Rows],
) -> tuple[int, int]:
    """Write the matches of every run that is not hard, as `spelling.split_runs` does its words."""
    (firsts, lengths, rows), (text, choices) = lists, scratch
    offsets[0] = written = 0
    for run in range(len(lengths)):
        after = size = _look_up(runs, edges[run], edges[run + 1], table, text)
        if size == UNLEARNED:
            return UNLEARNED, 0
        if size != HARD:
            after = _write_matches(text, size, instructions, choices, data, offsets, written)
        firsts[run], lengths[run] = written, HARD if after == HARD else after - written
        while written < after:
            rows[U(written)], written = WRITTEN, written + 1
    return written, written


@inlined
def _look_up(runs: Bytes, at: int, stop: int, table: Integers, text: Integers) -> int:
    """Copy each character's row to `text`, between two that are in no set. Say how many."""
    text[0, e.SETS] = size = 0
    while at < stop:
        code, at = utf8.decode(runs, at, stop)
        sets = table[U(code), e.SETS] if code < alphabet.SIZE else e.HARD
        if not sets or sets & e.HARD:
            return HARD if sets else UNLEARNED
        size += 1
        text[U(size), e.SETS], text[U(size), e.SPELLING] = sets, table[U(code), e.SPELLING]
    text[U(size + 1), e.SETS] = 0
    return size


@inlined
def _write_matches(
    text: Integers,
    size: int,
    instructions: Integers,
    choices: Integers,
    data: Bytes,
    offsets: Integers,
    found: int,
) -> int:
    start, patience = 1, _PATIENCE * size
    while start <= size:
        stop, patience = _match(text, start, instructions, choices, patience)
        if stop == HARD or stop - start > MAX_WORD_BYTES // 4:
            return HARD
        if stop > start:
            end = offsets[U(found)]
            for at in range(start, stop):
                end = utf8.encode(text[U(at), e.SPELLING], data, end)
            offsets[U(found + 1)], found = end, found + 1
        start = max(stop, start + 1)
    return found


@inlined
def _match(
    text: Integers, start: int, instructions: Integers, choices: Integers, patience: int
) -> tuple[int, int]:
    """Where the first match from `start` that is not empty ends, or `start`; and patience left."""
    at, step, waiting = start, 0, 0
    while True:
        if step == len(instructions):
            if at > start:
                return at, patience
            holds = False
        else:
            operation, first = instructions[U(step), 0], instructions[U(step), 1]
            if operation == e.TEST:
                holds = text[U(at), e.SETS] & first != 0
                at, step = at + 1, step + 1
            elif operation == e.BOUNDARY:
                holds = (text[U(at - 1), e.SETS] ^ text[U(at), e.SETS]) & e.WORD != 0
                step += 1
            else:
                if operation == e.FORK:
                    if waiting == CHOICES:
                        return HARD, 0
                    choices[U(waiting), 0] = step + instructions[U(step), 2]
                    choices[U(waiting), 1], waiting = at, waiting + 1
                holds, step = True, step + first
        if not holds:
            if not waiting or not patience:
                return HARD if waiting else start, patience
            waiting, patience = waiting - 1, patience - 1
            step, at = choices[U(waiting), 0], choices[U(waiting), 1]
