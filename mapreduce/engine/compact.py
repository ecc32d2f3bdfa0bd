"""The compact form, in which our own processes send each other tasks and counts.

A frame is the magic number, a CRC-32 of the rest, the number of sections, each one's size, and
the sections. A section is JSON, UTF-8 or an array of little-endian integers. The kernel checks no
bounds, so every reader here checks all that the kernel will take for granted.
"""

import json
import struct
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from mapreduce.counts import PADDING, Counts, Integers
from mapreduce.documents import Extent
from mapreduce.engine.namenode import Split
from mapreduce.engine.tasks import MapTask, Tally
from mapreduce.errors import LexmillError, OptionError
from mapreduce.kernel.postings import Entries
from mapreduce.options import Options

MEDIA_TYPE = "application/vnd.lexmill.compact"
MAX_COUNT = 1 << 53
"""The most that all counts in a message may add up to. JSON holds no more exactly."""
_MAGIC = b"LXM1"
_START = struct.Struct("<4sII")


class FormError(LexmillError):
    """A message is not what its form prescribes."""


def pack_lists(lists: Iterable[Counts]) -> bytes:
    return _frame([section for words in lists for section in _word_sections(words)])


def unpack_lists(message: bytes) -> list[Counts]:
    sections = _whole_frame(message)
    require(len(sections) % 3 == 0, "a list of words must have three sections")
    lists = [_words(*sections[i : i + 3]) for i in range(0, len(sections), 3)]
    require(sum(words.total for words in lists) <= MAX_COUNT, "the counts are too large")
    return lists


def pack_task(task: MapTask) -> bytes:
    """All of a map task but its split's text, which is to follow the frame."""
    split = task.split
    options = json.dumps(asdict(task.words) | asdict(task.counting)).encode()
    overlap = split.overlap.read() if split.overlap else b""
    return _frame([options, _packed([split.size]), _packed(split.document_ends), overlap])


def unpack_task(message: bytes, extents: list[Extent] | None = None) -> MapTask:
    """Read a map task. Its text follows the frame, unless the caller says where it lies.

    The documents are numbered from 0, and no message can name a file.
    """
    sections, end = _sections(message)
    require(len(sections) == 4, "a map task must have four sections")
    options, sizes, ends = _options(sections[0]), _integers(sections[1], 1), _integers(sections[2])
    size, overlap = int(sizes[0]), bytes(sections[3])
    if extents is None:
        require(size == len(message) - end, "the text is not as long as stated")
        extents = [Extent(message, end, len(message))] if size else []
    require(bool(len(ends)) == bool(size), "a text must have documents")
    if size:
        require(np.all(np.diff(ends, prepend=0) > 0), "the documents must end in order")
        require(np.all(ends[:-1] < size) and ends[-1] >= size, "the documents must span the text")
    if overlap:
        require(size and ends[-1] > size + len(overlap), "the overlap must be in the last document")
        require(options.counting.ngram > 1, "only phrases have an overlap")
    documents = np.arange(len(ends), dtype=np.int32)
    split = Split(0, size, extents, documents, ends, Extent(overlap, 0, len(overlap)))
    return MapTask(split, options.words, options.counting)


def pack_tally(tally: Tally) -> bytes:
    totals = [[tally.lines, tally.too_long], tally.document_words, tally.document_undecodable]
    entries = tally.entries[1:] if tally.entries else ((), (), ())
    return _frame([*_word_sections(tally.words), *map(_packed, [*totals, *entries])])


def unpack_tally(message: bytes, task: MapTask) -> Tally:
    """Read the answer to a map task, and give its documents their numbers in the job."""
    sections, documents = _whole_frame(message), task.split.documents
    require(len(sections) == 9, "a map task's answer must have nine sections")
    words = _words(*sections[:3])
    lines, too_long = _integers(sections[3], 2).tolist()
    document_words, undecodable = (_integers(each, len(documents)) for each in sections[4:6])
    entries = None
    if task.counting.by_document:
        rows = _integers(sections[6], below=len(words))
        places = _integers(sections[7], len(rows), below=len(documents))
        counts = _integers(sections[8], len(rows))
        require(counts.sum() == words.total, "the counts by document do not add up")
        entries = Entries(words, rows.astype(np.int32), documents[places], counts)
    if task.counting.ngram == 1:
        require(document_words.sum() == words.total, "the documents' totals do not add up")
    return Tally(words, lines, too_long, documents, document_words, undecodable, entries)


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise FormError(f"The message is malformed: {otherwise}.")


def _frame(sections: Sequence[Any]) -> bytes:
    views: list[Any] = [_packed([memoryview(section).nbytes for section in sections]), *sections]
    checksum = 0
    for view in views:
        checksum = zlib.crc32(view, checksum)
    return b"".join([_START.pack(_MAGIC, checksum, len(sections)), *views])


def _sections(message: bytes) -> tuple[list[memoryview], int]:
    """A frame's sections, and where it ends."""
    view = memoryview(message)
    require(len(view) >= _START.size and view[:4] == _MAGIC, "it is not in the compact form")
    _, checksum, count = _START.unpack_from(view)
    # No honest frame has more: a reduce task's request has three for each block that was mapped.
    require(count <= 1 << 20, "it has too many sections")
    start = _START.size + 8 * count
    edges = list(accumulate(_integers(view[_START.size : start], count).tolist(), initial=start))
    require(edges[-1] <= len(view), "it is cut short")
    require(zlib.crc32(view[_START.size : edges[-1]]) == checksum, "its checksum is wrong")
    return [view[start:end] for start, end in pairwise(edges)], edges[-1]


def _whole_frame(message: bytes) -> list[memoryview]:
    sections, end = _sections(message)
    require(end == len(message), "it goes on after its end")
    return sections


def _packed(numbers: Any) -> Integers:
    return np.ascontiguousarray(numbers, "<i8")


def _integers(section: memoryview, length: int | None = None, below: int = MAX_COUNT) -> Integers:
    """Copy out numbers from 0 up to `below`, whose sum cannot overflow."""
    length = len(section) // 8 if length is None else length
    require(len(section) == 8 * length, "an array has the wrong length")
    numbers = np.frombuffer(section, "<i8").astype(np.int64)
    in_range = not length or (numbers.min() >= 0 and numbers.max() < below)
    require(in_range and numbers.sum(dtype=float) < 1 << 62, "a number is out of range")
    return numbers


def _word_sections(words: Counts) -> list[Any]:
    return [_packed(np.diff(words.offsets)), _packed(words.counts), words.word_bytes]


def _words(lengths_section: memoryview, counts_section: memoryview, text: memoryview) -> Counts:
    lengths = _integers(lengths_section)
    counts = _integers(counts_section, len(lengths))
    require(lengths.all() and counts.all(), "a word is empty, or its count is 0")
    require(counts.sum() <= MAX_COUNT, "the counts are too large")
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    require(offsets[-1] == len(text), "the words are not as long as stated")
    data = np.concatenate([np.frombuffer(text, np.uint8), np.zeros(PADDING, np.uint8)])
    try:
        str(text, "utf-8")
    except UnicodeDecodeError:
        require(False, "a word is not UTF-8")
    require(np.all(data[offsets] & 0xC0 != 0x80), "a word starts inside a character")
    return Counts(data, offsets, counts)


def _options(section: memoryview) -> Options:
    try:
        return Options.parse(**json.loads(bytes(section)))
    except (OptionError, ValueError, TypeError, OverflowError, RecursionError) as error:
        raise FormError(f"The task's options cannot be used: {error}") from None
