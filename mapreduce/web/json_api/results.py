"""The API's routes that read a job's result and its timings."""

from dataclasses import asdict

from flask import Response, abort
from flask_smorest import Blueprint

from mapreduce.exports.formats import media_types
from mapreduce.options import Filters, Spec, specs
from mapreduce.options.openapi import query_arguments
from mapreduce.options.parts import Part
from mapreduce.queue.job import JobRecord
from mapreduce.queue.kinds import MEASUREMENTS
from mapreduce.web.context import client, find_job, jobs, own_job
from mapreduce.web.downloads import COUNTS_TYPES, counts_attachment
from mapreduce.web.filters import filtered
from mapreduce.web.json_api import schemas
from mapreduce.web.json_api.arguments import arguments, paging, value
from mapreduce.web.json_api.schemas import PAGING, Json, answers_as
from mapreduce.web.pages import how, pairs

api = Blueprint("api_results", __name__, url_prefix="/api/jobs/<job_id>", description="Results")

_FORMAT = Spec(
    "text", "Format", "Default: report, as FileForOutput.txt.", choices=tuple(COUNTS_TYPES)
)
_DOWNLOAD = {"format": _FORMAT} | specs(Part) | specs(Filters)
_Q = Spec("text", "Search", "Only words that contain this, or that match it if it has *, ? or |.")
_SEARCH = {"q": _Q} | PAGING | specs(Part) | specs(Filters)
_FOLLOW = Spec("text", "Follow", "A word, or a job's key, for every task to tell of.")
_TRACE = {"follow": _FOLLOW}
WAITING = {
    "description": "A large text is being searched, or a part of it counted. Ask again.",
    "content": {"application/json": {"schema": schemas.WorkSchema}},
}


@api.get("/words")
@api.doc(parameters=query_arguments(_SEARCH), responses={"202": WAITING})
@api.response(200, schemas.WordsSchema)
def words(job_id: str) -> Json:
    """Page through the words

    A filter that is given replaces the job's own, with no recount.
    """
    values = arguments(_SEARCH)
    result = filtered(find_job(job_id), values)
    page = result.page(values.get("q", ""), *paging(values))
    rows = [{"word": word, "count": count} for word, count in page.words]
    if (ranges := result.counted.ranges) is not None:
        rows = [row | {"range": int(ranges[at])} for row, at in zip(rows, page.rows, strict=True)]
    return {
        "words": rows,
        "total": page.total,
        "exact": page.exact,
        "hidden": page.hidden,
        "query": page.query,
        "total_words": result.total_words,
        "distinct_words": result.distinct_words,
        "removed_words": result.removed.words,
    }


@api.get("/download")
@api.doc(
    parameters=query_arguments(_DOWNLOAD),
    responses=answers_as(*COUNTS_TYPES.values()) | {"202": WAITING},
)
def download(job_id: str) -> Response:
    """Download all the words"""
    values = arguments(_DOWNLOAD)
    format = value(values, "format", _FORMAT, "report")
    return counts_attachment(filtered(find_job(job_id), values), format)


@api.get("/fields")
@api.doc(responses=answers_as("application/json"))
def fields(job_id: str) -> Json:
    """List what `where` and `group_by` can name

    A field that has over 1,000 values has null in their place.
    """
    listed = find_job(job_id).stored.fields
    return {"fields": [{"name": name, "values": values} for name, values in listed.items()]}


@api.get("/documents")
@api.doc(parameters=query_arguments(PAGING | specs(Part)), responses={"202": WAITING})
@api.response(200, schemas.DocumentsSchema)
def documents(job_id: str) -> Json:
    """List each document, and what became of it"""
    offset, limit = paging(values := arguments(PAGING | specs(Part)))
    rows = filtered(find_job(job_id), values).documents
    return {"documents": [x._asdict() for x in rows[offset : offset + limit]], "total": len(rows)}


@api.get("/failures")
@api.doc(parameters=query_arguments(PAGING))
@api.response(200, schemas.DocumentsSchema)
def failures(job_id: str) -> Json:
    """List the documents of a job that failed because none could be counted"""
    documents, total = find_job(job_id).failures(*paging(arguments(PAGING)))
    return {"documents": [document._asdict() for document in documents], "total": total}


@api.get("/pairs")
@api.doc(parameters=query_arguments(PAGING))
@api.response(200, schemas.PairsSchema)
def list_pairs(job_id: str) -> Json:
    """Page through the output of the job's program"""
    stored = pairs.pairs_of(find_job(job_id))
    rows = stored.page(*paging(arguments(PAGING)))
    return {"pairs": [row._asdict() for row in rows], "total": len(stored)}


@api.get(f"/pairs.<any({', '.join(media_types())}):format>")
@api.doc(responses=answers_as(*media_types().values()))
def download_pairs(job_id: str, format: str) -> Response:
    """Download the output of the job's program"""
    return pairs.download(job_id, format)


@api.get("/trace")
@api.doc(parameters=query_arguments(_TRACE), responses={"202": WAITING})
@api.response(200, schemas.RunSchema)
def trace(job_id: str) -> Json:
    """See how it was counted: splits, tasks and counters"""
    follow = value(arguments(_TRACE), "follow", _FOLLOW, "")
    return asdict(how.explanation(find_job(job_id), follow).steps[0].trace)


@api.get("/timing")
@api.response(200, schemas.TimingSchema)
@api.alt_response(202, schema=schemas.WorkSchema, description="Not yet measured", success=True)
def timing(job_id: str) -> tuple[Json, int]:
    """Compare one thread with N

    This is measured unasked, after the count.
    """
    job = find_job(job_id)
    return _measured(job, "timing", job.timing.summary() if job.timing else {})


@api.get("/curve")
@api.response(200, schemas.CurveSchema)
@api.alt_response(202, schema=schemas.WorkSchema, description="Not yet measured", success=True)
def curve(job_id: str) -> tuple[Json, int]:
    """Read the speed-up over 1 to N threads"""
    job = find_job(job_id)
    return _measured(job, "curve", {"points": job.curve})


@api.get("/backends")
@api.response(200, schemas.BackendsSchema)
@api.alt_response(202, schema=schemas.WorkSchema, description="Not yet measured", success=True)
def backends(job_id: str) -> tuple[Json, int]:
    """Compare threads, services and Dask"""
    job = find_job(job_id)
    return _measured(job, "backends", {"runs": [asdict(run) for run in job.backends]})


@api.get("/gil")
@api.response(200, schemas.GilSchema)
@api.alt_response(202, schema=schemas.WorkSchema, description="Not yet measured", success=True)
def gil(job_id: str) -> tuple[Json, int]:
    """Compare Python on threads, Python on processes and the kernel"""
    job = find_job(job_id)
    ways = {way: timing.summary() for way, timing in job.gil.items()}
    return _measured(job, "gil", {"ways": ways})


@api.post(f"/<any({', '.join(MEASUREMENTS)}):measure>")
@api.doc(parameters=[schemas.KEY])
@api.response(202, schemas.WorkSchema)
def ask(job_id: str, measure: str) -> Json:
    """Ask for a measurement, or for it again"""
    jobs().measure(own_job(job_id), measure, client())
    return vars(find_job(job_id).work[measure])


def _measured(job: JobRecord, kind: str, figures: Json) -> tuple[Json, int]:
    job.require_done()
    if not (work := job.work.get(kind)):
        abort(404, "This has not been measured. POST to the same address to ask for it.")
    return vars(work) | figures, 202 if work.active else 200
