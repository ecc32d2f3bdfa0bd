"""The API's route for each question: a page of its table, or with `format` all of it."""

from flask import Response, jsonify
from flask_smorest import Blueprint

from mapreduce.options import Spec
from mapreduce.results.formats import MEDIA_TYPES
from mapreduce.web.context import find_job
from mapreduce.web.explore.questions import ANSWERS, FILTERS, Answer, Question, download
from mapreduce.web.json_api import schemas
from mapreduce.web.json_api.arguments import arguments, paging
from mapreduce.web.submission import options_in

api = Blueprint("api_explore", __name__, url_prefix="/api/jobs/<job_id>", description="Exploring")

_FORMAT = Spec("text", "Format", "Download every row in this format.", choices=tuple(MEDIA_TYPES))
_CONTENT: dict[str, object] = {kind: {} for kind in MEDIA_TYPES.values()} | {
    "application/json": {"schema": {"type": "object", "required": ["methods"]}}
}
_REQUIRED = ("word", "reference")


def _add_route(name: str, answer: Answer) -> None:
    declared = answer.arguments | schemas.PAGING | {"format": _FORMAT}

    def view(job_id: str) -> Response:
        job, values = find_job(job_id), arguments(declared)
        filters = {name: x for name, x in options_in(values).items() if name in FILTERS}
        asked = Question(job, values, lambda: job.stored.filtered(**filters))
        if format := values.get("format"):
            return download(name, format, asked)
        offset, limit = paging(values)
        table = answer.table(asked)
        rows = {"total": len(table), table.name: list(table[offset : offset + limit])}
        return jsonify(table.about | rows | {"methods": table.methods})

    view.__name__, view.__doc__ = name.replace("-", "_"), answer.summary
    parameters = [
        parameter | {"required": parameter["name"] in _REQUIRED}
        for parameter in schemas.query_arguments(declared)
    ]
    described = api.doc(
        parameters=parameters, responses={"200": {"description": "OK", "content": _CONTENT}}
    )
    api.get(f"/{name}")(described(view))


for _name, _answer in ANSWERS.items():
    _add_route(_name, _answer)
