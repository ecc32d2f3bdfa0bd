"""The TaskTracker: it runs map and reduce tasks in this process."""

from collections.abc import Sequence

from mapreduce.counts import Counts
from mapreduce.engine.mapper import map_split
from mapreduce.engine.tasks import MapOutput, MapTask, Tick
from mapreduce.kernel.ranking import rank
from mapreduce.kernel.table import Table


class TaskTracker:
    """The back end that needs nothing but the scheduler's own threads."""

    name = "threads"

    def map(self, task: MapTask, tick: Tick) -> MapOutput[Counts]:
        return map_split(task, tick)

    def reduce(self, shares: Sequence[Counts]) -> Counts:
        return reduce_shares(shares)


def reduce_shares(shares: Sequence[Counts]) -> Counts:
    """The reduce task: sum each word's counts over all map tasks, and rank the words."""
    table = Table(max(map(len, shares), default=0))
    for share in shares:
        table.add(share)
    return rank(table.contents())
