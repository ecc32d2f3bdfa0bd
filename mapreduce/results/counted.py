"""What a count made. It never changes, and its arrays may be in memory or mapped."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from mapreduce.counts import Counts, Deferred, Integers, Postings
from mapreduce.documents import Document, File, Input
from mapreduce.errors import OptionError
from mapreduce.options import Options
from mapreduce.printable import plural
from mapreduce.results import methods
from mapreduce.results.columns import BATCH_ROWS, valid_unicode
from mapreduce.scratch import in_slices
from mapreduce.trace import Trace

LONGEST_NAME = 2048
"""A table repeats a document's name for each of its words, so a longer one loses its middle."""


class Caveat(NamedTuple):
    """A reason not to take the counts at face value, in a sentence that is fit to show."""

    kind: Literal["failed", "rows", "crawl", "undecodable", "guessed", "rule"]
    message: str


class Forms(NamedTuple):
    """Rows `starts[i]:starts[i + 1]` of `words` were counted under lemma i, commonest first."""

    words: Counts
    starts: Integers


class CrawlOutcome(Protocol):
    """What a result needs of a crawl's report."""

    @property
    def partial(self) -> bool: ...
    @property
    def outcome(self) -> str: ...
    def to_stored(self) -> dict[str, Any]: ...


@dataclass(frozen=True, eq=False, repr=False)
class Counted:
    counts: Counts
    """Every word, commonest first."""
    documents: Sequence[Document]
    options: Options
    trace: Trace | None = None
    postings: Postings | None = None
    notes: Sequence[str] = ()
    crawl: CrawlOutcome | None = None
    sources: Sequence[str] = ()
    """The local files and folders that were named."""
    versions: dict[str, str] = field(default_factory=methods.versions)
    """Empty for a list of counts that does not say how it was made."""
    ranges: Integers | None = None
    """For each word, how many rows or documents have it."""
    groups: Sequence[str] | None = None
    """A field's values. If there are any, the postings count in these and not in documents."""
    forms: Forms | None = None
    """What was written, if the words are lemmas."""
    inputs: Sequence[Input] = ()
    """What was listed for the count, from which text that was not kept can be read again."""
    keeps: object = None
    """The spool, whose temporary files last only while something refers to it."""
    inherited: Sequence[Caveat] = ()
    """Caveats of the counts that it was made from, which its documents do not show."""
    memo: dict[object, "Counted"] = field(default_factory=dict, init=False)
    """Its text, if that was read again, and the parts that were last asked for."""

    def __getstate__(self) -> dict[str, Any]:
        """The spool and open streams stay behind. A view that needs their text then refuses."""
        on_disk = all(isinstance(each, File | Document) for each in self.inputs)
        inputs = self.inputs if on_disk else ()
        return vars(self) | {"keeps": None, "inputs": inputs, "paths": self.paths, "memo": {}}

    @cached_property
    def paths(self) -> Sequence[str]:
        """What no output may replace. A file that came to a folder after the count is no input."""
        files = [each.path for each in self.inputs if isinstance(each, File)]
        return [*files, *(x for x in self.sources if not files or os.path.isfile(x))]

    @cached_property
    def total_words(self) -> int:
        if isinstance(self.counts, Deferred):
            return self.counts.total
        return sum(int(counts.sum()) for counts in in_slices(self.counts.counts))

    @cached_property
    def text_bytes(self) -> int:
        """The size of the text that was kept."""
        return sum(document.text.size for document in self.documents if document.text)

    @cached_property
    def statuses(self) -> Counter[str]:
        return Counter(document.status for document in self.documents)

    @cached_property
    def caveats(self) -> tuple[Caveat, ...]:
        stopped = [Caveat("crawl", self.crawl.outcome)] if self.crawl and self.crawl.partial else []
        return (*self.inherited, *stopped, *_reading_caveats(self.documents))

    @property
    def partial(self) -> bool:
        return any(caveat.kind in ("failed", "rows", "crawl") for caveat in self.caveats)

    @cached_property
    def names(self) -> Sequence[str]:
        return distinct_names(document.name for document in self.documents)

    @cached_property
    def labels(self) -> Sequence[str]:
        """The names of what the postings count in: the groups, or else the documents."""
        return self.names if self.groups is None else distinct_names(self.groups)

    @cached_property
    def sizes(self) -> Integers:
        """How many words, or phrases, each of those has."""
        if self.postings is None:
            words = np.array([document.words for document in self.documents], np.int64)
            return np.maximum(words - (self.options.counting.ngram - 1), 0)
        sizes = np.zeros(len(self.labels), np.int64)
        columns = (
            in_slices(x, BATCH_ROWS) for x in (self.postings.documents, self.postings.counts)
        )
        for documents, counts in zip(*columns, strict=True):
            np.add.at(sizes, documents, counts)
        return sizes

    @property
    def knows_documents(self) -> bool:
        """Whether it can say which document each word was in."""
        return self.postings is not None or int(np.count_nonzero(self.sizes)) <= 1

    def need_postings(self) -> Postings:
        """The counts per document. Those of a lone document are the counts themselves."""
        if self.postings is not None:
            return self.postings
        if not self.knows_documents:
            message = "This result was not counted by document: count again with `by_document`."
            raise OptionError("by_document", message)
        rows, owner = len(self.counts), np.int32(self.sizes.argmax() if len(self.sizes) else 0)
        return Postings(np.arange(rows + 1), np.broadcast_to(owner, rows), self.counts.counts)


def _reading_caveats(documents: Iterable[Document]) -> Iterator[Caveat]:
    odd = [x for x in documents if x.guessed or x.undecodable or x.bad_rows or x.status == "failed"]
    if failed := [x for x in odd if x.status == "failed"]:
        yield Caveat("failed", f"The counts are partial: {_subject(failed)} could not be read.")
    if damaged := [x for x in odd if x.bad_rows]:
        rows = f"{plural(sum(x.bad_rows for x in damaged), 'row')} of {_subject(damaged)}"
        yield Caveat("rows", f"The counts are partial: {rows} could not be read.")
    if garbled := [x for x in odd if x.undecodable]:
        lost = plural(sum(document.undecodable for document in garbled), "byte")
        yield Caveat(
            "undecodable",
            f"{lost} of {_subject(garbled)} could not be read"
            f" as {_encodings(garbled)}, so words may be cut or missing.",
        )
    if guessed := [x for x in odd if x.guessed]:
        yield Caveat(
            "guessed",
            f"The encoding of {_subject(guessed)} was guessed to be {_encodings(guessed)}."
            " If the words look wrong, count again in another.",
        )


def _subject(documents: list[Document]) -> str:
    first, *others = documents
    return plural(len(documents), "document") if others else _shortened(first.name, 80)


def _encodings(documents: list[Document]) -> str:
    return " or ".join(sorted({document.encoding or "text" for document in documents}))


def _shortened(name: str, most: int) -> str:
    name = valid_unicode(name)
    return name if len(name) <= most else f"{name[: most // 2 - 1]}…{name[-most // 2 :]}"


def distinct_names(names: Iterable[str]) -> list[str]:
    """Names that can be told apart, as valid Unicode: a second x.txt is `x.txt (2)`."""
    labels = [_shortened(name, LONGEST_NAME) for name in names]
    taken = set(labels)
    if len(taken) < len(labels):
        seen: Counter[str] = Counter()
        for index, name in enumerate(labels):
            seen[name] += 1
            if seen[name] > 1:
                while (label := f"{name} ({seen[name]})") in taken:
                    seen[name] += 1
                labels[index] = label
    return labels
