"""Finds a pattern's matches in runs, by the instructions of an `expression`."""

from mapreduce.counts import Bytes, Integers, Rows
from mapreduce.kernel import alphabet, utf8
from mapreduce.kernel import expression as e
from mapreduce.kernel.loader.compiler import compiled, inlined
from mapreduce.kernel.machine import U
from mapreduce.kernel.spelling import HARD, UNLEARNED, WRITTEN, Runs, Written
from mapreduce.options import MAX_WORD_BYTES

CHOICES = 1024
"""The most forks that one match may come back to."""
_FAILURES = 200
"""The budget of failures for each character of a run. Past it, the regex package takes over."""


@compiled
def match_runs(
    instructions: Integers,
    table: Integers,
    scratch: tuple[Integers, Integers],
    runs: Runs,
    words: Written,
    lists: tuple[Integers, Rows, Rows],
) -> tuple[int, int]:
    """Write the matches of every run that is not hard, as `spelling.split_runs` does its words."""
    (source, edges, run_rows), (data, offsets) = runs, words
    (firsts, lengths, rows), (text, choices) = lists, scratch
    offsets[0] = found = 0
    for run in range(len(lengths)):
        row = run_rows[run]
        after = size = _look_up(source, edges[U(row)], edges[U(row + 1)], table, text)
        if size == UNLEARNED:
            return UNLEARNED, 0
        if size != HARD:
            after = _write_matches(text, size, instructions, choices, data, offsets, found)
        firsts[run], lengths[run] = found, HARD if after == HARD else after - found
        while found < after:
            rows[U(found)], found = WRITTEN, found + 1
    return found, found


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
    start, budget = 1, _FAILURES * size
    while start <= size:
        if not _may_take(text, start, instructions, 0):
            start += 1
            continue
        stop, budget = _match(text, start, instructions, choices, budget)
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
def _may_take(text: Integers, at: int, instructions: Integers, step: int) -> bool:
    """False if this step is certain to fail here."""
    if step == len(instructions) or instructions[U(step), 0] != e.TEST:
        return True
    return bool(text[U(at), e.SETS] & instructions[U(step), 1])


@inlined
def _match(
    text: Integers, start: int, instructions: Integers, choices: Integers, budget: int
) -> tuple[int, int]:
    """Where the first match from `start` that is not empty ends, or `start`; and the budget left.

    A choice is a step to come back to, and the last and the first place at which to try it.
    """
    at, step, waiting = start, 0, 0
    while True:
        holds = step < len(instructions)
        if not holds and at > start:
            return at, budget
        if waiting == CHOICES:
            return HARD, 0
        if holds:
            operation, first = instructions[U(step), 0], instructions[U(step), 1]
            if operation == e.TEST:
                holds = text[U(at), e.SETS] & first != 0
                at, step = at + 1, step + 1
            elif operation == e.SPAN:
                least, step = at, step + 1
                while text[U(at), e.SETS] & first:
                    at += 1
                waiting = _choose(choices, waiting, step, at - 1, least)
            elif operation == e.BOUNDARY:
                holds = (text[U(at - 1), e.SETS] ^ text[U(at), e.SETS]) & e.WORD != 0
                step += 1
            else:
                if operation == e.FORK:
                    waiting = _choose(choices, waiting, step + instructions[U(step), 2], at, at)
                step += first
        if not holds:
            if not waiting or budget <= 0:
                return HARD if waiting else start, budget
            waiting -= 1
            step, at, least = choices[U(waiting), 0], choices[U(waiting), 1], choices[U(waiting), 2]
            while at > least and not _may_take(text, at, instructions, step):
                at, budget = at - 1, budget - 1
            waiting, budget = _choose(choices, waiting, step, at - 1, least), budget - 1


@inlined
def _choose(choices: Integers, waiting: int, step: int, last: int, least: int) -> int:
    """Note a choice, if it has any place. Say how many are then waiting."""
    choices[U(waiting), 0], choices[U(waiting), 1], choices[U(waiting), 2] = step, last, least
    return waiting + (last >= least)
