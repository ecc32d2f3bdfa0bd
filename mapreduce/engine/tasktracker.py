"""The TaskTracker: it runs tasks in this process, and uses the disk when memory runs short."""

import threading
from collections.abc import Callable, Sequence

from mapreduce.counting.mapper import map_split
from mapreduce.counts import Counts
from mapreduce.documents import Document, Extent
from mapreduce.engine.namenode import NameNode
from mapreduce.engine.scheduler import Try
from mapreduce.engine.shuffle import Pile, loaded, share_out, summed
from mapreduce.engine.tasks import MapOutput, MapTask, ReduceTask
from mapreduce.kernel.postings import gather
from mapreduce.kernel.ranking import merge, rank
from mapreduce.options import CountOptions, WordOptions, usable_cores

FEWEST_SLOTS = 8
REDUCE_ROOM = 8
"""Reducing takes up to this many times its input's size: the input, a table, a sort, the output."""


class TaskTracker:
    """The back end that needs nothing but the scheduler's own threads."""

    name = "threads"

    def __init__(self) -> None:
        # As in Hadoop, a map task waits for a slot. More at once would only fill the memory.
        self._map_slots = threading.Semaphore(max(FEWEST_SLOTS, 2 * usable_cores()))

    def map(self, task: MapTask, namenode: NameNode, attempt: Try) -> MapOutput[Pile]:
        with self._map_slots:
            attempt.tick()
            attempt.begin_on(attempt.worker)
            output, attempt.spilled_records = share_out(task, map_split(task, attempt.tick))
        return output

    def reduce(self, task: ReduceTask[Pile], attempt: Try) -> Counts:
        return reduce_within_memory(task, reduce_shares, attempt)

    def combine(self, pair: tuple[Counts, Counts], attempt: Try) -> Counts:
        return merge(*pair)

    def notes(self) -> list[str]:
        return []


def reduce_within_memory(
    task: ReduceTask[Pile], reduce: Callable[[list[Counts]], Counts], attempt: Try
) -> Counts:
    """Reduce the task's words at once if they fit in its memory, and else a part at a time."""
    pile = [words for share in task.shares for words in share]
    count = 1 + REDUCE_ROOM * sum(words.nbytes for words in pile) // task.memory
    if count == 1:
        return reduce(loaded(pile))

    from mapreduce.engine import spill

    parts = spill.divided(pile, count, task.reducers, attempt)
    ranked = (reduce(loaded(part)) for part in parts)
    return spill.merge_on_disk(ranked, count, task.memory, attempt)


def reduce_shares(shares: Sequence[Counts]) -> Counts:
    """The reduce task: sum each word's counts over all map tasks, and rank the words."""
    return rank(summed(shares))


def rehearse(text: bytes, counting: CountOptions) -> None:
    """Take a text through every kind of task, so that the kernel for each is loaded."""
    [split] = NameNode([Document("", text=Extent(text, 0, len(text)))], WordOptions()).split(1)
    task = MapTask(split, WordOptions(), counting, follow=("one",))
    output, _ = share_out(task, map_split(task))
    counts = merge(reduce_shares(loaded(output.shares[0])), Counts.from_pairs([]))
    if output.report.entries:
        gather(counts, output.report.entries)
