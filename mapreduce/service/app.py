"""The three services, each in the plain form and the compact one.

A request brings all that it needs, and nothing of it is kept. None can name a file.
"""

import io
import shutil
import time

from flask import Flask, Response, abort, g, jsonify, request
from werkzeug.exceptions import HTTPException

from mapreduce.counting.mapper import map_split
from mapreduce.counts import Counts
from mapreduce.documents import Document, Extent
from mapreduce.engine import compact, plain
from mapreduce.engine.namenode import NameNode
from mapreduce.engine.tasks import MapTask
from mapreduce.engine.tasktracker import reduce_shares
from mapreduce.errors import LexmillError, OptionError
from mapreduce.kernel.ranking import merge
from mapreduce.options import Options, usable_cores
from mapreduce.service import access, openapi
from mapreduce.settings import KIB, Settings

_PIECE = 256 * KIB
"""The server copies all that it is given for each call on the socket, so it is given little."""
# curl calls a body a form unless it is told otherwise.
_UNLABELLED = ("", "application/x-www-form-urlencoded")


def create_app(settings: Settings) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = settings.max_worker_request
    app.before_request(lambda: access.check(settings.worker_token))
    app.add_url_rule("/map", view_func=_map, methods=["POST"])
    app.add_url_rule("/reduce", view_func=_reduce, methods=["POST"])
    app.add_url_rule("/combine", view_func=_combine, methods=["POST"])
    app.add_url_rule("/openapi.json", "openapi", openapi.description)
    app.add_url_rule("/healthz", "health", lambda: {"status": "ok"})
    app.register_error_handler(HTTPException, _refusal)
    app.register_error_handler(LexmillError, lambda error: ({"error": str(error)}, 400))
    return app


def _map() -> Response:
    body = _body("text/plain")
    if request.mimetype == compact.MEDIA_TYPE:
        [tally] = map_split(compact.unpack_task(body))
        return _answer(compact.pack_tally(tally), compact.MEDIA_TYPE)
    [tally] = map_split(_plain_task(body))
    return _answer_with(reduce_shares([tally.words]))


def _reduce() -> Response:
    return _answer_with(reduce_shares(_lists()))


def _combine() -> Response:
    lists = _lists()
    # Our reducers' lists are ranked and share no word. Anyone else's may be neither.
    if request.mimetype == compact.MEDIA_TYPE and len(lists) == 2:
        return _answer_with(merge(*lists))
    return _answer_with(reduce_shares(lists))


def _body(plain_type: str) -> bytes:
    if request.mimetype not in (plain_type, compact.MEDIA_TYPE, *_UNLABELLED):
        abort(415, f"Send {request.path} a body with the Content-Type {plain_type}.")
    body = io.BytesIO()
    shutil.copyfileobj(request.stream, body, _PIECE)
    g.began = time.perf_counter()
    return body.getvalue()


def _lists() -> list[Counts]:
    body = _body(plain.MEDIA_TYPE)
    if request.mimetype == compact.MEDIA_TYPE:
        return compact.unpack_lists(body)
    return plain.unpack_parts(body)


def _plain_task(body: bytes) -> MapTask:
    for name in request.args.keys() - openapi.MAP_OPTIONS:
        raise OptionError(name, f"/map takes {', '.join(openapi.MAP_OPTIONS)}, but not {name!r}.")
    options = Options.parse(**request.args)
    charset = request.mimetype_params.get("charset", "utf-8")
    try:
        text = body.decode(charset).removeprefix("\ufeff").encode()
    except (LookupError, ValueError):
        abort(400, f"The text is not in {charset}. Name its charset in the Content-Type.")
    [split] = NameNode([Document("", text=Extent(text, 0, len(text)))], options.words).split(1)
    return MapTask(split, options.words, options.counting)


def _answer_with(words: Counts) -> Response:
    """Answer in the compact form if the caller speaks it."""
    if compact.MEDIA_TYPE in (request.mimetype, *request.accept_mimetypes.values()):
        return _answer(compact.pack_lists([words]), compact.MEDIA_TYPE)
    return _answer(plain.pack_counts(words), plain.MEDIA_TYPE)


def _answer(body: bytes, media_type: str) -> Response:
    headers = {
        "Server-Timing": f"work;dur={1000 * (time.perf_counter() - g.began):.3f}",
        "Lexmill-Threads": str(usable_cores()),
    }
    pieces = [body[start : start + _PIECE] for start in range(0, len(body), _PIECE)]
    return Response(pieces, headers=headers, content_type=media_type)


def _refusal(error: HTTPException) -> Response:
    answer = jsonify(error=error.description)
    answer.status_code = error.code or 500
    answer.headers.extend((k, v) for k, v in error.get_headers() if k != "Content-Type")
    return answer
