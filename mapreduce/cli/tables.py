"""What the commands that write one table share: its flags, their checks, and the writing."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from mapreduce.cli.terminal import finish
from mapreduce.exports.formats import Columns, find_format, format_for, formats_of
from mapreduce.exports.output import refuse_existing, refuse_inputs, send
from mapreduce.options import Filters, Spec, specs
from mapreduce.views.catalog import KEYWORD_OF, NOT_FLAGS, Subject, views_of

if TYPE_CHECKING:
    from mapreduce.exports.table import Table
    from mapreduce.results.filtering import Filtered

F = TypeVar("F", bound=Callable[..., Any])


def table_output(columns: Columns = (), default: str = "") -> Callable[[F], F]:
    """Give a command -o, and --format with the formats that can hold these columns."""
    otherwise = default or "table on a terminal and tsv in a pipe"
    help = "Write to this file, or folder for hadoop." if columns else "Write to this file."
    path = click.option("-o", "--output", metavar="PATH", help=help)
    format = click.option(
        "--format",
        type=click.Choice(formats_of(columns)),
        help=f"Default: by the ending of -o, or {otherwise}.",
    )
    return lambda function: format(path(function))


def view_options(subject: Subject) -> Callable[[F], F]:
    """Give a command the arguments of its views. The view that is chosen checks them."""
    meanings: dict[str, list[Spec]] = {}
    for view in views_of(subject).values():
        for name in (name for name in view.arguments if name not in NOT_FLAGS):
            meanings.setdefault(KEYWORD_OF.get(name, name), []).append(view.arguments[name])

    def decorate(function: F) -> F:
        for name, alike in reversed(meanings.items()):
            choices = dict.fromkeys(choice for spec in alike for choice in spec.choices)
            function = click.option(
                f"--{name.replace('_', '-')}",
                is_flag=alike[0].kind == "switch",
                default=None,
                metavar="|".join(choices) or alike[0].metavar,
                multiple=alike[0].kind == "texts",
                help=" ".join(spec.help for spec in alike),
            )(function)
        return function

    return decorate


def chosen_format(format: str | None, output: str | None, default: str = "") -> str:
    if output:
        return format or format_for(output, default or "tsv")
    return format or default or ("table" if sys.stdout.isatty() else "tsv")


def check_output(
    format: str | None,
    output: str | None,
    sources: Iterable[str],
    options: Mapping[str, Any],
    columns: Columns = (),
) -> None:
    """Refuse now what would destroy an input, or would fail only after a long count."""
    chosen = find_format(chosen_format(format, output), columns)
    if not output:
        if chosen.folder or (chosen.binary and sys.stdout.isatty()):
            raise click.UsageError(f"The {format} format needs a place to write to: add -o PATH.")
    elif chosen.folder:
        refuse_existing(output)
    elif os.path.isdir(output):
        raise click.ClickException(f"Cannot write {output!r}: it is a folder.")
    elif not Path(output).parent.is_dir():
        raise click.ClickException(f"Cannot write {output!r}: its folder does not exist.")
    else:
        values = chain(*(x if isinstance(x, tuple) else [x] for x in options.values()))
        refuse_inputs(output, [*sources, *(value for value in values if isinstance(value, Path))])


def write_table(table: "Table", format: str | None, output: str | None) -> None:
    if output:
        table.save(output, format)
    else:
        send(table.chunks(chosen_format(format, output)), sys.stdout.buffer)


def finish_unfiltered(*results: "Filtered") -> None:
    """Warn of what each count met. The table was not its words, so its filters go unmentioned."""
    with ExitStack() as each:  # The first partial result must not silence the next.
        for result in reversed(results):
            each.callback(finish, result.filtered(**dict.fromkeys(specs(Filters))))
