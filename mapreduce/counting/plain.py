"""The plain form, for curl and for services in other languages: counts as JSON objects."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any
from urllib.parse import urlencode

import numpy as np

from mapreduce import rules
from mapreduce.counts import Counts, Index, Integers, Postings
from mapreduce.engine.frames import MAX_COUNT, FormError, require
from mapreduce.engine.job import Counters
from mapreduce.engine.scheduler import TaskError
from mapreduce.options import Options, WordOptions

_NO_WORD = re.compile("[\t\n\r\ud800-\udfff]|^$")


@dataclass(frozen=True)
class PlainForm:
    """Counts with services that can only turn a text into counts, and perhaps sum those."""

    words: WordOptions
    ngram: int
    by_document: bool = False

    def map(
        self,
        text: bytes,
        ends: Integers,
        documents: Integers,
        counters: Counters,
        post: Callable[[str, bytes], bytes],
    ) -> Iterator[Counts | Index]:
        """Have each record counted by itself, and work out here what the plain form leaves out."""
        if self.ngram > 1 or self.words.pattern is not None:
            raise TaskError("It speaks only the plain form, which has no phrases and no pattern.")
        query = urlencode(Options(words=self.words).chosen())
        for id, (start, end) in zip(documents.tolist(), pairwise([0, *ends.tolist()]), strict=True):
            # The line feed after a record is ours, and ends only a line left open.
            is_whole = end <= len(text)
            record = text[start : end - is_whole]
            lines = record.count(b"\n") + record.count(b"\r") - record.count(b"\r\n")
            lines += is_whole and record[-1:] not in (b"", b"\n", b"\r")
            decoded, undecodable = rules.decoded(record)
            words = (
                unpack_counts(post(query, decoded.encode())) if record else Counts.from_pairs([])
            )
            counters.totals["map_input_records"] += lines
            counters.add("words", [id], [words.total])
            counters.add("undecodable", [id], [undecodable])
            postings = Postings(np.arange(len(words) + 1), np.full(len(words), id), words.counts)
            yield Index(words, postings) if self.by_document else words

    def sum(self, lists: Iterable[Counts], post: Callable[[bytes], bytes]) -> Counts:
        """Have lists summed. A JSON object need not be in order, so neither is this."""
        return unpack_counts(post(_dumped({"parts": [dict(words) for words in lists]})))


def pack_counts(words: Counts) -> bytes:
    return _dumped({"counts": dict(words)})


def unpack_counts(message: bytes) -> Counts:
    return _words(_member(message, "counts"))


def unpack_parts(message: bytes) -> list[Counts]:
    parts = _member(message, "parts")
    require(isinstance(parts, list), 'its "parts" must be a list')
    lists = [_words(part) for part in parts]
    require(sum(words.total for words in lists) <= MAX_COUNT, "the counts are too large")
    return lists


def _dumped(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode() + b"\n"


def _member(message: bytes, name: str) -> Any:
    try:
        value = json.loads(message, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise FormError(f"The message is not JSON: {error}.") from None
    require(isinstance(value, dict) and name in value, f'it must be an object with "{name}"')
    return value[name]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    require(len(members) == len(pairs), "an object has the same key twice")
    return members


def _words(counts: Any) -> Counts:
    require(isinstance(counts, dict), 'counts must be an object such as {"word": 1}')
    if wrong := [word for word in counts if _NO_WORD.search(word)]:
        require(False, f"{wrong[0][:40]!r} is empty, or has a tab, a line break or a surrogate")
    whole = all(type(count) is int and count > 0 for count in counts.values())
    require(whole, "each count must be a whole number, 1 or more")
    require(sum(counts.values()) <= MAX_COUNT, "the counts are too large")
    return Counts.from_pairs(counts.items())
