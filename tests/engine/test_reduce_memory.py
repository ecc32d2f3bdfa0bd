"""A reduce task goes to disk only if its pairs would not fit in its memory."""

import pytest

from mapreduce.counting.word_count import WordCount
from mapreduce.counts import Counts
from mapreduce.engine.shuffle import loaded
from mapreduce.engine.tasktracker import ReduceTask
from mapreduce.options import WordOptions
from mapreduce.progress import Progress


@pytest.mark.parametrize(
    ("key_bytes", "times", "spills"), [(130, 5, False), (130, 3, True), (8, 5, True)]
)
def test_long_keys_need_less_room_for_their_size_than_short_ones(key_bytes, times, spills):
    pairs = Counts.from_pairs((f"{number:0{key_bytes}}", 1) for number in range(2000))
    task = ReduceTask(WordCount(WordOptions()), [[pairs]], 1, times * pairs.nbytes)
    output, spilled = task.run(Progress())
    assert [pair for batch in loaded(output.batches) for pair in batch] == list(pairs)
    assert bool(spilled) == spills
