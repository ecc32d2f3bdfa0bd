"""A user's job, or a chain of them, as jobs that the engine can run.

The adapters load the engine, so they are imported only once the worker processes have started.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from mapreduce.errors import OptionError
from mapreduce.options import Options, conflicts
from mapreduce.userjobs.mistakes import JobError
from mapreduce.userjobs.program import Program
from mapreduce.userjobs.supplies import Supplies

if TYPE_CHECKING:
    from mapreduce.engine.job import Job


@dataclass(frozen=True)
class Commands:
    """A mapper and a reducer that are shell commands, as in Hadoop Streaming."""

    mapper: str
    reducer: str | None = None
    combiner: str | None = None

    @property
    def name(self) -> str:
        return f"`{self.mapper}`"

    @property
    def code(self) -> str:
        roles = (role for role in ("mapper", "combiner", "reducer") if role in self.roles)
        return "\n".join(f"{role}: {getattr(self, role)}" for role in roles)

    @property
    def roles(self) -> frozenset[str]:
        return frozenset(role for role, command in vars(self).items() if command)


@dataclass(frozen=True)
class Chain:
    """Steps, each of which after the first maps the output of the one before."""

    steps: Sequence[Program | Commands]
    no_combiner: bool = False
    supplies: Supplies = field(default_factory=Supplies)
    takes_pairs: bool = False
    """The first step's input is pairs too."""
    keys_are_text: bool = False
    """In that input, if it is tsv, a key such as 7 is a string."""

    @classmethod
    def load(
        cls,
        job: object,
        options: Options,
        no_combiner: bool = False,
        supplies: Supplies | None = None,
        has_pairs: bool = False,
    ) -> Chain:
        """Load a job or a list of them. Raises OptionError for an option that none can honour."""
        given = list(job) if isinstance(job, list | tuple) else [job]
        if not given:
            raise OptionError("job", "A chain needs at least one job.")
        steps = [x if isinstance(x, Commands) else Program(x) for x in given]
        takes_pairs = has_pairs or options.reading.as_ == "pairs"
        chain = cls(steps, no_combiner, supplies or Supplies(), takes_pairs)
        conflicts.check_job(options, chain.wants_rows(options), chain.takes_word_options)
        first = steps[0]
        if takes_pairs:
            conflicts.check_pairs(options)
        elif "mapper" not in first.roles:
            raise JobError(
                f"The job {first.name} has no mapper. It needs: def mapper(name, line)."
                " Only a step that takes pairs, after --then or with --as pairs, can do without."
            )
        if options.engine.on != "threads":
            for program in chain._programs:
                program.check_sendable()
        return chain

    @classmethod
    def to_time(
        cls, job: object, options: Options, no_combiner: bool, supplies: Supplies
    ) -> Chain | None:
        """Load the one job that a timing names. None, for the built-in count, stays None."""
        conflicts.check_timing(options)
        if isinstance(job, list | tuple):
            raise OptionError("job", "A timing is of one job, and not of a chain.")
        if no_combiner and job is None:
            raise OptionError("no_combiner", "The kernel always combines. Add `job=word_count`.")
        if job is None and (supplies.params or supplies.files):
            raise OptionError("job", "`param` and `file` are for a job of your own. Add `job`.")
        return None if job is None else cls.load(job, options, no_combiner, supplies)

    @property
    def takes_word_options(self) -> bool:
        return any(each.takes_word_options for each in self._programs)

    def wants_rows(self, options: Options) -> bool:
        """Whether the first mapper gets a table's rows, and not the lines of its text."""
        first = self.steps[0]
        return first.wants_rows if isinstance(first, Program) else not options.reading.field

    def with_defaults(self, options: Options) -> Options:
        """The options, with what a user's job does where they are silent."""
        first = self.steps[0]
        reads_lines = isinstance(first, Program) and first.is_mrjob and not options.reading.as_
        if self.takes_pairs or reads_lines:
            options = options.replace(as_="text")
        if not (options.engine.on or options.engine.dask):
            options = options.replace(on="processes")
        if isinstance(first, Commands) and options.engine.reducers is None:
            # As in Hadoop. A command sees all its task's keys, so more may change its output.
            options = options.replace(reducers=1)
        return options

    def jobs(self, options: Options) -> list[Job[Any]]:
        from mapreduce.userjobs.job import FunctionJob
        from mapreduce.userjobs.shell import Shell
        from mapreduce.userjobs.streaming import StreamJob

        shared: dict[str, Any] = {"supplies": self.supplies, "reducers": options.engine.reducers}
        return [
            StreamJob(
                step.mapper,
                step.reducer,
                step.combiner if step.reducer and not self.no_combiner else None,
                self.wants_rows(options),
                # A cluster's machines have their own folders, and are told no secrets.
                Shell() if options.engine.dask in (None, "local") else None,
                **shared,
            )
            if isinstance(step, Commands)
            else FunctionJob(
                step,
                options.words,
                combines=not self.no_combiner,
                follows=number > 0 or self.takes_pairs,
                keys_are_text=self.keys_are_text,
                **shared,
            )
            for number, step in enumerate(self.steps)
        ]

    def notes(self, options: Options) -> Iterator[str]:
        is_unused = all(isinstance(x, Program) and not x.takes_context for x in self.steps)
        if is_unused and (self.supplies.params or self.supplies.files):
            yield "`param` and `file` had no effect: no function of the job takes `context`."
        for step in self.steps:
            if isinstance(step, Program) and step.unsendable:
                yield f"The tasks had to share the state of {step.name}: {step.unsendable}."
            if options.engine.reducers == 0:
                if unused := [x for x in ("reducer", "combiner", "partitioner") if x in step.roles]:
                    yield f"With `reducers=0`, the {unused[0]} of {step.name} was not run."
            elif "combiner" in step.roles and "reducer" not in step.roles:
                why = "there is no reducer to finish its work"
                yield f"The combiner of {step.name} was not run: {why}."

    @property
    def _programs(self) -> list[Program]:
        return [step for step in self.steps if isinstance(step, Program)]
