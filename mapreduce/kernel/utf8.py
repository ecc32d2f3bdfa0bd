"""One character of UTF-8, read or written."""

from mapreduce.counts import Bytes
from mapreduce.kernel.loader.compiler import inlined
from mapreduce.kernel.machine import U

INVALID = 0x110000


@inlined
def decode(data: Bytes, at: int, end: int) -> tuple[int, int]:
    """The character at `data[at]` and where the next starts. A bad byte gives INVALID."""
    lead = data[U(at)] + 0  # Adding makes it 64 bits wide.
    if lead < 0x80:
        return lead, at + 1
    size = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    if lead < 0xC2 or lead > 0xF4 or at + size > end:
        return INVALID, at + 1
    code = lead & 0x7F >> size
    for i in range(1, size):
        if data[U(at + i)] & 0xC0 != 0x80:
            return INVALID, at + 1
        code = code << 6 | data[U(at + i)] & 0x3F
    if _size_of(code) != size or 0xD800 <= code < 0xE000:
        return INVALID, at + 1
    return code, at + size


@inlined
def step_back(data: Bytes, at: int) -> int:
    """Where the valid character that ends at `at` starts."""
    at -= 1
    while data[U(at)] & 0xC0 == 0x80:
        at -= 1
    return at


@inlined
def encode(code: int, data: Bytes, at: int) -> int:
    """Write a character at `data[at]`, and say where it ends."""
    if code < 0x80:
        data[U(at)] = code
        return at + 1
    size = _size_of(code)
    for i in range(size - 1, 0, -1):
        data[U(at + i)] = 0x80 | code & 0x3F
        code >>= 6
    data[U(at)] = 0xF00 >> size & 0xFF | code
    return at + size


@inlined
def _size_of(code: int) -> int:
    return 1 if code < 0x80 else 2 if code < 0x800 else 3 if code < 0x10000 else 4
