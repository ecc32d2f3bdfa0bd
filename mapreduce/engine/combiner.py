"""The Combiner: it merges the reducers' ranked lists into one."""

from typing import Any

from mapreduce.counts import Counts
from mapreduce.engine.scheduler import Scheduler, Try
from mapreduce.engine.tasks import Backend


def combine(
    lists: list[Counts], backend: Backend[Any], scheduler: Scheduler, memory: int
) -> Counts:
    """Merge two lists at a time, as in a knock-out tournament, so that threads share a round."""
    # The reducers' lists, one round's and the next round's are all held at once.
    if len(lists) > 1 and 4 * sum(words.nbytes for words in lists) > memory:
        from mapreduce.engine.spill import merge_on_disk

        def merge_all(lists: list[Counts], attempt: Try) -> Counts:
            return merge_on_disk(iter(lists), len(lists), memory, attempt)

        lists = scheduler.assign("combine", merge_all, [lists])
    while len(lists) > 1:
        pairs = list(zip(lists[0::2], lists[1::2], strict=False))
        lists = scheduler.assign("combine", backend.combine, pairs) + lists[2 * len(pairs) :]
    return lists[0]
