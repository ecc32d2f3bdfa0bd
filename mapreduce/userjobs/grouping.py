"""All of a job whose pairs are Python objects, but for its map and reduce functions."""

import pickle
from collections.abc import Mapping, Sequence
from typing import Any

import cloudpickle

from mapreduce.engine.job import UNLIMITED, Job
from mapreduce.progress import Progress
from mapreduce.trace import Sample
from mapreduce.userjobs.lines import LineCuts
from mapreduce.userjobs.pairs import Mapped, Reduced, Share, busiest, grouped, shared_out

KEY_BYTES = 250
"""What a key takes in a map task: itself, its list and its place in the dict."""


class GroupingJob(Job[Any]):
    """A map task's pairs are Mapped, then Shares, and at last Reduced."""

    doing = "Running"
    cuts = LineCuts()
    read_ahead_bytes = UNLIMITED
    """Reading is quick beside a mapper in Python."""

    def prepare(self, progress: Progress) -> None:
        """Nothing is compiled."""

    def partition(self, pairs: Mapped | Share, parts: int) -> list[Share]:
        groups = pairs.groups if isinstance(pairs, Mapped) else grouped([pairs])
        return shared_out(groups, parts, pairs.is_plain)

    def aggregate(self, batches: Sequence[Share]) -> Share:
        groups = grouped(batches)
        return Share.of(list(groups), list(groups.values()), all(x.is_plain for x in batches))

    def merge(self, left: Reduced, right: Reduced) -> Reduced:
        return left.merged(right)

    def sort_key(self, pairs: Reduced, row: int) -> Any:
        return pairs.rank(row)

    def pack(self, pairs: Mapped | Share | Reduced) -> bytes:
        return bytes(cloudpickle.dumps(pairs))

    def unpack(self, message: bytes | memoryview) -> Any:
        return pickle.loads(message)

    def counters_of(self, reduced: Reduced) -> Mapping[str, int]:
        return reduced.counters

    def sample(self, pairs: Mapped | Reduced, follow: Sequence[str]) -> Sample:
        """The keys with the most pairs in the shuffle, and how many each has."""
        return pairs.busiest if isinstance(pairs, Reduced) else busiest(pairs.groups)
