"""The JSON API. Its OpenAPI description, made from this code, is at /api/openapi.json."""

from flask import Flask
from flask_smorest import Api

from mapreduce.version import __version__
from mapreduce.web.context import KEY_HEADER
from mapreduce.web.json_api import jobs, results

blueprints = (jobs.api, results.api)


def init_app(app: Flask) -> Api:
    """Serve the description. Register each flask-smorest blueprint on what this returns."""
    app.config.update(
        API_TITLE="Lexmill",
        API_VERSION=__version__,
        OPENAPI_VERSION="3.1.0",
        OPENAPI_URL_PREFIX="/api",
    )
    about = (
        "Count words the way Hadoop does. Submit a job, poll it until its state is done, then read"
        f" its words. Changing a job takes the key that came with it, sent as {KEY_HEADER}."
    )
    # The empty entry says that a server may need no token.
    api = Api(app, spec_kwargs={"info": {"description": about}, "security": [{}, {"token": []}]})
    api.spec.components.security_scheme("token", {"type": "http", "scheme": "bearer"})
    return api
