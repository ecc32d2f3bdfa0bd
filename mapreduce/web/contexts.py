"""Lets go of what a page showed as soon as its request ends.

A template's macros and its context refer to each other. That would keep a result's arrays mapped
until the next search for cycles, and the disk cannot free a file that is mapped.
"""

from typing import Any

from flask import Flask, g, has_app_context
from jinja2 import Template
from jinja2.runtime import Context


class _Template(Template):
    def new_context(self, vars: dict[str, Any] | None = None, *rest: Any, **named: Any) -> Context:
        context = super().new_context(vars, *rest, **named)
        if vars and has_app_context():  # One with no variables is shared by all requests.
            g.setdefault("contexts", []).append(context)
        return context


def init_app(app: Flask) -> None:
    app.jinja_env.template_class = _Template

    @app.teardown_appcontext
    def forget_macros(error: BaseException | None) -> None:
        for context in g.pop("contexts", ()):
            context.vars.clear()
