"""Numbers the words among a table's rows. A word keeps its number when other rows are dropped."""

import numpy as np

from mapreduce.counts import Counts, Integers, Rows
from mapreduce.kernel.columns import take
from mapreduce.kernel.loader.compiler import compiled
from mapreduce.kernel.memory import U, extended, grown
from mapreduce.kernel.table import ROW_BYTES, HashTable

_NO_WORD = -1


class Vocabulary:
    """Words and their counts. Most runs are words as they stand, so both share one table."""

    def __init__(self, table: HashTable) -> None:
        self._table = table
        self._numbers = self._rows = np.empty(0, np.int32)
        """Each row's number as a word, and each word's row."""
        self.counts = np.empty(0, np.int64)
        self._size = self._word_bytes = 0

    def __len__(self) -> int:
        return self._size

    @property
    def nbytes(self) -> int:
        """The words' part of the table's size."""
        return ROW_BYTES * self._size + self._word_bytes

    def contents(self, first: int = 0) -> Counts:
        words = take(self._table.contents(), self._rows[first : self._size])
        return Counts(words.data, words.offsets, self.counts[first : self._size])

    def add(self, words: Counts) -> Rows:
        """Each word's number. Their counts are not added."""
        return self.number(self._table.enter(words.data, words.offsets))

    def number(self, rows: Rows) -> Rows:
        """Replace rows of the table by their numbers as words, and give the array back."""
        self._numbers = extended(self._numbers, len(self._table), _NO_WORD)
        self._rows = grown(self._rows, self._size + len(rows), self._size)
        self.counts = grown(self.counts, self._size + len(rows), self._size)
        known = (self._numbers, self._rows, self.counts, self._size)
        self._size, more_bytes = _number(rows, self._table.arrays.offsets, *known)
        self._word_bytes += more_bytes
        return rows

    def drop_other_rows(self) -> None:
        words = self.contents()
        self._table.clear()
        self._rows = self._table.enter(words.data, words.offsets)
        self._numbers = self._rows.copy()


@compiled
def _number(
    rows: Rows, offsets: Integers, numbers: Rows, word_rows: Rows, counts: Integers, size: int
) -> tuple[int, int]:
    more_bytes = 0
    for i in range(len(rows)):
        row = U(rows[i])
        if numbers[row] == _NO_WORD:
            numbers[row], word_rows[U(size)], counts[U(size)] = size, row, 0
            size, more_bytes = size + 1, more_bytes + offsets[row + U(1)] - offsets[row]
        rows[i] = numbers[row]
    return size, more_bytes
