"""Times the same job on the same splits with different numbers of threads."""

from collections.abc import Sequence
from statistics import median
from typing import Any

from mapreduce.context import Context
from mapreduce.documents import Document
from mapreduce.engine.job import Job
from mapreduce.engine.run import run
from mapreduce.options import usable_cores
from mapreduce.trace import CurvePoint, Timing, Trace

_BUDGET_SECONDS = 0.5
_CURVE_POINTS = 12


def timing(job: Job[Any], documents: Sequence[Document], context: Context) -> Timing:
    """One thread against N."""
    n = context.options.engine.threads
    (single, multi), equal = _race(job, documents, context, [1, n])
    return Timing(
        threads=n,
        cores=usable_cores(),
        bytes=sum(document.text.size for document in documents if document.text),
        total_words=single[0].counters["map_output_records"],
        single_runs=[trace.seconds for trace in single],
        multi_runs=[trace.seconds for trace in multi],
        counts_equal=equal,
        single_trace=_median_run(single),
        multi_trace=_median_run(multi),
    )


def curve(job: Job[Any], documents: Sequence[Document], context: Context) -> list[CurvePoint]:
    """From one thread to N: every number, or a dozen of them spread evenly on a log scale."""
    n = context.options.engine.threads
    spread = {round(n ** (i / (_CURVE_POINTS - 1))) for i in range(_CURVE_POINTS)}
    widths = sorted(spread) if n > _CURVE_POINTS else list(range(1, n + 1))
    runs, _ = _race(job, documents, context, widths)
    times = [median(trace.seconds for trace in traces) for traces in runs]
    return [CurvePoint(w, time, times[0] / time) for w, time in zip(widths, times, strict=True)]


def _race(
    job: Job[Any], documents: Sequence[Document], context: Context, widths: list[int]
) -> tuple[list[list[Trace]], bool]:
    """Each width's runs, and whether all gave the same counts."""
    context = context.with_options(context.options.replace(fail_one_map=False))
    progress, quiet = context.progress, context.silenced()
    # The first run compiles, loads the kernel and fills the file cache. The second, on one
    # thread, has the other side's first touch of memory and says how many rounds fit.
    expected = run(job, documents, context, threads=widths[-1])
    progress.begin("Timing")
    slowest = run(job, documents, quiet, threads=1).trace.seconds
    # An even number of rounds, in alternating order, lets each side go first equally often.
    pairs_of_rounds = round(_BUDGET_SECONDS / (2 * len(widths) * slowest))
    rounds = 2 * min(max(pairs_of_rounds, 2 if slowest < 2 else 1), 5)

    progress.begin("Timing", rounds * len(widths), "runs")
    runs: list[list[Trace]] = [[] for _ in widths]
    equal, order = True, list(range(len(widths)))
    for _ in range(rounds):
        for side in order:
            outcome = run(job, documents, quiet, threads=widths[side])
            runs[side].append(outcome.trace)
            equal &= outcome.has_pairs_of(expected)
            progress.advance()
        order.reverse()
    return runs, equal


def _median_run(traces: list[Trace]) -> Trace:
    return sorted(traces, key=lambda trace: trace.seconds)[len(traces) // 2]
