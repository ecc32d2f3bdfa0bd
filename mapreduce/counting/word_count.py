"""Word count as the kernel does it. `jobs/word_count.py` is the same job in plain Python."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any, ClassVar

from mapreduce.counting import plain, wire
from mapreduce.counting.mapper import Mapper
from mapreduce.counts import Counts
from mapreduce.engine.chunks import read_chunks
from mapreduce.engine.job import Chunk, Counters, Job, P, Resources, SharedMerge
from mapreduce.kernel.columns import partition, row_of
from mapreduce.kernel.loader.compiler import CACHE_FOLDER
from mapreduce.kernel.merging import merge, merge_in_ranges
from mapreduce.kernel.ranking import rank
from mapreduce.kernel.table import summed
from mapreduce.options import WordOptions
from mapreduce.progress import COMPILING, Progress
from mapreduce.rules.cuts import WordCuts
from mapreduce.sources.blocks import Block, Labels, fill_from_memory
from mapreduce.trace import Sample

SAMPLE_SIZE = 8
_COMPILED_MARK = CACHE_FOLDER / "compiled"
_is_loaded = False


def is_compiled() -> bool:
    """Whether the kernel has been compiled on this machine."""
    return _is_loaded or _COMPILED_MARK.exists()


@dataclass(frozen=True)
class KernelJob(Job[P]):
    """A job that has the kernel cut its text into words."""

    words: WordOptions
    doing: ClassVar[str] = "Counting"

    def prepare(self, progress: Progress) -> None:
        """Compile the kernel, and say so, unless this machine has done it before."""
        global _is_loaded
        if not is_compiled():
            from filelock import FileLock  # Slow to load, and wanted only once.

            progress.begin(COMPILING)
            # Where nothing can be written, each process compiles for itself.
            with ExitStack() as held:
                with suppress(OSError):
                    held.enter_context(FileLock(CACHE_FOLDER / "lock"))
                rehearse()
                with suppress(OSError):
                    _COMPILED_MARK.touch()
        _is_loaded = True


class SummingJob(KernelJob[Counts]):
    """All but the map function of a job whose pairs are words and counts, to be summed."""

    only_sums: ClassVar[bool] = True

    def partition(self, pairs: Counts, parts: int) -> list[Counts]:
        return partition(pairs, parts)

    def aggregate(self, batches: Sequence[Counts]) -> Counts:
        return summed(batches)[0]

    def reduce(self, batches: Sequence[Counts]) -> Counts:
        return rank(self.aggregate(batches))

    def merge(self, left: Counts, right: Counts) -> Counts:
        return merge(left, right)[0]

    def shared_merge(self, left: Counts, right: Counts, threads: int) -> SharedMerge[Counts]:
        merged, _, steps = merge_in_ranges(left, right, threads)
        return SharedMerge(merged, steps)

    def sort_key(self, pairs: Counts, row: int) -> tuple[int, bytes]:
        return pairs.sort_key(row)

    def pack(self, pairs: Counts) -> bytes:
        return wire.pack_counts(pairs)

    def unpack(self, message: bytes | memoryview) -> Counts:
        return wire.unpack_counts(message)

    def sample(self, pairs: Counts, follow: Sequence[str]) -> Sample:
        rows = {word: row_of(pairs, word) for word in follow}
        followed = {word: int(pairs.counts[row]) for word, row in rows.items() if row >= 0}
        return dict(list((followed | dict(pairs[:SAMPLE_SIZE])).items())[:SAMPLE_SIZE])


@dataclass(frozen=True)
class WordCount(SummingJob):
    """Counts words, or phrases of `ngram` words. The commonest come first."""

    ngram: int = 1

    @property
    def cuts(self) -> WordCuts:
        return WordCuts(self.words, self.ngram - 1)

    def map(
        self, chunks: Iterator[Chunk], resources: Resources, counters: Counters
    ) -> Iterator[Counts]:
        return Mapper(self.words, self.ngram, resources, counters).map(chunks, Mapper.words)

    @property
    def plain_form(self) -> plain.PlainForm:
        return plain.PlainForm(self.words, self.ngram)


def rehearse(job: Job[Any] | None = None) -> None:
    """Take a text through every step of a job, so that the kernel for each is loaded."""
    job = job or WordCount(WordOptions())
    text = "One map, one reduce: 猫.\n".encode()
    [chunk] = read_chunks([Block(fill_from_memory(text), [0])], job.cuts, 64, 0, Labels())
    [pairs] = job.map(iter([chunk]), Resources(len(text)), Counters())
    reduced = [job.reduce([share]) for share in job.partition(pairs, 2)]
    job.sample(job.merge(*reduced), ["one"])
