"""Times the same job on the same splits with different numbers of threads."""

from collections.abc import Sequence
from typing import Any

from mapreduce.context import Context
from mapreduce.documents import Document
from mapreduce.engine.job import Job
from mapreduce.engine.run import run
from mapreduce.engine.tasktracker import Backend
from mapreduce.engine.usage import GilProbe
from mapreduce.options import Options, usable_cores
from mapreduce.timings.speedup import CurvePoint, Timing
from mapreduce.trace import Trace

_BUDGET_SECONDS = 0.5
_CURVE_POINTS = 12


def timing(
    job: Job[Any], documents: Sequence[Document], context: Context, backend: Backend | None = None
) -> Timing:
    """One thread against N."""
    return sweep(job, documents, context, [context.options.engine.threads], backend)[0]


def curve(
    job: Job[Any], documents: Sequence[Document], context: Context, backend: Backend | None = None
) -> list[CurvePoint]:
    """From one thread to N: every number, or a dozen of them spread evenly on a log scale."""
    n = context.options.engine.threads
    spread = {round(n ** (i / (_CURVE_POINTS - 1))) for i in range(_CURVE_POINTS)}
    widths = sorted(spread) if n > _CURVE_POINTS else list(range(1, n + 1))
    timings = sweep(job, documents, context, widths, backend)
    return [CurvePoint(each.threads, each.multi_seconds, each.speedup) for each in timings]


def sweep(
    job: Job[Any],
    documents: Sequence[Document],
    context: Context,
    widths: Sequence[int],
    backend: Backend | None = None,
) -> list[Timing]:
    """Each of these numbers of threads against one, all on the same N splits."""
    sides = [1, *widths] if len(widths) == 1 else sorted({1, *widths})
    runs, equal, gil_share = _race(job, documents, context, sides, backend)
    by_width = dict(zip(sides, runs, strict=True))
    return [
        Timing(
            threads=width,
            cores=usable_cores(),
            bytes=sum(document.text.size for document in documents if document.text),
            total_words=runs[0][0].counters["map_output_records"],
            single_runs=[trace.seconds for trace in runs[0]],
            multi_runs=[trace.seconds for trace in by_width[width]],
            counts_equal=equal,
            single_trace=_median_run(runs[0]),
            multi_trace=_median_run(by_width[width]),
            gil_share=gil_share,
        )
        for width in widths
    ]


def undisturbed(options: Options) -> Options:
    """The options without the faults that are brought about on purpose."""
    return options.replace(fail_one_map=False, slow_one_map=False, no_backups=True)


def _race(
    job: Job[Any],
    documents: Sequence[Document],
    context: Context,
    widths: list[int],
    backend: Backend | None,
) -> tuple[list[list[Trace]], bool, float]:
    """Each width's runs, whether all gave the same pairs, and how much of the work held the GIL."""
    context = context.with_options(undisturbed(context.options))
    progress, quiet = context.progress, context.silenced()
    # The first run compiles, starts the workers and fills the file cache. The second, on one
    # thread, has the other side's first touch of memory and says how many rounds fit.
    expected = run(job, documents, context, backend, widths[-1])
    progress.begin("Timing")
    with GilProbe() as probe:
        slowest = run(job, documents, quiet, backend, 1).trace.seconds
    # An odd number makes each median a run that took place, and that can be shown.
    pairs_of_rounds = round(_BUDGET_SECONDS / (2 * len(widths) * slowest))
    rounds = 1 + 2 * min(max(pairs_of_rounds, 2 if slowest < 1 else 1), 4)

    progress.begin("Timing", rounds * len(widths), "runs")
    runs: list[list[Trace]] = [[] for _ in widths]
    equal, order = True, list(range(len(widths)))
    for _ in range(rounds):
        for side in order:
            outcome = run(job, documents, quiet, backend, widths[side])
            runs[side].append(outcome.trace)
            equal &= outcome.has_pairs_of(expected)
            progress.advance()
        order.reverse()
    return runs, equal, probe.share


def _median_run(traces: list[Trace]) -> Trace:
    return sorted(traces, key=lambda trace: trace.seconds)[len(traces) // 2]
