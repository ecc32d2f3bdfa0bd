"""Counts phrases as short lists of word numbers, and spells out only the distinct ones."""

import numpy as np

from mapreduce.counts import PADDING, Bytes, Counts, Integers, Rows
from mapreduce.kernel.compiler import compiled
from mapreduce.kernel.memory import U, copy_word
from mapreduce.kernel.table import HashTable


class Phrases:
    """The phrases of `length` words that one map task has seen."""

    def __init__(self, length: int) -> None:
        self._length = length
        self._table = HashTable()

    def add(self, words: Rows, firsts: Integers) -> Rows:
        """Count the phrase that starts at each of `firsts`, and give its row."""
        numbers = np.concatenate([words.view(np.uint8), np.zeros(PADDING, np.uint8)])
        edges = np.empty(2 * len(firsts), np.int64)
        edges[0::2] = words.itemsize * firsts
        edges[1::2] = words.itemsize * (firsts + self._length)
        return self._table.add_spans(numbers, edges, 2, np.ones(len(firsts), np.int64))

    def spelled(self, words: Counts) -> Counts:
        """Each row's words, joined by one space."""
        phrases = self._table.contents()
        numbers = phrases.word_bytes.view(np.int32)
        size = int((np.diff(words.offsets) + 1).astype(np.int32)[numbers].sum(dtype=np.int64))
        data, offsets = np.empty(size + PADDING, np.uint8), np.empty(len(phrases) + 1, np.int64)
        _spell(numbers, self._length, words.data, words.offsets, data, offsets)
        return Counts(data, offsets, phrases.counts)


@compiled
def _spell(
    numbers: Rows, length: int, words: Bytes, edges: Integers, data: Bytes, offsets: Integers
) -> None:
    offsets[0] = end = 0
    for phrase in range(len(offsets) - 1):
        for i in range(length):
            word = numbers[U(phrase * length + i)]
            end = copy_word(words, edges[U(word)], edges[U(word + 1)] - edges[U(word)], data, end)
            data[U(end)] = 32
            end += 1
        offsets[phrase + 1] = end = end - 1
