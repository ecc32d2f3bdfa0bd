"""What the commands that write one table share: its flags, their checks, and the writing."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from mapreduce.cli.terminal import finish
from mapreduce.exports.formats import FORMATS, TABLE_FORMATS, encode, find_format, format_for
from mapreduce.exports.output import refuse_existing, refuse_inputs, send
from mapreduce.options import Filters, specs

if TYPE_CHECKING:
    from mapreduce.exports.table import Table
    from mapreduce.results.result import Result

F = TypeVar("F", bound=Callable[..., Any])


def _output(formats: Iterable[str], help: str) -> Callable[[F], F]:
    path = click.option("-o", "--output", metavar="PATH", help=help)
    format = click.option(
        "--format",
        type=click.Choice(tuple(formats)),
        help="Default: by the ending of -o, or table on a terminal and tsv in a pipe.",
    )
    return lambda function: format(path(function))


def table_output(function: F) -> F:
    """Give a command --format and -o."""
    decorate: Callable[[F], F] = _output(TABLE_FORMATS, "Write to this file.")
    return decorate(function)


def counts_output(function: F) -> F:
    """The same, with the formats that hold only words and their counts."""
    decorate: Callable[[F], F] = _output(FORMATS, "Write to this file, or folder for hadoop.")
    return decorate(function)


def chosen_format(format: str | None, output: str | None) -> str:
    return format or (format_for(output) if output else "table" if sys.stdout.isatty() else "tsv")


def check_output(
    format: str | None,
    output: str | None,
    sources: Iterable[str],
    options: Mapping[str, Any],
    of_words: bool = False,
) -> None:
    """Refuse now what would destroy an input, or would fail only after a long count."""
    chosen = find_format(chosen_format(format, output), of_words)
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
        values = (
            x
            for given in options.values()
            for x in (given if isinstance(given, tuple) else [given])
        )
        refuse_inputs(output, [*sources, *(value for value in values if isinstance(value, Path))])


def write_table(table: "Table", format: str | None, output: str | None) -> None:
    if output:
        table.save(output, format)
    else:
        send(encode(table, chosen_format(format, output)), sys.stdout.buffer)


def print_counts(result: "Result", format: str | None, table: str | None = None) -> None:
    from mapreduce.exports import export

    send(export.chunks(result, chosen_format(format, None), table), sys.stdout.buffer)


def finish_unfiltered(*results: "Result") -> None:
    """Warn of what each count met. The table was not its words, so its filters go unmentioned."""
    with ExitStack() as each:  # The first partial result must not silence the next.
        for result in reversed(results):
            each.callback(finish, result.filtered(**dict.fromkeys(specs(Filters))))
