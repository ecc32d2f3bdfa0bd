"""Times a job on text that has been read already, so that no figure includes parsing."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from mapreduce.backends import available, opened
from mapreduce.context import Context
from mapreduce.documents import Document
from mapreduce.engine.job import Job
from mapreduce.engine.outcome import Outcome
from mapreduce.engine.run import run
from mapreduce.engine.tasktracker import Backend
from mapreduce.engine.usage import GilProbe
from mapreduce.errors import LexmillError
from mapreduce.options import EngineOptions, Options, usable_cores
from mapreduce.settings import MIB
from mapreduce.sources.kept_rows import KeptRows
from mapreduce.timings.record import CurvePoint, Timing, was_disturbed
from mapreduce.trace import Trace
from mapreduce.userjobs.chain import Chain

GIL_LESSON_BYTES = 4 * MIB
"""Enough for the kernel's threads to gain, and little enough for Python to count many times."""
_BUDGET_SECONDS = 0.5
_CURVE_POINTS = 12
_PAUSE_SECONDS = 0.25


@dataclass(frozen=True)
class Timer:
    """The measurements of one job on one text. The command, Python and the runner all use it."""

    documents: Sequence[Document]
    context: Context
    chain: Chain | None = None
    """A user's job of one step. None means the built-in count."""
    patience: float = 0
    """For so many seconds, a round of the built-in count is repeated if it waited for a core."""

    def timing(self) -> Timing:
        """One thread, or process, against N."""
        return self.sweep([self.context.options.engine.threads])[0]

    def curve(self) -> list[CurvePoint]:
        """From one thread to N: every number, or a dozen of them spread evenly on a log scale."""
        n = self.context.options.engine.threads
        spread = {round(n ** (i / (_CURVE_POINTS - 1))) for i in range(_CURVE_POINTS)}
        timings = self.sweep(sorted(spread) if n > _CURVE_POINTS else range(1, n + 1))
        return [CurvePoint(each.threads, each.multi_seconds, each.speedup) for each in timings]

    def sweep(self, thread_counts: Sequence[int]) -> list[Timing]:
        """Each of these numbers of threads against one, all on the same N splits."""
        # N = 1 alone is timed as two sides, which shows how large the noise is.
        sides = [1, *thread_counts] if len(thread_counts) == 1 else sorted({1, *thread_counts})
        options = self._undisturbed()
        if self.chain:
            options = self.chain.with_defaults(options)
        with opened(self.context.with_options(options)) as (backend, context):
            traces, equal, gil_share, set_aside = self._alternate(sides, context, backend)
        by_threads = dict(zip(sides, traces, strict=True))
        return [
            Timing(
                threads=threads,
                cores=usable_cores(),
                bytes=sum(document.text.size for document in self.documents if document.text),
                total_words=traces[0][0].counters["map_output_records"],
                single_runs=[trace.seconds for trace in traces[0]],
                multi_runs=[trace.seconds for trace in by_threads[threads]],
                counts_equal=equal,
                single_trace=_median_run(traces[0]),
                multi_trace=_median_run(by_threads[threads]),
                gil_share=gil_share,
                runs_set_aside=set_aside,
            )
            for threads in thread_counts
        ]

    def gil(self) -> dict[str, Timing]:
        """The start of the text, counted in three ways, each by one worker and by N."""
        documents = list(_head(self.documents, GIL_LESSON_BYTES))
        own = self.context.options
        options = Options(own.words, engine=EngineOptions(own.engine.n, own.engine.reducers))
        in_python = Chain.load("word_count", options)

        def timed(chain: Chain | None, on: str) -> Timing:
            context = self.context.with_options(options.replace(on=on))
            return Timer(documents, context, chain).timing()

        return {
            "Python on threads": timed(in_python, "threads"),
            "Python on processes": timed(in_python, "processes"),
            "The kernel on threads": timed(None, "threads"),
        }

    def backends(self) -> list[Trace]:
        """Each back end's second run of the same count. The first loads the job and the files."""
        engine, settings = self.context.options.engine, self.context.settings
        progress, quiet = self.context.progress, self.context.silenced()
        job = replace(self, chain=None)._job()

        def second_run(options: Options) -> Outcome[Any]:
            with opened(quiet.with_options(options)) as (backend, context):
                run(job, self.documents, context, backend)
                outcome = run(job, self.documents, context, backend)
            progress.advance()
            return outcome

        progress.begin("Comparing the back ends", len(available()), "back ends")
        same = self._undisturbed().replace(n=engine.threads, on=None)
        expected = second_run(same)
        same, traces = same.replace(reducers=len(expected.trace.reduces)), [expected.trace]
        places = {
            "services": same.replace(workers=engine.workers or settings.workers or "local"),
            "dask": same.replace(dask=engine.dask or settings.dask or "local"),
        }
        for name in available()[1:]:
            outcome = second_run(places[name])
            if not outcome.has_pairs_of(expected):
                problem = f"The counts on {name} differ from the threads'."
                raise LexmillError(" ".join([problem, *outcome.notes]))
            traces.append(outcome.trace)
        return traces

    def _job(self) -> Job[Any]:
        if self.chain:
            return self.chain.jobs(self.context.options)[0]
        from mapreduce.counting.count import job_for  # A user's job need not load the kernel.

        return job_for(self.context.options)

    def _undisturbed(self) -> Options:
        """A timing is of this machine's cores, wherever the job ran, and has no staged faults."""
        return self.context.options.replace(
            workers=None, dask=None, fail_one_map=False, slow_one_map=False, no_backups=True
        )

    def _alternate(
        self, sides: Sequence[int], context: Context, backend: Backend | None
    ) -> tuple[list[list[Trace]], bool, float, int]:
        """Run each number of threads in turn, for several rounds.

        Returns each side's runs, whether all gave the same pairs, the share of the work that held
        the GIL, and how many runs were set aside.
        """
        job, progress, quiet = self._job(), context.progress, context.silenced()
        # Two runs are not timed. The first compiles, starts the workers and fills the file cache.
        # The second warms the one-thread side, and shows how many rounds fit in the budget.
        expected = run(job, self.documents, context, backend, sides[-1])
        progress.begin("Timing")
        with GilProbe() as probe:
            slowest = run(job, self.documents, quiet, backend, 1).trace.seconds
        # An odd number makes each median a run that took place, and that can be shown.
        pairs_of_rounds = round(_BUDGET_SECONDS / (2 * len(sides) * slowest))
        rounds = 1 + 2 * min(max(pairs_of_rounds, 2 if slowest < 1 else 1), 4)

        progress.begin("Timing", rounds * len(sides), "runs")
        traces: list[list[Trace]] = [[] for _ in sides]
        equal, set_aside, order = True, 0, list(range(len(sides)))
        # Processes, and threads that share the GIL, also wait for a core because of each other.
        give_up = time.monotonic() + (0 if self.chain or backend else self.patience)
        while len(traces[0]) < rounds:
            for side in order:
                outcome = run(job, self.documents, quiet, backend, sides[side])
                traces[side].append(outcome.trace)
                equal &= outcome.has_pairs_of(expected)
                progress.advance()
            if time.monotonic() < give_up and was_disturbed([runs[-1] for runs in traces]):
                # The whole round goes, whoever won it, so that neither side is favoured.
                traces = [runs[:-1] for runs in traces]
                set_aside += len(sides)
                progress.advance(-len(sides))
                time.sleep(_PAUSE_SECONDS)
            else:
                order.reverse()
        return traces, equal, probe.share, set_aside


def _median_run(traces: list[Trace]) -> Trace:
    return sorted(traces, key=lambda trace: trace.seconds)[len(traces) // 2]


def _head(documents: Sequence[Document], size: int) -> Iterator[Document]:
    """The first `size` bytes of the documents, cut at the end of a row, a line or a word."""
    for document in documents:
        if (text := document.text) and text.size > size:
            if document.row_index is not None:
                end = KeptRows(document).row_start(size) or text.size
            else:
                head = text.read(0, size)
                end = head.rfind(b"\n") + 1 or head.rfind(b" ") + 1 or size
            yield document._replace(text=text._replace(end=text.start + end))
            return
        size -= text.size if text else 0
        yield document
