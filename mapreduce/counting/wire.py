"""Counts in the compact form. The readers check all that the kernel will take for granted."""

import codecs
from collections import deque
from typing import Any

import numpy as np

from mapreduce.counts import PADDING, Counts, Index, Postings
from mapreduce.engine.frames import MAX_COUNT, frame, integers, packed, require, sections_of
from mapreduce.engine.job import UNLIMITED
from mapreduce.settings import KIB

_PIECE = 64 * KIB


def pack_counts(words: Counts) -> bytes:
    return frame(_word_sections(words))


def unpack_counts(message: bytes | memoryview) -> Counts:
    return _words(*sections_of(message, 3))


def pack_index(index: Index) -> bytes:
    return frame([*_word_sections(index.words), *map(packed, index.postings.columns())])


def unpack_index(message: bytes | memoryview) -> Index:
    sections = sections_of(message, 6)
    words = _words(*sections[:3])
    starts = np.concatenate([[0], np.cumsum(integers(sections[3], len(words)))])
    documents = integers(sections[4], int(starts[-1]), below=UNLIMITED)
    counts = integers(sections[5], len(documents))
    return Index(words, Postings(starts, documents, counts))


def _word_sections(words: Counts) -> list[Any]:
    return [packed(np.diff(words.offsets)), packed(words.counts), words.word_bytes]


def _words(lengths_section: memoryview, counts_section: memoryview, text: memoryview) -> Counts:
    lengths = integers(lengths_section)
    counts = integers(counts_section, len(lengths))
    require(lengths.all() and counts.all(), "a word is empty, or its count is 0")
    require(counts.sum() <= MAX_COUNT, "the counts are too large")
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    require(offsets[-1] == len(text), "the words are not as long as stated")
    data = np.concatenate([np.frombuffer(text, np.uint8), np.zeros(PADDING, np.uint8)])
    try:
        # In pieces, since a string of it all could take four times its memory.
        pieces = (text[start : start + _PIECE] for start in range(0, len(text), _PIECE))
        deque(codecs.iterdecode(map(bytes, pieces), "utf-8"), maxlen=0)
    except UnicodeDecodeError:
        require(False, "a word is not UTF-8")
    require(np.all(data[offsets] & 0xC0 != 0x80), "a word starts inside a character")
    return Counts(data, offsets, counts)
