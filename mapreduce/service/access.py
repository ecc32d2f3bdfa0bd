"""Who may use a worker: whoever has its token or, if it has none, programs on its machine."""

import hmac
import ipaddress
import socket
from urllib.parse import urlsplit

from flask import abort, request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Unauthorized

from mapreduce.errors import OptionError

_NEEDS_TOKEN = "This worker needs its token: send the header `Authorization: Bearer TOKEN`."


def check(token: str | None) -> None:
    """Refuse the current request unless its sender may use the worker."""
    if token:
        given = request.headers.get("Authorization", "").encode("latin-1")
        if not hmac.compare_digest(given, f"Bearer {token}".encode()):
            raise Unauthorized(_NEEDS_TOKEN, www_authenticate=WWWAuthenticate("bearer"))
    # Any web page can make a browser post to loopback, directly or by rebinding its own name.
    elif "Origin" in request.headers or not _is_loopback(urlsplit(f"//{request.host}").hostname):
        abort(403, "Without a token, a worker answers only programs that call it on loopback.")


def address_to_bind(host: str, token: str | None) -> str:
    """The host's address, if a worker may listen there."""
    try:
        address = str(socket.getaddrinfo(host, None)[0][4][0])
    except (OSError, ValueError) as error:
        raise OptionError("host", f"Host is {host!r}: {error}.") from None
    if not token and not _is_loopback(address):
        raise OptionError(
            "host",
            f"Other machines could reach a worker on {host}, so it needs a token: set"
            " LEXMILL_WORKER_TOKEN to the same secret here and wherever you run `lexmill count`.",
        )
    return address


def _is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False
