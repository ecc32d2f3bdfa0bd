"""The HTTP server of a worker. It reads no body until the app has admitted the request."""

from cheroot.wsgi import Server

from mapreduce.counting.warm import warm
from mapreduce.errors import LexmillError
from mapreduce.options import usable_cores
from mapreduce.service import access
from mapreduce.service.app import create_app
from mapreduce.settings import KIB, Settings


def listen(host: str, port: int, settings: Settings) -> Server:
    """A server that has its port and its kernel, and is ready to `serve`."""
    address = access.address_to_bind(host, settings.worker_token)
    server = Server(
        (address, port),
        create_app(settings),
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
