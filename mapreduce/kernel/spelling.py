"""Reads runs a character at a time, and writes their words as the alphabet says."""

from mapreduce.counts import Bytes, Integers, Rows
from mapreduce.kernel import alphabet as a
from mapreduce.kernel import utf8
from mapreduce.kernel.hashing import same_word
from mapreduce.kernel.loader.compiler import compiled, inlined
from mapreduce.kernel.machine import U, bits_between16, copy16, trailing_zeros
from mapreduce.options import MAX_WORD_BYTES
from mapreduce.rules.segmentation import VIRAMA

HARD, UNLEARNED = -1, -2
WRITTEN = -1
_NONE = -1
Runs = tuple[Bytes, Integers, Rows]
"""A table's data and offsets, and some of its rows."""
Written = tuple[Bytes, Integers]
"""Space for words end to end, and for their offsets."""


@compiled
def split_runs(
    alphabet: Rows, runs: Runs, words: Written, lists: tuple[Integers, Rows, Rows]
) -> tuple[int, int]:
    """List the words of every run that is not hard. Say how many are listed, and how many written.

    A run that is a word as it stands is listed by its own row. Other words are written out, and
    listed as WRITTEN.
    """
    (source, edges, run_rows), (data, offsets), (firsts, lengths, rows) = runs, words, lists
    offsets[0] = listed = written = 0
    for run in range(len(lengths)):
        start = edges[U(run_rows[run])]
        size = edges[U(run_rows[run] + 1)] - start
        if size <= 16 and trailing_zeros(~_plain_bits(source, start)) >= size:
            firsts[run], lengths[run], rows[U(listed)] = listed, 1, run_rows[run]
            listed += 1
            continue
        after = _split_run(source, start, start + size, alphabet, data, offsets, written)
        if after == UNLEARNED:
            return UNLEARNED, 0
        if after == HARD:
            lengths[run] = HARD
            continue
        firsts[run], lengths[run], at = listed, after - written, offsets[U(written)]
        is_whole = after == written + 1 and offsets[U(after)] - at == size
        if is_whole and same_word(source, start, data, at, size):
            rows[U(listed)], listed = run_rows[run], listed + 1
            continue
        while written < after:
            rows[U(listed)], listed, written = WRITTEN, listed + 1, written + 1
    return listed, written


@inlined
def _split_run(
    runs: Bytes, at: int, stop: int, alphabet: Rows, data: Bytes, offsets: Integers, found: int
) -> int:
    """Append one run's words to the `found` words, and say how many there are then."""
    if stop - at > MAX_WORD_BYTES // 2:
        return HARD
    end = solid_end = offsets[U(found)]  # solid_end leaves out what a word may not end with
    left, gaps, gap = _NONE, 0, a.TOUCHING
    order, base = 0, 0  # for NFC's quick check: the last mark's order, and what it sits on
    first = at
    while at < stop:
        here = at
        code, at = utf8.decode(runs, at, stop)
        if code >= a.SIZE:
            return HARD
        kind = alphabet[U(code), a.KIND]
        if kind >= a.LETTER:
            if left != _NONE and (gaps or kind != left):
                apart = gaps > 1 or not _joins(alphabet, gap, left, kind)
                if apart or _lacks_space(runs, first, here, alphabet, gap, code):
                    found = _end_word(offsets, found, solid_end)
                    end = solid_end
                elif gaps and (left == a.UNDERSCORE or kind == a.UNDERSCORE):
                    return HARD
                elif gaps:
                    end = utf8.encode(alphabet[U(gap), a.SPELLING], data, end)
            left, gaps, gap, order, base = kind, 0, a.TOUCHING, 0, code
            if kind == a.UNDERSCORE:
                if end > offsets[U(found)]:
                    end = utf8.encode(code, data, end)
                continue
        elif kind == a.GAP:
            if left != _NONE and not gaps and _sticks(alphabet, code, left):
                return HARD
            gaps, gap = gaps + 1, code
            continue
        elif kind == a.MARK:
            on_letter = not gaps and (left == a.LETTER or left == a.HEBREW)
            if not on_letter or not _stays_in_nfc(alphabet, base, order, code):
                return HARD
            may_be_stray = alphabet[U(code), a.ROLE] == a.JOINER and order != VIRAMA
            order = alphabet[U(code), a.ORDER]
            base = base if order else code
            if may_be_stray:
                end = utf8.encode(code, data, end)
                continue
        else:
            return UNLEARNED if kind == a.UNKNOWN else HARD
        end = utf8.encode(alphabet[U(code), a.SPELLING], data, end)
        if code < 128 and left <= a.DIGIT:
            more = min(trailing_zeros(~_plain_bits(runs, at)), stop - at)
            copy16(runs, at, data, end)
            at, end = at + more, end + more
            base = runs[U(at - 1)]
            left = alphabet[U(base), a.KIND]
        solid_end = end
    return _end_word(offsets, found, solid_end)


@inlined
def _plain_bits(runs: Bytes, at: int) -> int:
    """Which of 16 bytes are small ASCII letters or digits. Every rule takes those as they are."""
    bits: int = bits_between16(runs, at, 97, 122) | bits_between16(runs, at, 48, 57)
    return bits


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
def _lacks_space(runs: Bytes, first: int, at: int, alphabet: Rows, gap: int, code: int) -> bool:
    """Whether `code`, at `runs[at]`, is a capital after two small letters and a stop."""
    if alphabet[U(gap), a.ROLE] != a.STOP or alphabet[U(code), a.ROLE] != a.CAPITAL:
        return False
    at = utf8.step_back(runs, at)
    for _ in range(2):
        if at == first:
            return False
        end, at = at, utf8.step_back(runs, at)
        if alphabet[U(utf8.decode(runs, at, end)[0]), a.ROLE] != a.SMALL:
            return False
    return True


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
