"""A worker's server and its three services, each in the plain form and the compact one.

A request brings all that it needs, and nothing of it is kept. None can name a file.
"""

import io
import shutil
import time

import numpy as np
from cheroot.wsgi import Server
from flask import Flask, Response, abort, g, jsonify, request
from werkzeug.exceptions import HTTPException

from mapreduce.backends.sent_chunks import SentChunk, mapped
from mapreduce.counting import plain
from mapreduce.counting.count import warm
from mapreduce.counting.word_count import WordCount
from mapreduce.counts import Counts
from mapreduce.engine.frames import COMPACT, MAX_COUNT, first_frame, require
from mapreduce.engine.job import Counters
from mapreduce.errors import LexmillError, OptionError
from mapreduce.options import Options, WordOptions, usable_cores
from mapreduce.service import access, openapi
from mapreduce.service.jobs import job_from
from mapreduce.settings import KIB, Settings

_PIECE = 256 * KIB
"""Cheroot copies the rest of its buffer for each write to the socket, so answers go in pieces."""
# curl calls a body a form unless it is told otherwise.
_UNLABELLED = ("", "application/x-www-form-urlencoded")


def listen(host: str, port: int, settings: Settings) -> Server:
    """A server that has its port and its kernel, and is ready to `serve`.

    It reads no body until the app has admitted the request.
    """
    address = access.address_to_bind(host, settings.worker_token)
    server = Server(
        (address, port),
        _create_app(settings),
        numthreads=4 * usable_cores(),
        request_queue_size=256,
        shutdown_timeout=1,
    )
    server.max_request_header_size = 64 * KIB
    server.max_request_body_size = settings.max_worker_request
    server.keep_alive_conn_limit = 0  # To keep a connection, it would read a refused body.
    warm()
    try:
        server.prepare()
    except OSError as error:
        raise LexmillError(f"Cannot listen on {host} port {port}. {error}") from None
    return server


def _create_app(settings: Settings) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = settings.max_worker_request
    app.before_request(lambda: access.check(settings.worker_token))
    app.add_url_rule("/map", view_func=_map, methods=["POST"])
    app.add_url_rule("/reduce", "reduce", _sum, methods=["POST"])
    app.add_url_rule("/combine", "combine", _sum, methods=["POST"])
    app.add_url_rule("/openapi.json", "openapi", openapi.description)
    app.add_url_rule("/healthz", "health", lambda: {"status": "ok"})
    app.register_error_handler(HTTPException, _refusal)
    app.register_error_handler(LexmillError, lambda error: ({"error": str(error)}, 400))
    return app


def _map() -> Response:
    body = _body("text/plain")
    if request.mimetype != COMPACT:
        job, whole = _plain_job(), _plain_text(body)
        sent = SentChunk(len(whole), np.array([len(whole)]), np.array([0]), 0, b"")
        answer = sent.map(job, whole)
        return _answer_plainly([mapped(job, answer, sent.documents, Counters())])
    sections, text = first_frame(body)
    require(len(sections) == 2, "it must have a job and a chunk")
    return _answer(SentChunk.unpack(sections[1]).map(job_from(sections[0]), text), COMPACT)


def _sum() -> Response:
    """Reduce or combine. Our reducers' outputs need only be merged; anyone else's, to be summed."""
    body = _body("application/json")
    if request.mimetype != COMPACT:
        return _answer_plainly(plain.unpack_parts(body))
    sections, rest = first_frame(body)
    require(sections and not rest, "it must be a job and its pairs")
    job = job_from(sections[0])
    batches = list(map(job.unpack, sections[1:]))
    require(sum(pairs.total for pairs in batches) <= MAX_COUNT, "the counts are too large")
    merges = request.path == "/combine" and len(batches) == 2
    return _answer(job.pack(job.merge(*batches) if merges else job.reduce(batches)), COMPACT)


def _body(plain_type: str) -> bytes:
    if request.mimetype not in (plain_type, COMPACT, *_UNLABELLED):
        abort(415, f"Send {request.path} a body with the Content-Type {plain_type}.")
    body = io.BytesIO()
    shutil.copyfileobj(request.stream, body, _PIECE)
    g.began = time.perf_counter()
    return body.getvalue()


def _plain_job() -> WordCount:
    if unknown := request.args.keys() - openapi.MAP_OPTIONS:
        name = min(unknown)
        raise OptionError(name, f"/map takes {', '.join(openapi.MAP_OPTIONS)}, but not {name!r}.")
    options = Options.parse(**request.args)
    return WordCount(options.words, options.counting.ngram)


def _plain_text(body: bytes) -> bytes:
    charset = request.mimetype_params.get("charset", "utf-8")
    try:
        return body.decode(charset).removeprefix("\ufeff").encode() + b"\n"
    except (LookupError, ValueError):
        abort(400, f"The text is not in {charset}. Name its charset in the Content-Type.")


def _answer_plainly(lists: list[Counts]) -> Response:
    return _answer(plain.pack_counts(WordCount(WordOptions()).reduce(lists)), "application/json")


def _answer(body: bytes, media_type: str) -> Response:
    headers = {
        "Server-Timing": f"work;dur={1000 * (time.perf_counter() - g.began):.3f}",
        "Lexmill-Form": COMPACT,
        "Lexmill-Threads": str(usable_cores()),
    }
    pieces = [body[start : start + _PIECE] for start in range(0, len(body), _PIECE)]
    return Response(pieces, headers=headers, content_type=media_type)


def _refusal(error: HTTPException) -> Response:
    answer = jsonify(error=error.description)
    answer.status_code = error.code or 500
    answer.headers.extend((k, v) for k, v in error.get_headers() if k != "Content-Type")
    return answer
