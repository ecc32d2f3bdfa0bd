"""Turns the declared options into click's, and what was typed back into options."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from mapreduce.options import specs

F = TypeVar("F", bound=Callable[..., Any])


def job_options(*groups: type, only: tuple[str, ...] = ()) -> Callable[[F], F]:
    """Give a command the options of these groups. It passes their values to `mapreduce.api`."""

    def decorate(function: F) -> F:
        declared = [pair for group in groups for pair in specs(group).items()]
        for name, spec in reversed(declared):
            if only and name not in only:
                continue
            flag = "-n" if name == "n" else "--" + name.rstrip("_").replace("_", "-")
            if spec.kind == "switch":
                option = click.option(flag, name, is_flag=True, help=spec.help)
            else:
                metavar = "|".join(spec.choices) or spec.metavar
                many = spec.kind == "texts"
                kind = click.Path(path_type=Path, readable=False) if metavar == "FILE" else None
                option = click.option(
                    flag, name, metavar=metavar, multiple=many, type=kind, help=spec.help
                )
            function = option(function)
        return function

    return decorate
