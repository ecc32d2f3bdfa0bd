"""Turns the arguments that views declare into a command's options."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from mapreduce.options import Spec
from mapreduce.views.catalog import View
from mapreduce.views.queries import KEYWORD_OF

F = TypeVar("F", bound=Callable[..., Any])
_DECLARED_ELSEWHERE = ("word", "reference", "where")


def view_options(*views: View) -> Callable[[F], F]:
    """Give a command these views' arguments, but for what it is about. The view checks them."""
    meanings: dict[str, list[Spec]] = {}
    for view in views:
        for name in (name for name in view.arguments if name not in _DECLARED_ELSEWHERE):
            meanings.setdefault(KEYWORD_OF.get(name, name), []).append(view.arguments[name])

    def decorate(function: F) -> F:
        for name, specs in reversed(meanings.items()):
            choices = dict.fromkeys(choice for spec in specs for choice in spec.choices)
            function = click.option(
                f"--{name}",
                metavar="|".join(choices) or specs[0].metavar,
                multiple=specs[0].kind == "texts",
                help=" ".join(spec.help for spec in specs),
            )(function)
        return function

    return decorate
