"""A REST worker cannot read a split itself: the coordinator reads it, and sends its text."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mapreduce.counts import Integers
from mapreduce.documents import Extent
from mapreduce.engine import frames
from mapreduce.engine.chunks import chunk_bytes_for, with_lead
from mapreduce.engine.frames import require
from mapreduce.engine.job import NO_INTEGERS, UNLIMITED, Chunk, Counters, Cuts, Job, P, Resources
from mapreduce.engine.namenode import lead_start
from mapreduce.engine.scheduler import TaskError
from mapreduce.sources.blocks import Block, Labels, fill_from_memory


@dataclass(frozen=True)
class SentChunk:
    """A chunk with all that is needed to map it by itself. Its text is sent after its frame."""

    size: int
    ends: Integers
    documents: Integers
    offset: int
    lead: bytes
    labels: Labels = field(default_factory=Labels)
    groups: Integers | None = None
    field_ends: Integers = field(default_factory=NO_INTEGERS.copy)

    def pack(self) -> bytes:
        groups = () if self.groups is None else self.groups
        ids = self.documents, groups, [*self.labels.tables]
        numbers = [self.size, self.offset], self.ends, self.field_ends, *ids
        names = json.dumps(list(self.labels.names.items())).encode()
        return frames.frame([*map(frames.packed, numbers), self.lead, names])

    @classmethod
    def unpack(cls, message: bytes | memoryview) -> "SentChunk":
        head, edges, fields, *ids, lead, names = frames.sections_of(message, 8)
        (size, offset), ends = frames.integers(head, 2).tolist(), frames.integers(edges)
        documents, groups, tables = (frames.integers(each, below=UNLIMITED) for each in ids)
        require(len(ends) and np.all(np.diff(ends, prepend=0) > 0), "records must end in order")
        require(np.all(ends[:-1] < size) and ends[-1] >= size > 0, "records must span the text")
        field_ends = frames.integers(fields, below=size + 1)
        require(np.all(np.diff(field_ends, prepend=0) > 0), "fields must end in order")
        require(len(documents) == len(ends) and len(groups) in (0, len(ends)), "ids are missing")
        require(np.all(np.diff(documents) >= 0), "documents must come in order")
        require(len(lead) <= offset, "the lead must be in the first record")
        try:
            named = {int(id): str(name) for id, name in json.loads(bytes(names))}
        except (ValueError, TypeError, OverflowError, RecursionError):
            raise frames.FormError("The message is malformed: the names are no list.") from None
        labels = Labels(named, set(tables.tolist()))
        given_groups = groups if len(groups) else None
        return cls(size, ends, documents, offset, bytes(lead), labels, given_groups, field_ends)

    def map(self, job: Job[P], text: bytes | memoryview) -> bytes:
        """Run the job's map function on the text, and give the answer that `mapped` reads."""
        require(len(text) == self.size, "the text is not as long as stated")
        is_open = bool(self.ends[-1] > self.size)
        lead = Block(fill_from_memory(self.lead), self.documents[:1], (), True)
        fill = fill_from_memory(memoryview(text)[: self.size - (not is_open)])
        own = Block(fill, self.documents, self.ends[:-1], is_open, self.groups, self.field_ends)
        size = min(chunk_bytes_for(1, UNLIMITED), self.size + 1)
        chunks = with_lead([lead], len(self.lead), [own], job.cuts, size, self.offset, self.labels)
        counters = Counters()
        [pairs] = job.map(chunks, Resources(self.size), counters)
        sums = {name: np.hstack(parts) for name, parts in counters.by_document.items()}
        said = json.dumps([counters.totals, list(sums), pairs.total]).encode()
        return frames.frame([said, *map(frames.packed, sums.values())]) + job.pack(pairs)


def chunks_to_send(chunks: Iterator[Chunk], cuts: Cuts) -> Iterator[tuple[SentChunk, memoryview]]:
    """Yield each chunk with its text, which is good until the next."""
    lead = b""
    for chunk in chunks:
        if not chunk.is_lead:
            names = {id: chunk.names[id] for id in np.unique(chunk.documents).tolist()}
            sent = SentChunk(
                chunk.size,
                chunk.ends,
                chunk.documents,
                chunk.offset,
                lead,
                Labels(names, set(names) & chunk.tables),
                chunk.groups,
                chunk.field_ends,
            )
            yield sent, chunk.text
        if not cuts.reach or chunk.ends[-1] <= chunk.size:
            lead = b""
            continue
        last_break = max([0, *chunk.ends[-2:-1], *chunk.field_ends[-1:]])
        text = (b"" if last_break else lead) + chunk.text[last_break:]
        lead = text[lead_start(Extent(text, 0, len(text)), len(text), cuts) :]


def mapped(job: Job[P], answer: bytes, documents: Integers, counters: Counters) -> P:
    """The pairs in a worker's answer for some documents. Its counters are added to the task's."""
    sections, rest = frames.first_frame(answer)
    pairs = job.unpack(rest)
    try:
        totals, names, total = json.loads(bytes(sections[0]))
        whole = all(type(count) is int for count in totals.values())
        sums: dict[str, Any] = dict(zip(map(str, names), sections[1:], strict=True))
    except (ValueError, TypeError, AttributeError, IndexError, RecursionError):
        raise frames.FormError("The message is malformed: its counters cannot be read.") from None
    require(whole and total == pairs.total, "its pairs do not add up")
    counters.totals.update(Counter(totals))
    for name, section in sums.items():
        ids, amounts = frames.integers(section, len(section) // 16 * 2, UNLIMITED).reshape(2, -1)
        require(np.isin(ids, documents).all(), "it names a document that it was not given")
        counters.add(name, ids, amounts)
    return pairs


def checked(job: Job[P], answer: P, total: int) -> P:
    """A reducer's answer. If the job only sums, its counts must add up to those it was given."""
    if job.only_sums and answer.total != total:
        given = f"It was given counts that add up to {total:,}"
        raise TaskError(f"{given}, and answered {answer.total:,}.")
    return answer
