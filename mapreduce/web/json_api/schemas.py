"""The shapes of the API's requests and answers, as OpenAPI describes them."""

from datetime import UTC, datetime
from typing import Any, get_args

from flask import request
from marshmallow import INCLUDE, Schema, fields
from marshmallow.validate import OneOf

from mapreduce import backends
from mapreduce.options import JobOptions, Spec, specs
from mapreduce.options.openapi import field_name
from mapreduce.queue.job import JobRecord, State
from mapreduce.timings.record import Cause
from mapreduce.web.context import KEY_HEADER
from mapreduce.web.submission import SAMPLE

Json = dict[str, Any]

MAX_ROWS = 10_000
KEY_PATTERN = r"^[A-Za-z0-9_-]{32,200}$"

KEY = {
    "in": "header",
    "name": KEY_HEADER,
    "description": "The key that came with a job. Sent with a new job, it becomes that job's too.",
    "schema": {"type": "string", "pattern": KEY_PATTERN},
}
PAGING = {
    "limit": Spec("integer", "Limit", "Rows in the answer. Default: 100.", high=MAX_ROWS),
    "offset": Spec("integer", "Offset", "Rows to pass over first."),
}
JOB_FIELDS = {
    "name": Spec("text", "Name", "What to call the job."),
    "job": Spec("text", "Job", "A program that the server offers, such as inverted_index."),
    **specs(JobOptions),
    "backend": Spec("text", "Back end", "Where the tasks run.", choices=backends.available()),
}
TEXT_INPUTS = {
    "text": Spec("text", "Text", "Text to count, alone or with the files."),
    "url": Spec("text", "URL", "A seed URL to crawl."),
    "sample": SAMPLE,
}
_FILE = {"type": "string", "format": "binary"}
FILE_INPUTS = {
    "files": {"type": "array", "items": _FILE, "description": "Documents or archives to count."},
    "site": _FILE | {"description": "A saved site as a zip, or a JSON graph, to crawl."},
    "urls": _FILE | {"description": "A list of addresses to count, one on each line."},
    "metadata": _FILE | {"description": "A table that names files, and gives them fields."},
    "ignore_file": _FILE | {"description": "A list of words to leave out."},
}


def answers_as(*media_types: str) -> Json:
    """The responses of a route whose answer is a file, and so has no schema."""
    return {"200": {"description": "OK", "content": {kind: {} for kind in media_types}}}


class Moment(fields.DateTime):
    """Seconds since the epoch, written in ISO 8601."""

    def _serialize(self, value: Any, *args: Any, **kwargs: Any) -> Any:
        return super()._serialize(value and datetime.fromtimestamp(value, UTC), *args, **kwargs)


class StepSchema(Schema):
    phase = fields.String()
    done = fields.Integer()
    total = fields.Integer(allow_none=True)
    unit = fields.String()
    detail = fields.String()


class _StateSchema(Schema):
    state = fields.String(required=True, validate=OneOf(get_args(State)))
    error = fields.String(allow_none=True, metadata={"description": "Why it failed."})
    place = fields.Integer(allow_none=True, metadata={"description": "In the queue; 1 is next."})
    progress = fields.Nested(StepSchema, allow_none=True)
    started = Moment(allow_none=True)
    finished = Moment(allow_none=True)


class WorkSchema(_StateSchema):
    """Work that has not ended. The figures of an earlier measurement may come with it."""

    class Meta:
        unknown = INCLUDE


class ListedJobSchema(_StateSchema):
    id = fields.String(required=True)
    name = fields.String()
    kind = fields.String(metadata={"description": "files, paste, sample or crawl."})
    backend = fields.String()
    job = fields.String(attribute="program", allow_none=True)
    no_combiner = fields.Boolean()
    created = Moment()
    size = fields.Integer(metadata={"description": "Bytes on the server's disk."})
    total_words = fields.Integer(allow_none=True)
    page = fields.String(metadata={"description": "The path of the job's page."})


class JobListSchema(Schema):
    jobs = fields.List(fields.Nested(ListedJobSchema), required=True)


class JobSchema(ListedJobSchema):
    options = fields.Dict(metadata={"description": "Those that differ from their defaults."})
    columns = fields.Dict(metadata={"description": "Of its tables: `names`, and those `counted`."})
    distinct_words = fields.Integer()
    # `partial` is an attribute of every schema.
    is_partial = fields.Boolean(
        attribute="partial",
        data_key="partial",
        metadata={"description": "Whether a file could not be read."},
    )
    notes = fields.List(fields.String())


class AcceptedSchema(JobSchema):
    key = fields.String(required=True, metadata={"description": "Keep it: it is shown only once."})


def listed(job: JobRecord) -> Json:
    page = f"{request.script_root}/jobs/{job.id}"
    return vars(job.count) | vars(job) | {"page": page, "no_combiner": bool(job.no_combiner)}


def detailed(job: JobRecord) -> Json:
    chosen = {field_name(name): value for name, value in job.options.chosen().items()}
    about = listed(job) | {"options": chosen}
    if job.columns:
        about["columns"] = vars(job.columns)
    if job.state == "done":
        result = job.stored
        about |= {name: getattr(result, name) for name in ("distinct_words", "partial", "notes")}
    return about


class WordSchema(Schema):
    word = fields.String(required=True)
    count = fields.Integer(required=True)
    range = fields.Integer(metadata={"description": "Rows or documents that have it, if counted."})


class WordsSchema(Schema):
    words = fields.List(fields.Nested(WordSchema), required=True)
    total = fields.Integer(metadata={"description": "Rows that the search and filters keep."})
    exact = fields.Boolean(metadata={"description": "False if there are more than `total`."})
    total_words = fields.Integer()
    distinct_words = fields.Integer()
    hidden = fields.Integer(metadata={"description": "Matches that the filters hide."})
    query = fields.String(metadata={"description": "The search, as the word rule reads it."})
    removed_words = fields.Integer(metadata={"description": "Words that the filters left out."})


class PairSchema(Schema):
    key = fields.String(required=True)
    value = fields.String(required=True, metadata={"description": "As JSON text."})
    whole = fields.Boolean(metadata={"description": "False if only the download has all of it."})


class PairsSchema(Schema):
    pairs = fields.List(fields.Nested(PairSchema), required=True)
    total = fields.Integer()


class DocumentSchema(Schema):
    name = fields.String(required=True)
    status = fields.String(required=True, metadata={"description": "counted, skipped or failed."})
    words = fields.Integer()
    format = fields.String(allow_none=True)
    encoding = fields.String(allow_none=True)
    reason = fields.String(allow_none=True)
    undecodable = fields.Integer()
    preview = fields.String()
    rows = fields.Integer(allow_none=True, metadata={"description": "If it is a table."})
    bad_rows = fields.Integer()
    counted_fields = fields.List(fields.String())
    # `fields` is an attribute of every schema.
    columns = fields.List(fields.String(), attribute="fields", data_key="fields")


class DocumentsSchema(Schema):
    documents = fields.List(fields.Nested(DocumentSchema), required=True)
    total = fields.Integer()


class TimingSchema(_StateSchema):
    threads = fields.Integer()
    cores = fields.Integer()
    bytes = fields.Integer()
    total_words = fields.Integer()
    single_seconds = fields.Float()
    multi_seconds = fields.Float()
    speedup = fields.Float()
    efficiency = fields.Float()
    counts_equal = fields.Boolean()
    verdict = fields.String()
    cause = fields.String(validate=OneOf(get_args(Cause)))
    on = fields.String(metadata={"description": "What there were N of: threads or processes."})
    single_cpu_seconds = fields.Float(allow_none=True)
    multi_cpu_seconds = fields.Float(allow_none=True)
    runs_set_aside = fields.Integer()
    single_runs = fields.List(fields.Float())
    multi_runs = fields.List(fields.Float())
    single_phase_seconds = fields.Dict(values=fields.Float())
    multi_phase_seconds = fields.Dict(values=fields.Float())


class GilSchema(_StateSchema):
    ways = fields.Dict(values=fields.Nested(TimingSchema))


class PointSchema(Schema):
    threads = fields.Integer()
    seconds = fields.Float()
    speedup = fields.Float()


class CurveSchema(_StateSchema):
    points = fields.List(fields.Nested(PointSchema))


class RunSchema(Schema):
    backend = fields.String()
    threads = fields.Integer()
    seconds = fields.Float()
    phase_seconds = fields.Dict(values=fields.Float())
    counters = fields.Dict(values=fields.Integer(), metadata={"description": "As Hadoop's."})
    attempts = fields.List(fields.Dict(), metadata={"description": "Who ran which task, when."})
    maps = fields.List(fields.Dict(), metadata={"description": "Each split, and its map's pairs."})
    reduces = fields.List(fields.Dict())
    followed = fields.Dict(values=fields.Integer())


class BackendsSchema(_StateSchema):
    runs = fields.List(fields.Nested(RunSchema))
