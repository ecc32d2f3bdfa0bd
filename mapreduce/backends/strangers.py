"""Makes a map task of a service that only turns a text into counts."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from mapreduce.backends.calls import read_text
from mapreduce.counts import Counts
from mapreduce.engine.scheduler import TaskError
from mapreduce.engine.tasks import MapTask, Tally
from mapreduce.kernel.postings import Entries


def tallies(task: MapTask, count: Callable[[bytes], Counts]) -> Iterator[Tally]:
    """Have each document counted by itself, and work out here what the plain form leaves out."""
    if task.counting.ngram > 1 or task.words.pattern is not None:
        raise TaskError("It speaks only the plain form, which has no phrases and no pattern.")
    split, whole = task.split, read_text(task.split)
    for i, (start, end) in enumerate(pairwise([0, *split.document_ends.tolist()])):
        text, documents = whole[start:end], split.documents[i : i + 1]
        # The line feed after a document is the NameNode's, and ends only a line left open.
        ends_document = end <= split.size
        text = text[:-1] if ends_document else text
        lines = text.count(b"\n") + text.count(b"\r") - text.count(b"\r\n")
        lines += ends_document and text[-1:] not in (b"", b"\n", b"\r")
        undecodable = len(text) - len(text.decode(errors="ignore").encode())
        words = count(text.decode(errors="replace").encode()) if text else Counts.from_pairs([])
        entries = None
        if task.counting.by_document:
            rows = np.arange(len(words), dtype=np.int32)
            entries = Entries(words, rows, documents.repeat(len(words)), words.counts)
        totals = np.array([words.total]), np.array([undecodable])
        yield Tally(words, lines, 0, documents, *totals, entries)
