"""The part and the grouping that a request asks of a job, for pages, downloads and API alike."""

from functools import lru_cache
from pathlib import Path

from flask import request

from mapreduce.context import Context
from mapreduce.errors import OptionError
from mapreduce.options.parts import Part
from mapreduce.queue.job import JobRecord
from mapreduce.queue.table import scan_name
from mapreduce.results.counted import Counted
from mapreduce.results.filtering import Filtered
from mapreduce.settings import MIB
from mapreduce.spool import Spool
from mapreduce.views.fields import NotKeptError
from mapreduce.views.parts import check_part, count_part, is_whole
from mapreduce.views.stored import Paged, Stored
from mapreduce.web.context import jobs
from mapreduce.web.scans import kept_answer
from mapreduce.web.submission import Values

# Up to each of these a pass takes a second or so, and is made within the request.
SMALL_BYTES = 16 * MIB
SMALL_DOCUMENTS = 10_000


def part_in(values: Values | None = None) -> Part:
    """The part that these values ask for, or else the address. The last grouping wins."""
    values = request.args if values is None else values
    where = [condition for condition in values.getlist("where") if condition.strip()]
    groupings = [None, *map(str.strip, values.getlist("group_by"))]
    return Part(tuple(dict.fromkeys(where)), groupings[-1])


def is_large(result: Filtered) -> bool:
    return len(result.documents) > SMALL_DOCUMENTS or result.counted.text_bytes > SMALL_BYTES


def plainly(job: JobRecord, part: Part) -> Part:
    """The same part without a grouping that the job has anyway, so that it is counted only once."""
    return Part(part.where) if part.group_by == (job.options.reading.group_by or "") else part


def part_of(job: JobRecord, part: Part) -> Paged:
    """A large text's part is a runner's work. Until that is done, the view ends here."""
    stored, part = job.stored, plainly(job, part)
    try:
        if scan_name(vars(part), "part") not in job.work:
            if is_whole(stored.counted, part):
                return stored
            if not is_large(stored):
                return Paged(small_part(stored.folder, part))
            check_part(stored.counted, part)
    except OptionError as error:
        if stored.lacks_fields and job.inputs.metadata and not isinstance(error, NotKeptError):
            message = f"{error} Recount this job to have the fields of its metadata."
            raise NotKeptError(error.option, message) from None
        raise
    return Stored(kept_answer(job, vars(part), "part"))


@lru_cache(maxsize=8)
def small_part(folder: Path, part: Part) -> Counted:
    context = Context(settings=jobs().settings, spool=Spool(), trusted=False)
    return count_part(Stored(folder).counted, part, context)
