"""The two sides of a comparison on the server: jobs, their groups, or some of their rows."""

import re
from collections.abc import Sequence
from typing import Any

from mapreduce.errors import InputError, OptionError
from mapreduce.exports.table import Table
from mapreduce.options import ReadOptions
from mapreduce.queue.job import JobRecord
from mapreduce.results.filtering import Filtered
from mapreduce.views.keywords import any_value, group_of, keywords, rest_of, saved_reference
from mapreduce.views.stored import Stored
from mapreduce.web.context import jobs
from mapreduce.web.scans import kept_answer


def compared(
    job: JobRecord, result: Filtered, reference: str = "", where: Sequence[str] = (), **asked: Any
) -> Table:
    """The keywords of a job's filtered result, for the arguments of an address."""
    if where and "group" in asked:
        raise OptionError("where", "Where and group both choose a part. Give one of them.")
    if not (where or reference or "group" in asked):
        where = job.options.reading.where
    name = ", ".join(where or asked.get("group", [job.name]))
    if where:
        result = _part(job, where).filtered(**vars(result.options.filters))
    if reference:
        other = reference_job(reference)
        return keywords(result, _counts_of(other), names=(name, other.name), **asked)
    if where:
        rest = rest_of(_part(job, any_value(where)), result)
        return keywords(result, rest, names=(name, "the rest"), **asked)
    return keywords(result, **asked)


def _part(job: JobRecord, where: Sequence[str]) -> Filtered:
    """The job's count with these conditions in the place of its own on the same fields."""
    own, asked = job.options.reading, ReadOptions(where=tuple(where))
    if asked.other_fields == own.other_fields == (own.group_by,) and not own.where:
        groups = asked.conditions.get(own.other_fields[0])
        return group_of(job.stored, groups, "where") if groups else job.stored
    if not job.inputs.files:
        raise OptionError("where", "Only uploaded tables and files have fields to choose by.")
    if asked.where == own.where:
        return job.stored
    others = [x for x in own.where if x.partition("=")[0].strip() not in asked.other_fields]
    return Stored(kept_answer(job, {"where": [*others, *where]}, "part"))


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
