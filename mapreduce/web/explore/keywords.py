"""The two sides of a comparison on the server: jobs, their groups, or some of their rows."""

import re
from dataclasses import replace
from typing import Any

from mapreduce.errors import InputError, OptionError
from mapreduce.exports.table import Table
from mapreduce.options import Filters
from mapreduce.options.parts import Part, without
from mapreduce.queue.job import JobRecord
from mapreduce.results.filtering import Filtered
from mapreduce.views.fields import NotKeptError
from mapreduce.views.keywords import compared, saved_reference
from mapreduce.views.stored import Stored
from mapreduce.web.context import jobs
from mapreduce.web.parts import part_of
from mapreduce.web.scans import kept_answer


def keywords_of(
    job: JobRecord, part: Part, filters: Filters, reference: str = "", **asked: Any
) -> Table:
    """The keywords of a part of a job, for the arguments of an address."""
    if not (part.where or reference or "group" in asked):
        part = replace(part, where=job.options.reading.where)

    def count(some: Part) -> Filtered:
        return _side(job, some).filtered(**vars(filters))

    if reference:
        other = reference_job(reference)
        return compared(count, part, _counts_of(other), (job.name, other.name), **asked)
    table = compared(count, part, **asked)
    if _is_outside(job, part) and "group" not in asked:
        table.about["parts"]["reference"] = None
    return table


def _is_outside(job: JobRecord, part: Part) -> bool:
    """Whether the part, or its rest, may have rows that the job's own conditions left out."""
    return without(part.where, *job.options.reading.conditions) != list(part.where)


def _side(job: JobRecord, part: Part) -> Filtered:
    """A comparison may need what the result did not keep. The job's files are then read again."""
    if part.where == job.options.reading.where:
        return part_of(job, replace(part, where=()))
    if not (job.inputs.files and _is_outside(job, part)):
        try:
            return part_of(job, part)
        except NotKeptError:
            if not job.inputs.files:
                raise
    return Stored(kept_answer(job, vars(part), "recount"))


def reference_job(typed: str) -> JobRecord:
    linked = re.search(r"/jobs/([^/?#]+)", typed)
    if not (job := jobs().get(linked[1] if linked else typed.strip())):
        raise OptionError("reference", "There is no job with that link or id on this server.")
    return job


def _counts_of(reference: JobRecord) -> Filtered:
    """A job as a reference. If all that it was given is a frequency list, that list's counts."""
    result, files = reference.stored, reference.inputs.received
    if len(files) != 1:
        return result
    path = reference.folder / "input" / files[0].file
    try:
        saved = saved_reference([path])
    except InputError as error:
        raise InputError(str(error).replace(str(path), reference.name)) from None
    if saved is None:
        return result
    saved.notes = [note.replace(str(path), reference.name) for note in saved.notes]
    return saved
