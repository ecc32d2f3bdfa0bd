"""The stages of a user's job, or of a chain of them, and the reading that comes before a timing.

The engine is imported once the worker processes have started, so that they load it while we do.
"""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from mapreduce.backends import opened
from mapreduce.context import Context
from mapreduce.documents import Document, Pipe
from mapreduce.options import ReadOptions
from mapreduce.pipeline import Corpus, accounted
from mapreduce.progress import Progress
from mapreduce.sources.inputs import read_inputs
from mapreduce.trace import Trace
from mapreduce.userjobs.chain import Chain, Commands
from mapreduce.userjobs.mistakes import JobError
from mapreduce.userjobs.program import Program

if TYPE_CHECKING:
    from mapreduce.views.job_parts import Parts
    from mapreduce.views.job_result import JobResult


def run(
    chain: Chain,
    corpus: Corpus,
    context: Context,
    follow: tuple[str, ...] | None = (),
    parts: Parts | None = None,
) -> JobResult:
    """Run each step on the output of the one before.

    Each task notes the values of its busiest keys and of those to `follow`, unless that is None.
    With `parts`, the last step's tasks write the output.
    """
    reading = context.options.reading
    chose_reducers = context.options.engine.reducers is not None
    if parts and parts.format.name == "hadoop" and not chose_reducers:
        context = context.with_options(context.options.replace(reducers=1))
    retrace = partial(_retraced, chain, corpus, context)
    context = context.with_options(chain.with_defaults(context.options))
    with opened(context) as (backend, context), parts.folder if parts else nullcontext():
        from mapreduce.pipeline.steps import run_steps
        from mapreduce.views.how import Code
        from mapreduce.views.job_result import JobResult

        chain, corpus, advice = _examined(chain, corpus, context, reading)
        is_text = isinstance(chain.steps[-1], Commands)
        parts = parts and replace(parts, is_text=is_text)
        try:
            steps = run_steps(
                chain.jobs(context.options), corpus.inputs, context, backend, follow, parts
            )
        except JobError as error:  # How the input was read may be the cause.
            error.advice = advice
            raise
        documents, last = steps[0].documents, steps[-1]
        notes = [
            *chain.notes(context.options),
            *dict.fromkeys(note for step in steps for note in step.notes),
            *corpus.notes_on(documents, context.options),
            *advice,
            *(corpus.crawl.warnings if corpus.crawl else ()),
        ]
        result = JobResult(
            last.batches,
            [step.trace for step in steps],
            accounted(documents, corpus, context),
            notes,
            chose_reducers=chose_reducers,
            paths=corpus.paths,
            is_text=is_text,
            codes=[Code(step.name, step.code) for step in chain.steps],
            retrace=retrace,
        )
        if not parts:
            return replace(result, parts=last.parts)
        parts.commit(last.parts, is_map_only=not last.trace.reduces)
        return replace(result, written=(parts.folder.address, sum(x.pairs for x in last.parts)))


def _retraced(chain: Chain, corpus: Corpus, context: Context, key: str) -> list[Trace]:
    from mapreduce.views.parts import require_unchanged

    require_unchanged(corpus.inputs)
    options = context.options.replace(fail_one_map=None, slow_one_map=None)
    return run(chain, corpus, replace(context, options=options, progress=Progress()), (key,)).traces


def spooled(sources: Iterable[Any], context: Context) -> Corpus:
    """Results of jobs, and other iterables of pairs, as the input of a job."""
    from mapreduce.userjobs.saved import lines_for

    lines = (x.json_lines() if hasattr(x, "json_lines") else lines_for(x) for x in sources)
    return Corpus([Document("pairs", text=context.spool.add_stream(each)) for each in lines])


def _examined(
    chain: Chain, corpus: Corpus, context: Context, asked: ReadOptions
) -> tuple[Chain, Corpus, list[str]]:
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
    return chain, replace(corpus, inputs=inputs), notes


def read(chain: Chain | None, corpus: Corpus, context: Context) -> list[Document]:
    """Read the documents and keep their text, in the form that this job, or the count, takes."""
    if chain:
        context = context.with_options(chain.with_defaults(context.options))
    whole_rows = bool(chain and chain.wants_rows(context.options))
    return accounted(read_inputs(corpus.inputs, context, whole_rows), corpus, context)
