"""Quick passes over a chunk that do not cut it into runs."""

from mapreduce.counts import Bytes
from mapreduce.kernel.loader.compiler import compiled, inlined
from mapreduce.kernel.machine import bit_count, bits_between, trailing_zeros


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
    """False if the chunk is all ASCII and lacks the word in any case, so that no rule finds it."""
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
