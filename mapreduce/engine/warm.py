"""Gets the kernel compiled and loaded before anything is timed."""

from contextlib import suppress

from mapreduce.counts import Counts
from mapreduce.documents import Document, Extent
from mapreduce.engine.mapper import map_split
from mapreduce.engine.namenode import NameNode
from mapreduce.engine.tasks import MapTask
from mapreduce.engine.tasktracker import reduce_shares
from mapreduce.kernel.compiler import CACHE_FOLDER
from mapreduce.kernel.postings import gather
from mapreduce.kernel.ranking import merge
from mapreduce.options import CountOptions, WordOptions
from mapreduce.progress import COMPILING, Progress

_TEXT = "One map, one reduce: 猫.".encode()
_compiled = False


def compile_once(progress: Progress) -> None:
    """Compile what a plain count needs, and say so, unless this machine has done it before."""
    global _compiled
    done = CACHE_FOLDER / "compiled"
    if not _compiled and not done.exists():
        from filelock import FileLock

        progress.begin(COMPILING)
        # Where nothing can be written, Numba compiles on demand in each process instead.
        with suppress(OSError), FileLock(CACHE_FOLDER / "lock"):
            _exercise(CountOptions())
            done.touch()
    _compiled = True


def warm() -> None:
    """Load the kernel for every kind of count."""
    compile_once(Progress())
    _exercise(CountOptions(ngram=2, by_document=True))


def _exercise(counting: CountOptions) -> None:
    document = Document("", text=Extent(_TEXT, 0, len(_TEXT)))
    [split] = NameNode([document], WordOptions()).split(1)
    output = map_split(MapTask(split, WordOptions(), counting, 1, 1, ("one",)), lambda _: None)
    counts = merge(reduce_shares(output.shares), Counts.from_pairs([]))
    if output.report.entries:
        gather(counts, [output.report.entries])
