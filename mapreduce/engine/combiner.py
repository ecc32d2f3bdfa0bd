"""The Combiner: it merges the reducers' ranked lists into one."""

from mapreduce.counts import Counts
from mapreduce.engine.scheduler import Scheduler
from mapreduce.kernel.ranking import merge


def combine(lists: list[Counts], scheduler: Scheduler) -> Counts:
    """Merge two lists at a time, as in a knock-out tournament, so that threads share a round."""
    while len(lists) > 1:
        pairs = list(zip(lists[0::2], lists[1::2], strict=False))
        lists = scheduler.run("combine", lambda pair: merge(*pair), pairs) + lists[2 * len(pairs) :]
    return lists[0]
