"""Turns runs into words: in compiled code where the alphabet suffices, else by the rule itself."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mapreduce import rules
from mapreduce.counts import PADDING, Bytes, Counts, Integers, Rows
from mapreduce.kernel import alphabet as a
from mapreduce.kernel import utf8
from mapreduce.kernel.columns import take
from mapreduce.kernel.compiler import compiled, inlined
from mapreduce.kernel.memory import U, grown
from mapreduce.options import MAX_WORD_BYTES, WordOptions

_HARD, _UNLEARNED = -1, -2
_NONE = -1
_UNDECODABLE = re.compile("[\udc80-\udcff]")


class Words(NamedTuple):
    """The words of some runs, end to end. Run i has `lengths[i]` of them, from `firsts[i]` on."""

    data: Bytes
    offsets: Integers
    firsts: Integers
    lengths: Rows
    flaws: dict[int, tuple[int, int]]
    """For the few runs that have any: undecodable bytes, and words too long to count."""


def refine(runs: Counts, options: WordOptions) -> Words:
    size = len(runs.word_bytes)
    # Lowering can double a character's bytes: Turkish I is one, ı is two.
    data, offsets = np.empty(2 * size + PADDING, np.uint8), np.empty(size + 1, np.int64)
    firsts, lengths = np.empty(len(runs), np.int64), np.full(len(runs), _HARD, np.int32)
    offsets[0] = found = 0
    if options.pattern is None:
        alphabet = a.alphabet_for(options)
        work = (runs.data, runs.offsets, alphabet.table, data, offsets, firsts, lengths)
        while (found := _split_runs(*work)) == _UNLEARNED:
            present = np.zeros(a.SIZE, np.bool_)
            _note_characters(runs.data, runs.offsets, present)
            alphabet.learn(np.flatnonzero(present).tolist())

    hard = np.flatnonzero(lengths == _HARD)
    if not len(hard):
        return Words(data, offsets[: found + 1], firsts, lengths, {})
    listed, flaws = _ask_the_rule(take(runs, hard), options)
    end = int(offsets[found])
    data = grown(data, end + len(listed) + PADDING, end)
    offsets = grown(offsets, found + 1 + len(listed) // 2, found + 1)
    found = _read_lists(
        np.frombuffer(listed, np.uint8), hard, data, offsets, found, firsts, lengths
    )
    flaws = {int(hard[run]): flaw for run, flaw in flaws.items()}
    return Words(data, offsets[: found + 1], firsts, lengths, flaws)


class _Listing(dict[str, str]):
    """Each segment's words, each followed by CR. A word that is too long leaves only the CR."""

    def __init__(self, options: WordOptions) -> None:
        self._options = options
        self["\n"] = "\n"

    def __missing__(self, segment: str) -> str:
        words = rules.finish(segment, self._options)
        self[segment] = "".join("\r" if rules.is_too_long(word) else word + "\r" for word in words)
        return self[segment]


def _ask_the_rule(runs: Counts, options: WordOptions) -> tuple[bytes, dict[int, tuple[int, int]]]:
    """List the words of all these runs with one call: a line for each run."""
    ends = runs.offsets[1:] - runs.offsets[0]
    text = np.insert(runs.word_bytes, ends, 10).tobytes().decode(errors="surrogateescape")
    flaws = {}
    if _UNDECODABLE.search(text):
        found = (len(_UNDECODABLE.findall(line)) for line in text.split("\n"))
        flaws = {run: (count, 0) for run, count in enumerate(found) if count}
        text = _UNDECODABLE.sub("\ufffd", text)
    pieces = rules.segments(rules.normalize(text, options), options)
    listed = "".join(map(_Listing(options).__getitem__, pieces))
    if listed.startswith("\r") or "\r\r" in listed or "\n\r" in listed:
        for run, line in enumerate(listed.split("\n")):
            if count := line.split("\r")[:-1].count(""):
                flaws[run] = (flaws.get(run, (0, 0))[0], count)
    return listed.encode(), flaws


@compiled
def _read_lists(
    listed: Bytes,
    runs: Integers,
    data: Bytes,
    offsets: Integers,
    found: int,
    firsts: Integers,
    lengths: Rows,
) -> int:
    """Append what `_ask_the_rule` listed to the `found` words, and say how many there are then."""
    end, first, line = offsets[found], found, 0
    for byte in listed:
        if byte == 10:
            firsts[runs[line]], lengths[runs[line]] = first, found - first
            first, line = found, line + 1
        elif byte != 13:
            data[U(end)] = byte
            end += 1
        elif end > offsets[U(found)]:
            found += 1
            offsets[U(found)] = end
    return found


@compiled
def _note_characters(runs: Bytes, edges: Integers, present: NDArray[np.bool_]) -> None:
    for run in range(len(edges) - 1):
        at = edges[run]
        while at < edges[run + 1]:
            code, at = utf8.decode(runs, at, edges[run + 1])
            if code < a.SIZE:
                present[code] = True


@compiled
def _split_runs(
    runs: Bytes,
    edges: Integers,
    alphabet: Rows,
    data: Bytes,
    offsets: Integers,
    firsts: Integers,
    lengths: Rows,
) -> int:
    """Write the words of every run that is not hard, and say how many there are."""
    found = 0
    for run in range(len(lengths)):
        after = _split_run(runs, edges[run], edges[run + 1], alphabet, data, offsets, found)
        if after == _UNLEARNED:
            return _UNLEARNED
        if after != _HARD:
            firsts[run], lengths[run] = found, after - found
            found = after
    return found


@inlined
def _split_run(
    runs: Bytes, at: int, stop: int, alphabet: Rows, data: Bytes, offsets: Integers, found: int
) -> int:
    """Append one run's words to the `found` words, and say how many there are then."""
    if stop - at > MAX_WORD_BYTES // 2:
        return _HARD
    end = solid_end = offsets[U(found)]  # solid_end leaves out underscores at the word's end
    left, gaps, gap = _NONE, 0, a.TOUCHING
    order, base = 0, 0  # for NFC's quick check: the last mark's order, and what it sits on
    while at < stop:
        code, at = utf8.decode(runs, at, stop)
        if code >= a.SIZE:
            return _HARD
        kind = alphabet[U(code), a.KIND]
        if kind >= a.LETTER:
            if left != _NONE and (gaps or kind != left):
                if gaps > 1 or not _joins(alphabet, gap, left, kind):
                    found = _end_word(offsets, found, solid_end)
                    end = solid_end
                elif gaps and (left == a.UNDERSCORE or kind == a.UNDERSCORE):
                    return _HARD
                elif gaps:
                    end = utf8.encode(alphabet[U(gap), a.SPELLING], data, end)
            left, gaps, gap, order, base = kind, 0, a.TOUCHING, 0, code
            if kind == a.UNDERSCORE:
                if end > offsets[U(found)]:
                    end = utf8.encode(code, data, end)
                continue
        elif kind == a.GAP:
            if left != _NONE and not gaps and _sticks(alphabet, code, left):
                return _HARD
            gaps, gap = gaps + 1, code
            continue
        elif kind == a.MARK:
            on_letter = not gaps and (left == a.LETTER or left == a.HEBREW)
            if not on_letter or not _stays_in_nfc(alphabet, base, order, code):
                return _HARD
            order = alphabet[U(code), a.ORDER]
            base = base if order else code
        else:
            return _UNLEARNED if kind == a.UNKNOWN else _HARD
        end = solid_end = utf8.encode(alphabet[U(code), a.SPELLING], data, end)
    return _end_word(offsets, found, solid_end)


@inlined
def _end_word(offsets: Integers, found: int, end: int) -> int:
    if end == offsets[U(found)]:
        return found
    offsets[U(found + 1)] = end
    return found + 1


@inlined
def _joins(alphabet: Rows, gap: int, left: int, right: int) -> bool:
    pair = (left - a.LETTER) * a.WORD_KINDS + right - a.LETTER
    return bool(alphabet[U(gap), a.JOINS] >> pair & 1)


@inlined
def _sticks(alphabet: Rows, gap: int, left: int) -> bool:
    return bool(alphabet[U(gap), a.JOINS] >> (a.STICKS + left - a.LETTER) & 1)


@inlined
def _stays_in_nfc(alphabet: Rows, base: int, last_order: int, mark: int) -> bool:
    """Whether NFC would neither move this mark nor merge it into its base."""
    if 0 < alphabet[U(mark), a.ORDER] < last_order:
        return False
    merges = alphabet[U(mark), a.COMPOSES] & a.AS_MARK and alphabet[U(base), a.COMPOSES] & a.AS_BASE
    return not merges
