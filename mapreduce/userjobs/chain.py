"""Runs and times a user's job, or a chain of them. Web, command line and Python all come this way.

The engine is imported where it is used, so that worker processes load it at the same time as we do.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from mapreduce import pipeline
from mapreduce.backends import opened
from mapreduce.context import Context
from mapreduce.documents import Document, File, Input, Pipe
from mapreduce.errors import OptionError
from mapreduce.options import CountOptions, Filters, Options, WordOptions, specs
from mapreduce.pipeline import Corpus
from mapreduce.settings import MIB
from mapreduce.sources.keeping import packed_size, read_inputs
from mapreduce.sources.spool import Spool
from mapreduce.userjobs.program import Program

if TYPE_CHECKING:
    from mapreduce.engine.job import Job
    from mapreduce.engine.tasktracker import Backend
    from mapreduce.timings.speedup import CurvePoint, Timing
    from mapreduce.userjobs.output import JobResult

GIL_LESSON_BYTES = 4 * MIB
"""Enough for the kernel's threads to gain, and little enough for Python to count many times."""


@dataclass(frozen=True)
class Commands:
    """The two ends of a pipeline through `sort`."""

    mapper: str
    reducer: str | None = None


@dataclass(frozen=True)
class Chain:
    """Steps, each of which after the first maps the output of the one before."""

    steps: Sequence[Program | Commands]
    no_combiner: bool = False

    @classmethod
    def load(cls, job: Any, options: Options, no_combiner: bool = False) -> Chain:
        """Load a job or a list of them. Raises OptionError for an option that none can honour."""
        given = list(job) if isinstance(job, list | tuple) else [job]
        if not given:
            raise OptionError("job", "A chain needs at least one job.")
        chain = cls([x if isinstance(x, Commands) else Program(x) for x in given], no_combiner)
        chain._check(options)
        if options.engine.on != "threads":
            for program in chain._programs:
                program.pack()
        return chain

    @property
    def takes_word_options(self) -> bool:
        return any(each.functions.takes_word_options for each in self._programs)

    def wants_rows(self, options: Options) -> bool:
        """Whether the first mapper gets a table's rows, and not the lines of its text."""
        first = self.steps[0]
        return (
            first.functions.wants_rows if isinstance(first, Program) else not options.reading.field
        )

    def jobs(self, options: Options) -> list[Job[Any]]:
        from mapreduce.userjobs.job import FunctionJob
        from mapreduce.userjobs.streaming import StreamJob

        return [
            StreamJob(step.mapper, step.reducer, self.wants_rows(options))
            if isinstance(step, Commands)
            else FunctionJob(step, options.words, not self.no_combiner, follows=number > 0)
            for number, step in enumerate(self.steps)
        ]

    def notes(self) -> list[str]:
        return [
            f"The combiner of {each.name} was not run: there is no reducer to finish its work."
            for each in self._programs
            if each.functions.combiner and not each.functions.reducer
        ]

    @property
    def _programs(self) -> list[Program]:
        return [step for step in self.steps if isinstance(step, Program)]

    def _check(self, options: Options) -> None:
        why = dict.fromkeys([*specs(Filters), *specs(CountOptions)], "it is for counting words")
        why["group_by"] = "it is for counting words"
        if self.wants_rows(options):
            why["field"] = (
                "its mapper gets whole rows. For one field's text, set wants_rows = False"
            )
        why["workers"] = "those services run no code but their own. Use Dask"
        if not self.takes_word_options:
            why |= dict.fromkeys(specs(WordOptions), "its mapper has no `word_options` argument")
        for name in options.chosen():
            if name in why:
                flag = "--" + name.replace("_", "-")
                raise OptionError(name, f"This job cannot take {flag}: {why[name]}.")


def run(chain: Chain, corpus: Corpus, context: Context, explain: bool = False) -> JobResult:
    """`explain` also samples each task's busiest keys, to show how it was done."""
    parts = context.options.engine.reducers or 1
    with _placed(chain, context) as (backend, context), Spool() as between:
        from mapreduce.engine.run import run
        from mapreduce.userjobs.output import JobResult

        first, *rest = chain.jobs(context.options)
        inputs = _spread(corpus.inputs, context, chain.wants_rows(context.options))
        follow = () if explain else None
        outcome = run(first, inputs, context, backend, follow=follow)
        lost = outcome.by_document("undecodable").tolist()
        documents = [x.with_totals(0, n) for x, n in zip(outcome.documents, lost, strict=True)]
        documents = pipeline.accounted(documents, corpus, context)
        notes = [*chain.notes(), *outcome.notes, *corpus.notes]
        notes += corpus.crawl.warnings if corpus.crawl else []
        is_text = isinstance(chain.steps[0], Commands)
        how = parts, corpus.paths, is_text
        result = JobResult(outcome.batches, [outcome.trace], documents, notes, *how)
        calm = context.with_options(context.options.replace(fail_one_map=None, slow_one_map=None))
        for number, job in enumerate(rest, 1):
            pairs = Document(f"step {number}", text=between.add_stream(result.json_lines()))
            outcome = run(job, [pairs], calm, backend, follow=follow)
            traces = [*result.traces, outcome.trace]
            result = replace(result, batches=outcome.batches, traces=traces, is_text=False)
        return result


def to_time(job: Any, options: Options, no_combiner: bool) -> Chain | None:
    """The one job that a timing names, or None for the kernel's count."""
    for name in options.chosen().keys() & {"workers", "dask", "fail_one_map", "slow_one_map"}:
        raise OptionError(
            name, f"A timing runs undisturbed on this machine, so it takes no {name}."
        )
    if isinstance(job, list | tuple):
        raise OptionError("job", "A timing is of one job, and not of a chain.")
    if no_combiner and job is None:
        raise OptionError("no_combiner", "The kernel always combines. Add --job word_count.")
    return None if job is None else Chain.load(job, options, no_combiner)


def read(chain: Chain | None, corpus: Corpus, context: Context) -> list[Document]:
    """The documents with their text kept, so that a job can be timed. No chain means the kernel."""
    whole_rows = bool(chain and chain.wants_rows(context.options))
    documents = read_inputs(corpus.inputs, context, whole_rows)
    return pipeline.accounted(documents, corpus, context)


def sweep(
    chain: Chain | None, documents: Sequence[Document], context: Context, widths: Sequence[int] = ()
) -> list[Timing]:
    """Time one worker against each of these numbers, or against N. No chain means the kernel."""
    with _placed(chain, _here(context)) as (backend, context):
        from mapreduce.timings.measuring import sweep

        if chain:
            job = chain.jobs(context.options)[0]
        else:
            from mapreduce.counting.count import job_for

            job = job_for(context.options)
        return sweep(job, documents, context, widths or [context.options.engine.threads], backend)


def curve(chain: Chain, documents: Sequence[Document], context: Context) -> list[CurvePoint]:
    """The speed-up from one worker to N."""
    with _placed(chain, _here(context)) as (backend, context):
        from mapreduce.timings.measuring import curve

        return curve(chain.jobs(context.options)[0], documents, context, backend)


def gil_lesson(documents: Sequence[Document], context: Context) -> dict[str, Timing]:
    """The start of one text, counted in three ways, each by one worker and by N."""
    documents = list(_first(documents, GIL_LESSON_BYTES))
    context = _here(context.with_options(context.options.replace(by_document=None)))
    plain = Chain.load("word_count", context.options)
    ways = {
        "Python on threads": (plain, "threads"),
        "Python on processes": (plain, "processes"),
        "The kernel on threads": (None, "threads"),
    }
    return {
        name: sweep(chain, documents, context.with_options(context.options.replace(on=on)))[0]
        for name, (chain, on) in ways.items()
    }


@contextmanager
def _placed(chain: Chain | None, context: Context) -> Iterator[tuple[Backend | None, Context]]:
    options = context.options
    if chain and not (options.engine.on or options.engine.dask):
        options = options.replace(on="processes")
    if chain and isinstance(chain.steps[0], Commands):
        # As in Hadoop. A command sees all its task's keys, so their number may change the output.
        options = options.replace(reducers=options.engine.reducers or 1)
    with opened(context.with_options(options)) as place:
        yield place


def _here(context: Context) -> Context:
    """A timing is of this machine's cores, wherever the job itself ran."""
    return context.with_options(context.options.replace(dask=None, workers=None))


def _first(documents: Sequence[Document], size: int) -> Iterator[Document]:
    """The documents as far as the last end of a line, or else of a word, within `size` bytes."""
    for document in documents:
        if (text := document.text) and text.size > size:
            head = text.read(0, size)
            end = head.rfind(b"\n") + 1 or head.rfind(b" ") + 1 or size
            if document.row_index is not None:
                from mapreduce.sources.kept_rows import KeptRows

                end = KeptRows(document).row_start(size) or text.size
            yield document._replace(text=text._replace(end=text.start + end))
            return
        size -= text.size if text else 0
        yield document


def _spread(inputs: Sequence[Input], context: Context, whole_rows: bool) -> list[Input]:
    """Read ahead what would go whole to one map task and leave the others idle.

    Reading is quick beside a mapper in Python, and text that has been kept can be cut.
    """
    from mapreduce.sources.sharing import shared

    n = context.options.engine.threads
    share = packed_size(inputs) // n

    def is_lopsided(input: Input) -> bool:
        if isinstance(input, File):
            return input.size > share // 2 and not shared(input, context)
        return isinstance(input, Pipe)

    spread: list[Input] = []
    for input in inputs:
        is_kept = n > 1 and is_lopsided(input)
        spread += read_inputs([input], context, whole_rows) if is_kept else [input]
    return spread
