"""Who may use the server: this machine by default; others by a named host and a token."""

import hmac
from ipaddress import ip_address
from urllib.parse import urlsplit

from flask import Flask, abort, redirect, render_template, request, session
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Unauthorized

from mapreduce.queue.table import JobTable
from mapreduce.settings import Settings
from mapreduce.web.context import back, client, in_api

_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP")
_NEED_NO_TOKEN = ("healthz", "sign_in", "static", "bootstrap.static")


def is_loopback(host: str) -> bool:
    """Whether a host name or an address can only mean this machine."""
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def host_name(host: str) -> str:
    """A host as browsers send it, from a Host header or from what an operator typed."""
    if host.count(":") > 1 and "[" not in host and "/" not in host:
        host = f"[{host}]"
    try:
        name = urlsplit(host if "//" in host else f"//{host}").hostname or ""
        return name.removesuffix(".").encode("idna").decode()
    except ValueError:
        return ""


def access_token(jobs: JobTable) -> str | None:
    """The token that visitors need, if they need one. It is made up when none was set."""
    settings = jobs.settings
    if token := (settings.access_token or "").strip():
        return token
    if settings.allowed_hosts and not settings.open_to_all:
        return jobs.folder.secret("access-token")
    return None


def init_app(app: Flask, jobs: JobTable) -> None:
    app.before_request(lambda: _check_host(jobs.settings))
    app.add_url_rule("/healthz", "healthz", lambda: {"status": "ok"})
    if token := access_token(jobs):
        gate = TokenGate(token, app.config["SECRET_KEY"])
        app.before_request(gate.check)
        app.add_url_rule("/sign-in", "sign_in", gate.sign_in, methods=["POST"])
        app.add_url_rule("/sign-out", "sign_out", gate.sign_out, methods=["POST"])
        app.context_processor(lambda: {"signed_in": gate.signed_in()})


def _check_host(settings: Settings) -> None:
    name = host_name(request.host)
    if not name or not (is_loopback(name) or name in map(host_name, settings.allowed_hosts)):
        abort(
            400,
            f"This server does not answer to the name {name!r}. Its operator can add the name to"
            " LEXMILL_ALLOWED_HOSTS.",
        )
    # Anybody can write "Host: localhost", and gunicorn may have been told to listen everywhere.
    proxied = any(header in request.headers for header in _PROXY_HEADERS)
    if not settings.allowed_hosts and (proxied or (client() and not is_loopback(client()))):
        abort(
            403,
            "This server only serves its own machine. To serve others, its operator must name its"
            " host in LEXMILL_ALLOWED_HOSTS.",
        )


class TokenGate:
    """Lets in a request that bears the token, and a browser that has been given it once."""

    def __init__(self, token: str, secret: str) -> None:
        self._secret = secret.encode()
        self._pass = self._pass_for(token)

    def check(self) -> ResponseReturnValue | None:
        if request.endpoint == "sign_in":
            request.max_content_length = 16 * 1024
        if request.endpoint in _NEED_NO_TOKEN:
            return None
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if self._opens(token) if scheme.lower() == "bearer" else self.signed_in():
            return None
        if in_api():
            raise Unauthorized(
                "This server needs its access token, sent as Authorization: Bearer TOKEN.",
                www_authenticate=WWWAuthenticate("bearer"),
            )
        return self._form(request.full_path if request.method != "POST" else "/", wrong=False)

    def sign_in(self) -> ResponseReturnValue:
        if not self._opens(request.form.get("token", "")):
            return self._form(request.form.get("next", ""), wrong=True)
        session.permanent = True
        session["pass"] = self._pass
        return back("/")

    def sign_out(self) -> ResponseReturnValue:
        """The browser keeps its key, so that its jobs are still its own when it signs in again."""
        session.pop("pass", None)
        return redirect("/", 303)

    def signed_in(self) -> bool:
        return hmac.compare_digest(session.get("pass", ""), self._pass)

    def _opens(self, token: str) -> bool:
        return hmac.compare_digest(self._pass_for(token), self._pass)

    def _pass_for(self, token: str) -> str:
        """What the cookie holds. It hides the token, and stops working when that changes."""
        return hmac.new(self._secret, token.strip().encode(), "sha256").hexdigest()

    @staticmethod
    def _form(target: str, wrong: bool) -> ResponseReturnValue:
        page = render_template("sign_in.html", target=target, wrong=wrong)
        return page, 401, {"WWW-Authenticate": "Bearer"}
