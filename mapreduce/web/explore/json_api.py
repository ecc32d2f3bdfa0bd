"""The API's route for each view: a page of its table, or with `format` all of it."""

from flask import Response, jsonify
from flask_smorest import Blueprint

from mapreduce.exports.formats import media_types
from mapreduce.options import Filters, Spec, specs
from mapreduce.options.openapi import query_arguments
from mapreduce.options.parts import Part
from mapreduce.views.catalog import View
from mapreduce.web.context import find_job
from mapreduce.web.downloads import attachment
from mapreduce.web.explore.tables import ADDRESSES, table_of
from mapreduce.web.json_api import schemas
from mapreduce.web.json_api.arguments import arguments, paging, value
from mapreduce.web.json_api.results import WAITING

api = Blueprint("api_explore", __name__, url_prefix="/api/jobs/<job_id>", description="Exploring")

_FORMAT = Spec("text", "Format", "Download every row in this format.", choices=tuple(media_types()))
_CONTENT: dict[str, object] = {kind: {} for kind in media_types().values()} | {
    "application/json": {"schema": {"type": "object", "required": ["methods"]}}
}


def _add_route(name: str, view: View) -> None:
    filters = {name: specs(Filters)[name] for name in view.filters}
    declared = {**view.arguments, **specs(Part), **filters, **schemas.PAGING, "format": _FORMAT}

    def route(job_id: str) -> Response:
        job, values = find_job(job_id), arguments(declared)
        format, (offset, limit) = value(values, "format", _FORMAT, None), paging(values)
        table = table_of(view, job, values)
        if format:
            return attachment(table, name, format)
        rows = {"total": len(table), table.name: list(table[offset : offset + limit])}
        return jsonify(table.about | rows | {"methods": table.methods})

    route.__name__, route.__doc__ = name.replace("-", "_"), view.summary
    parameters = [
        parameter | {"required": parameter["name"] == "word"}
        for parameter in query_arguments(declared)
    ]
    responses = {"200": {"description": "OK", "content": _CONTENT}, "202": WAITING}
    api.get(f"/{name}")(api.doc(parameters=parameters, responses=responses)(route))


for _name, _view in ADDRESSES.items():
    _add_route(_name, _view)
