"""The NameNode: it knows where the text is, and cuts it into N splits of about equal size."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from mapreduce import rules
from mapreduce.counts import Integers, Rows
from mapreduce.documents import Document, Extent
from mapreduce.options import WordOptions
from mapreduce.settings import MIB


@dataclass(frozen=True)
class Split:
    """One map task's share of the job's text, which is every document and a line feed after each.

    The split's own text is its extents with a line feed after each, up to `size` bytes.
    """

    start: int
    end: int
    extents: list[Extent]
    documents: Rows
    """The documents that it has a part of, as indexes into the job's list."""
    document_ends: Integers
    """Where each of them ends, after its line feed, counted from the split's start."""
    overlap: Extent | None = None
    """The next few words of the last document, to finish phrases that start in this split."""

    @property
    def size(self) -> int:
        return self.end - self.start


class NameNode:
    """Sees the documents as one text, and cuts it only where no word or character is harmed."""

    def __init__(self, documents: Sequence[Document], options: WordOptions) -> None:
        self._options = options
        self._texts = [document.text for document in documents if document.text is not None]
        self.indexes = np.flatnonzero([d.text is not None for d in documents]).astype(np.int32)
        """Which of the documents have text."""
        self.starts = [0, *accumulate(end - start + 1 for _, start, end in self._texts)]
        """Where each of those starts in the job's text, and where the last ends."""
        self.size = self.starts[-1]

    def split(self, n: int, reach: int = 0) -> list[Split]:
        """Make `n` splits, some empty if cuts are few. Each overlaps the next by `reach` words."""
        cuts = [0]
        for floor, target in pairwise(self.size * i // n for i in range(n)):
            cuts.append(self._cut_before(target, floor) or cuts[-1])
        return [self._split(start, end, reach) for start, end in pairwise([*cuts, self.size])]

    def blocks(self, split: Split, size: int, reach: int) -> Iterator[Split]:
        """Cut a split into smaller ones of about `size` bytes, to be sent one at a time."""
        start = split.start
        for floor, target in pairwise(range(split.start, split.end, size)):
            if (cut := self._cut_before(target, floor)) > start:
                yield self._split(start, cut, reach)
                start = cut
        yield self._split(start, split.end, reach)

    def head(self, split: Split, size: int) -> str:
        """The first whole words of a split, as they are written."""
        if not split.extents:
            return ""
        text = split.extents[0].read(0, size)
        cut = rules.last_cut(text, self._options) if len(text) == size else 0
        return text[: cut or size].decode(errors="ignore")

    def _cut_before(self, target: int, floor: int) -> int:
        """The last safe cut from `floor` to `target`, or 0."""
        if target == floor:
            return 0
        number = bisect_right(self.starts, target) - 1
        base, end, window = self.starts[number], target, 64
        while end > max(floor, base):
            # One byte more than is needed shows whether a word goes on at the window's end.
            start = max(end - window, floor, base)
            text = self._texts[number].read(start - base, end - start + (end < target))
            if cut := rules.last_cut(text, self._options):
                return start + cut
            end, window = start, min(16 * window, MIB)
        return base if base >= floor else 0

    def _split(self, start: int, end: int, reach: int) -> Split:
        first = bisect_right(self.starts, start) - 1
        last = bisect_left(self.starts, end) if start < end else first
        extents = _joined(self._texts[first:last])
        overlap = None
        if extents:
            extents[0] = extents[0]._replace(start=extents[0].start + start - self.starts[first])
            if left_over := self.starts[last] - end:
                source, _, stop = extents[-1]
                extents[-1] = extents[-1]._replace(end=stop - left_over + 1)
                overlap = self._first_words(Extent(source, extents[-1].end, stop), reach)
        ends = np.array(self.starts[first + 1 : last + 1], np.int64) - start
        return Split(start, end, extents, self.indexes[first:last], ends, overlap)

    def _first_words(self, rest: Extent, count: int) -> Extent | None:
        """The start of a text, far enough to hold `count` words."""
        if not count:
            return None
        window = 128
        while window < rest.size:
            text = rest.read(0, window)
            cut = rules.last_cut(text, self._options)
            if len(rules.words(text[:cut].decode(errors="replace"), self._options)) >= count:
                return rest._replace(end=rest.start + cut)
            window *= 4
        return rest


def _joined(texts: list[Extent]) -> list[Extent]:
    """Make one extent of neighbours in the spool, which already have a line feed between them."""
    breaks = [
        i + 1
        for i, ((source, _, end), (following, start, _)) in enumerate(pairwise(texts))
        if start != end + 1 or source != following
    ]
    groups = pairwise([0, *breaks, len(texts)]) if texts else ()
    return [Extent(texts[i].source, texts[i].start, texts[j - 1].end) for i, j in groups]
