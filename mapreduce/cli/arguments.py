"""Turns the declared options, and the arguments of views, into click's flags."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from mapreduce.options import Spec, specs
from mapreduce.views.catalog import KEYWORD_OF, NOT_FLAGS, Subject, views_of

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def stacked(*decorators: Decorator) -> Decorator:
    """One decorator that does what these would, written one above the other."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def job_options(*groups: type, only: tuple[str, ...] = (), without: str = "") -> Decorator:
    """Give a command the options of these groups. It passes their values to `mapreduce.api`."""
    declared = {name: spec for group in groups for name, spec in specs(group).items()}
    wanted = (name for name in declared if name in (only or declared) and name != without)
    return stacked(*(_flag(name, declared[name]) for name in wanted))


def view_options(subject: Subject) -> Decorator:
    """Give a command the arguments of its views. The view that is chosen checks them."""
    meanings = defaultdict(list)
    for view in views_of(subject).values():
        for name in (name for name in view.arguments if name not in NOT_FLAGS):
            meanings[KEYWORD_OF.get(name, name)].append(view.arguments[name])
    return stacked(*(_flag(name, *alike) for name, alike in meanings.items()))


def _flag(name: str, *meanings: Spec) -> Decorator:
    """One flag can stand for an argument of several views, if it is of one kind in all."""
    first, choices = meanings[0], dict.fromkeys(x for spec in meanings for x in spec.choices)
    return click.option(
        "-n" if name == "n" else "--" + name.rstrip("_").replace("_", "-"),
        name,
        is_flag=first.kind == "switch",
        multiple=first.kind == "texts",
        default=None,
        metavar="|".join(choices) or first.metavar,
        type=click.Path(path_type=Path, readable=False) if first.metavar == "FILE" else None,
        help=" ".join(spec.help for spec in meanings),
    )
