"""Runs the steps of a chain, each on the output of the one before."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from mapreduce.context import Context
from mapreduce.documents import Document, Input
from mapreduce.engine.delivery import Destination, StepLostError
from mapreduce.engine.job import Job
from mapreduce.engine.outcome import Outcome
from mapreduce.engine.run import run
from mapreduce.engine.scheduler import TRIES
from mapreduce.engine.tasktracker import Backend, ClusterBackend
from mapreduce.spool import Spool
from mapreduce.userjobs.streaming import StreamJob
from mapreduce.views.job_pairs import json_lines


def run_steps(
    jobs: Sequence[Job[Any]],
    inputs: Sequence[Input],
    context: Context,
    backend: Backend | None,
    follow: tuple[str, ...] | None,
    destination: Destination | None,
) -> list[Outcome[Any]]:
    """Each step's outcome. Only the last has its pairs, unless they go to the destination.

    On a cluster, the pairs between two steps stay with the workers. A worker that is lost held
    some of every step's, so the chain then starts again.
    """
    done: list[Outcome[Any]] = []
    losses: list[str] = []
    with Spool() as between:
        while True:
            job, is_last = jobs[len(done)], len(done) == len(jobs) - 1
            as_lines, shelves = partial(json_lines, is_text=isinstance(job, StreamJob)), None
            if isinstance(backend, ClusterBackend) and not is_last:
                from mapreduce.backends.dask_chain import OnShelves

                shelves = OnShelves(job, context.settings.task_seconds, as_lines)
            try:
                where = destination if is_last else shelves
                outcome = run(job, inputs, context, backend, None, follow, where)
            except StepLostError as error:
                losses.append(f"{error} The chain was started again.")
                if len(losses) == TRIES:
                    raise
                inputs, done = done[0].inputs, []  # Unlike a pipe, these can be read again.
                continue
            if is_last:
                return [*done, replace(outcome, notes=[*outcome.notes, *losses])]
            done.append(replace(outcome, batches=[], parts=()))
            name = f"step {len(done)}"
            if shelves:
                inputs = shelves.inputs(name, outcome.parts)
            else:
                inputs = [Document(name, text=between.add_stream(as_lines(outcome.batches)))]
            del outcome  # Or its pairs would stay in memory through the next step.
            no_faults = context.options.replace(fail_one_map=None, slow_one_map=None)
            context = context.with_options(no_faults)
