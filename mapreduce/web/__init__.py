"""The web app: the pages, the JSON API and what guards them."""

import hashlib
import mimetypes
from datetime import timedelta

from flask import Flask
from flask_bootstrap import Bootstrap5
from flask_wtf import CSRFProtect
from werkzeug.middleware.proxy_fix import ProxyFix

from mapreduce.queue.errors import log_to_stderr
from mapreduce.queue.supervisor import Supervisor
from mapreduce.queue.table import JobTable
from mapreduce.settings import Settings
from mapreduce.views.how import PAGES_ROOT
from mapreduce.web import (
    access,
    contexts,
    crawl,
    explore,
    json_api,
    pages,
    refusals,
    security,
    uploads,
)


def create_app(settings: Settings | None = None) -> Flask:
    """Build the app, and start the supervisor of its job runners."""
    log_to_stderr()
    settings = settings or Settings.from_environment()
    jobs = JobTable(settings)
    secret = jobs.folder.secret("secret")

    # Windows' registry may call these plain text, and a browser then refuses to use them.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    mimetypes.add_type("image/svg+xml", ".svg")

    app = Flask(__name__, root_path=str(PAGES_ROOT))
    app.config.update(
        DEBUG=False,  # Whatever FLASK_DEBUG says.
        SECRET_KEY=secret,
        # Cookies ignore ports, so two servers on one machine need two names.
        SESSION_COOKIE_NAME=f"lexmill-{hashlib.sha256(secret.encode()).hexdigest()[:6]}",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=timedelta(days=400),
        # A token lasts as long as its session, so that a slow upload cannot outlive it.
        WTF_CSRF_TIME_LIMIT=None,
        WTF_CSRF_SSL_STRICT=False,  # It wants a referrer, and our pages send none.
        BOOTSTRAP_SERVE_LOCAL=True,
    )
    if count := settings.proxies:
        app.wsgi_app = ProxyFix(app.wsgi_app, x_for=count, x_proto=count)  # type: ignore[method-assign]
    app.extensions["jobs"] = jobs

    # The order matters: the CSRF check reads the body, which a refused visitor may not send us.
    security.init_app(app, settings)
    access.init_app(app, jobs)
    uploads.init_app(app, settings)
    contexts.init_app(app)
    csrf = CSRFProtect(app)
    Bootstrap5(app)
    for blueprint in (pages.blueprint, crawl.blueprint, explore.blueprint):
        app.register_blueprint(blueprint)
    api = json_api.init_app(app)
    for blueprint in (*json_api.blueprints, crawl.api, explore.api):
        api.register_blueprint(csrf.exempt(blueprint))
    refusals.init_app(app)

    app.extensions["supervisor"] = Supervisor(jobs)
    app.extensions["supervisor"].start()
    return app
