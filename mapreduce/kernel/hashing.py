"""A word as two integers, its key, and the hash of a key."""

import numpy as np

from mapreduce.counts import Bytes
from mapreduce.kernel.compiler import inlined
from mapreduce.kernel.machine import load8, mix
from mapreduce.kernel.memory import U

SHORT = 15
"""A word of up to this many bytes is its own key, with its length in the 16th byte."""

# For each length, the masks that keep that many of 16 bytes.
_KEEP = np.tri(SHORT + 1, 16, -1, np.uint8) * np.uint8(0xFF)
_KEEP_LOW, _KEEP_HIGH = _KEEP.view(np.int64).T.copy()

Seed = tuple[int, int]


@inlined
def key_of(text: Bytes, start: int, length: int, seed: Seed) -> tuple[int, int]:
    """A long word's key is its hash and its negated length, so equal keys need a second look."""
    if length <= SHORT:
        high = load8(text, start + 8) & _KEEP_HIGH[U(length)] | length << 56
        return load8(text, start) & _KEEP_LOW[U(length)], high
    last = start + length - 16
    digest = mix(load8(text, last) ^ seed[0], load8(text, last + 8) ^ seed[1])
    while start < last:
        digest = mix(load8(text, start) ^ seed[1], load8(text, start + 8) ^ digest)
        start += 16
    return digest, -length


@inlined
def hash_of(low: int, high: int, seed: Seed) -> int:
    digest: int = mix(mix(low ^ seed[0], high ^ seed[1]), 0x2545F4914F6CDD1D)
    return digest


@inlined
def same_word(a: Bytes, a_start: int, b: Bytes, b_start: int, length: int) -> bool:
    if length > SHORT:
        return same_long_word(a, a_start, b, b_start, length)
    return key_of(a, a_start, length, (0, 0)) == key_of(b, b_start, length, (0, 0))


@inlined
def same_long_word(a: Bytes, a_start: int, b: Bytes, b_start: int, length: int) -> bool:
    at = 0
    while at < length - 16:
        if _differ(a, a_start + at, b, b_start + at):
            return False
        at += 16
    return not _differ(a, a_start + length - 16, b, b_start + length - 16)


@inlined
def _differ(a: Bytes, i: int, b: Bytes, j: int) -> bool:
    return bool(load8(a, i) ^ load8(b, j) | load8(a, i + 8) ^ load8(b, j + 8))
