"""A word as two integers, its key, and the hash of a key."""

import numpy as np

from mapreduce.counts import Bytes, Integers
from mapreduce.kernel.loader.compiler import inlined
from mapreduce.kernel.machine import U, load8, mask16, mix

SHORT = 15
"""A word of up to this many bytes is its own key, with its length in the 16th byte."""

# For each length, 16 bytes that keep so many of a word's, and 16 that add the length.
_KEPT = np.tri(SHORT + 1, 31, -1, np.uint8) * np.uint8(0xFF)
_MASKS = np.column_stack([_KEPT, np.arange(SHORT + 1, dtype=np.uint8)]).ravel()
_HALF, _STIR = U(32), U(0x2545F4914F6CDD1D)

Seed = tuple[int, int]


@inlined
def write_key(text: Bytes, start: int, length: int, seed: Seed, keys: Integers, at: int) -> None:
    """Put a word's key at `keys[at]`.

    A long word's is its hash and its negated length, so equal keys need a second look.
    """
    if length <= SHORT:
        mask16(text, start, _MASKS, 32 * length, keys, at)
        return
    last = start + length - 16
    digest = mix(load8(text, last) ^ seed[0], load8(text, last + 8) ^ seed[1])
    while start < last:
        digest = mix(load8(text, start) ^ seed[1], load8(text, start + 8) ^ digest)
        start += 16
    keys[U(at)], keys[U(at + 1)] = digest, -length


@inlined
def hash_of(low: int, high: int, seed: Seed) -> int:
    """32 bits. This is the NH hash with a final mix. Its 32-bit products can be vectorised."""
    digest = _product_of_halves(U(low) + U(seed[0])) + _product_of_halves(U(high) + U(seed[1]))
    return np.int64((digest ^ digest >> _HALF) * _STIR >> _HALF)  # type: ignore[return-value]


@inlined
def _product_of_halves(value: np.uint64) -> np.uint64:
    return (value << _HALF >> _HALF) * (value >> _HALF)


@inlined
def same_word(a: Bytes, a_start: int, b: Bytes, b_start: int, length: int) -> bool:
    if length > SHORT:
        return same_long_word(a, a_start, b, b_start, length)
    low, high = load8(a, a_start) ^ load8(b, b_start), load8(a, a_start + 8) ^ load8(b, b_start + 8)
    return not low & load8(_MASKS, 32 * length) | high & load8(_MASKS, 32 * length + 8)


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
