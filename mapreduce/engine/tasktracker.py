"""The TaskTracker: it runs map and reduce tasks in this process."""

from collections.abc import Sequence

from mapreduce.counts import Counts
from mapreduce.documents import Document, Extent
from mapreduce.engine.mapper import map_split
from mapreduce.engine.namenode import NameNode
from mapreduce.engine.tasks import MapOutput, MapTask, Tick
from mapreduce.kernel.postings import gather
from mapreduce.kernel.ranking import merge, rank
from mapreduce.kernel.table import Table
from mapreduce.options import CountOptions, WordOptions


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


def rehearse(text: bytes, counting: CountOptions) -> None:
    """Take a text through every kind of task, so that the kernel for each is loaded."""
    [split] = NameNode([Document("", text=Extent(text, 0, len(text)))], WordOptions()).split(1)
    output = map_split(MapTask(split, WordOptions(), counting, 1, 1, ("one",)), lambda _: None)
    counts = merge(reduce_shares(output.shares), Counts.from_pairs([]))
    if output.report.entries:
        gather(counts, [output.report.entries])
