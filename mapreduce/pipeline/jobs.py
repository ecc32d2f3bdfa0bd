"""The stages of a user's job, or of a chain of them, and the reading that comes before a timing.

The engine is imported once the worker processes have started, so that they load it while we do.
"""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from mapreduce.backends import opened
from mapreduce.context import Context
from mapreduce.documents import Document, Pipe
from mapreduce.options import ReadOptions
from mapreduce.pipeline import Corpus, accounted
from mapreduce.sources.inputs import read_inputs
from mapreduce.spool import Spool
from mapreduce.userjobs.chain import Chain, Commands
from mapreduce.userjobs.program import Program

if TYPE_CHECKING:
    from mapreduce.views.job_parts import Parts
    from mapreduce.views.job_result import JobResult


def run(
    chain: Chain,
    corpus: Corpus,
    context: Context,
    explain: bool = False,
    parts: Parts | None = None,
) -> JobResult:
    """Run each step on the output of the one before. `explain` samples each task's busiest keys.

    With `parts`, the last step's tasks write the output.
    """
    reading = context.options.reading
    chose_reducers = context.options.engine.reducers is not None
    if parts and parts.format.name == "hadoop" and not chose_reducers:
        context = context.with_options(context.options.replace(reducers=1))
    context = context.with_options(chain.with_defaults(context.options))
    with (
        opened(context) as (backend, context),
        Spool() as between,
        parts.folder if parts else nullcontext(),
    ):
        from mapreduce.engine.run import run
        from mapreduce.views.job_result import JobResult

        chain, corpus = _examined(chain, corpus, context, reading)
        first, *rest = chain.jobs(context.options)
        follow = () if explain else None
        is_text = isinstance(chain.steps[-1], Commands)
        parts = parts and replace(parts, is_text=is_text)
        outcome = run(first, corpus.inputs, context, backend, None, follow, None if rest else parts)
        notes = [
            *chain.notes(context.options),
            *outcome.notes,
            *corpus.notes_on(outcome.documents, context.options),
        ]
        notes += corpus.crawl.warnings if corpus.crawl else []
        result = JobResult(
            outcome.batches,
            [outcome.trace],
            accounted(outcome.documents, corpus, context),
            notes,
            chose_reducers=chose_reducers,
            paths=corpus.paths,
            is_text=isinstance(chain.steps[0], Commands),
        )
        no_faults = context.options.replace(fail_one_map=None, slow_one_map=None)
        for number, job in enumerate(rest, 1):
            pairs = Document(f"step {number}", text=between.add_stream(result.json_lines()))
            its_parts = parts if number == len(rest) else None
            outcome = run(
                job, [pairs], context.with_options(no_faults), backend, None, follow, its_parts
            )
            notes += (note for note in outcome.notes if note not in notes)
            traces = [*result.traces, outcome.trace]
            result = replace(result, batches=outcome.batches, traces=traces, is_text=False)
        if not parts:
            return replace(result, parts=outcome.parts)
        parts.commit(outcome.parts, first.is_map_only)
        return replace(result, written=(parts.folder.address, sum(x.pairs for x in outcome.parts)))


def spooled(sources: Iterable[Any], context: Context) -> Corpus:
    """Results of jobs, and other iterables of pairs, as the input of a job."""
    from mapreduce.userjobs.saved import lines_for

    lines = (x.json_lines() if hasattr(x, "json_lines") else lines_for(x) for x in sources)
    return Corpus([Document("pairs", text=context.spool.add_stream(each)) for each in lines])


def _examined(
    chain: Chain, corpus: Corpus, context: Context, asked: ReadOptions
) -> tuple[Chain, Corpus]:
    """Look at the start of a saved output, whether or not the user said that it is one."""
    from mapreduce.userjobs import saved

    inputs, notes = corpus.inputs, list[str]()
    if asked.as_ == "pairs" and isinstance(chain.steps[0], Program):
        # A pipe cannot be read twice.
        kept = (read_inputs([x], context) if isinstance(x, Pipe) else [x] for x in inputs)
        inputs = [input for some in kept for input in some]
        keys_are_text, notes = saved.keys_are_text(inputs, context)
        chain = replace(chain, keys_are_text=keys_are_text)
    elif context.options.reading == ReadOptions() and chain.wants_rows(context.options):
        notes = list(saved.notes_on_tables(inputs, context))
    return chain, replace(corpus, inputs=inputs, notes=[*corpus.notes, *notes])


def read(chain: Chain | None, corpus: Corpus, context: Context) -> list[Document]:
    """Read the documents and keep their text, in the form that this job, or the count, takes."""
    if chain:
        context = context.with_options(chain.with_defaults(context.options))
    whole_rows = bool(chain and chain.wants_rows(context.options))
    return accounted(read_inputs(corpus.inputs, context, whole_rows), corpus, context)
