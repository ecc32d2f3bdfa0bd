"""The passes over every byte: to count a text's runs or its lines, and to look for a word."""

from typing import NamedTuple, Self

import numpy as np

from mapreduce import rules
from mapreduce.counts import Bytes, Rows
from mapreduce.kernel.loader.compiler import compiled, inlined
from mapreduce.kernel.machine import U, add8, bit_count, bits_between, copy16, trailing_zeros
from mapreduce.kernel.table import BATCH, Arrays, has_capacity, look_up
from mapreduce.options import WordOptions

BLOCK = 4096
"""Bytes taken through all the steps together, which keeps them in the first-level cache."""
MARGIN = 128
"""Spare bytes after a chunk, since vectors load past its end."""

_BLANK = 10
_AT_PUNCTUATION, _AT_SPACES, _AT_LINE_ENDS = range(3)
Byte = np.uint8
_BITS = np.arange(256)[:, None] >> np.arange(8) & 1
_PLACES = np.argsort(-_BITS, kind="stable").astype(np.int32).ravel()
"""Eight numbers for each byte, of which the first are the places of its 1 bits."""


class ScanOptions(NamedTuple):
    """What the scan may do to text under some word options without changing a word."""

    where: int
    capitals: int
    """How many letters from A on may be lowered: all 26, or none."""
    spared: int
    """A capital that may not be: Turkish I."""

    @classmethod
    def under(cls, options: WordOptions) -> Self:
        if options.pattern is not None:
            return cls(_AT_SPACES if rules.ends_at_spaces(options.pattern) else _AT_LINE_ENDS, 0, 0)
        where = _AT_SPACES if options.rule == "whitespace" else _AT_PUNCTUATION
        spared = 0 if rules.words("I", options) == ["i"] else ord("I")
        return cls(where, 0 if options.keep_case else 26, spared)


@inlined
def _between(byte: Byte, low: int, count: int) -> bool:
    return bool(Byte(byte - low) < Byte(count))


@inlined
def _is_letter(byte: Byte) -> bool:
    return _between(Byte(byte | 32), 97, 26)


@inlined
def _is_digit(byte: Byte) -> bool:
    return _between(byte, 48, 10)


@inlined
def _is_solid(byte: Byte) -> bool:
    """Whether a byte always belongs to a run: a letter, a digit, an underscore, or not ASCII."""
    return bool(_is_letter(byte) | _is_digit(byte) | (byte == 95) | _between(byte, 128, 128))


@inlined
def _stays(before: Byte, byte: Byte, after: Byte) -> bool:
    """Whether a byte might be part of a word. All this is bitwise, so that LLVM vectorises it."""
    # A comma or a semicolon joins only digits, a colon only letters, and a hyphen no two digits.
    by_digit = _is_digit(before) | _is_digit(after)
    by_letter = _is_letter(before) | _is_letter(after)
    joiner = (byte == 46) | (byte == 39) | (byte == 58) & (not by_digit)
    joiner |= ((byte == 44) | (byte == 59)) & (not by_letter)
    joins = joiner & _is_solid(before) & _is_solid(after)
    ends_hebrew = (byte == 39) & _between(before, 128, 128)
    in_number = _is_digit(before) & _is_digit(after)
    may_compound = (byte == 45) & (_is_solid(before) | (before == 39)) & (not in_number)
    space = (byte == 32) | _between(byte, 9, 5)
    may_carry_mark = _between(after, 128, 128) & (not space)
    return bool(_is_solid(byte) | joins | ends_hebrew | may_compound | may_carry_mark)


@inlined
def _heeds_case(byte: Byte) -> bool:
    """Whether the case of letters near a byte may matter: at the stop of late.The, or to NFC."""
    return bool((byte == 46) | (byte == 58) | _between(byte, 128, 128))


@inlined
def _lowered(text: Bytes, at: int, options: ScanOptions) -> Byte:
    """The byte at `text[at]`, lowered if it is an ASCII capital that the rule need not see."""
    byte = text[at]
    capital = _between(byte, 65, options.capitals) & (byte != Byte(options.spared))
    needed = _heeds_case(text[at - 1]) | _heeds_case(text[at + 1]) | _heeds_case(text[at + 2])
    return Byte(byte | Byte(capital & (not needed)) << 5)


@inlined
def _blank_out(text: Bytes, options: ScanOptions, blanked: Bytes) -> None:
    """Copy `text[1:-2]`, with capitals lowered and a blank wherever a cut is certain."""
    if options.where == _AT_PUNCTUATION:
        for i in range(len(blanked)):
            byte = _lowered(text, i + 1, options)
            blanked[i] = byte if _stays(text[i], text[i + 1], text[i + 2]) else Byte(_BLANK)
        return
    at_spaces = options.where == _AT_SPACES
    for i in range(len(blanked)):
        byte = _lowered(text, i + 1, options)
        cut = (byte == 13) | at_spaces & ((byte == 32) | (byte == 9) | (byte == 12))
        blanked[i] = Byte(_BLANK) if cut else byte


@inlined
def _find_edges(blanked: Bytes, start: int, end: int, edges: Rows, found: int) -> int:
    """Append where runs start and end. If `found` is odd, a run is open already."""
    for base in range(start, end, 64):
        in_run = ~bits_between(blanked, base, _BLANK, _BLANK)
        changes = in_run ^ (in_run << 1 | found & 1)
        # Eight places at a time, wanted or not: a loop of varying length is mispredicted.
        for bit in range(0, 64, 8):
            eight = changes >> bit & 255
            add8(_PLACES, 8 * eight, base + bit, edges, found)
            found += bit_count(eight)
    return found


@compiled
def scan(
    text: Bytes,
    size: int,
    at: int,
    options: ScanOptions,
    blanked: Bytes,
    edges: Rows,
    table: Arrays,
    rows: Rows,
    starts: Rows,
    seen: int,
) -> tuple[int, int]:
    """Count the runs of a chunk from `at` on, and say how far it got and how many it has seen.

    The chunk is `text[1:size + 1]`, with line feeds before and after. The scan ends past `size`,
    or earlier when the table is full or a run outgrows `blanked`. Unless `starts` is empty, each
    run's row and start are recorded from `seen` on.
    """
    begun = 0  # bytes of a run that the last block left open, now at the start of `blanked`
    while at <= size:
        length = min(BLOCK, (size - at) // 64 * 64 + 64)
        if begun + length + MARGIN > len(blanked):
            return at - begun, seen
        _blank_out(text[at : at + length + 3], options, blanked[begun : begun + length])
        edges[0] = 0
        found = _find_edges(blanked, begun, begun + length, edges, 1 if begun else 0)
        runs = found // 2
        if not has_capacity(table, runs, begun + length):
            return at - begun, seen
        for first in range(0, runs, BATCH):
            batch = rows[seen : seen + min(BATCH, runs - first)]
            look_up(table, blanked, edges[2 * first :], 2, batch)
            for i in range(len(batch)):
                table.counts[U(batch[i])] += 1
            if len(starts):
                for i in range(len(batch)):
                    starts[U(seen + i)] = at - begun + edges[U(2 * (first + i))]
                seen += len(batch)
        open_from = edges[2 * runs] if found & 1 else begun + length
        at, begun = at + length, begun + length - open_from
        for moved in range(0, begun if open_from else 0, 16):
            copy16(blanked, open_from + moved, blanked, moved)
    return at, seen


@compiled
def count_line_ends(text: Bytes, size: int) -> int:
    """Count LF, CR and CR LF in `text[1:size + 1]`, as Hadoop's line reader does."""
    ends = after_return = 0
    for base in range(1, size + 1, 64):
        inside = -1 if size + 1 - base >= 64 else (1 << size + 1 - base) - 1
        returns, feeds = bits_between(text, base, 13, 13), bits_between(text, base, 10, 10)
        ends += bit_count((returns | feeds & ~(returns << 1 | after_return)) & inside)
        after_return = returns >> 63 & 1
    return ends


@compiled
def may_contain(text: Bytes, size: int, word: Bytes) -> bool:
    """False if the chunk is all ASCII and lacks the word in any case, so that no rule finds it.

    Skipping such chunks takes a quarter off the concordance of a rare word.
    """
    if len(word) == 0:
        return True
    last = len(word) - 1
    for base in range(1, size + 1, 64):
        if bits_between(text, base, 128, 255):
            return True
        if base + last > size:
            continue
        hits = _either_case(text, base, word[0]) & _either_case(text, base + last, word[last])
        while hits:
            start, same = base + trailing_zeros(hits), 0
            while same <= last and text[start + same] | 32 == word[same] | 32:
                same += 1
            if same > last:
                return True
            hits &= hits - 1
    return False


@inlined
def _either_case(text: Bytes, at: int, byte: int) -> int:
    bits: int = bits_between(text, at, byte, byte) | bits_between(text, at, byte ^ 32, byte ^ 32)
    return bits
