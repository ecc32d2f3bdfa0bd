"""What the commands that print one table share: its flags, and writing it."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, TypeVar

import click

from mapreduce.cli.terminal import finish
from mapreduce.options import Filters, specs

if TYPE_CHECKING:
    from mapreduce.results.result import Result
    from mapreduce.results.table import Table

F = TypeVar("F", bound=Callable[..., Any])


def table_output(function: F) -> F:
    """Give a command --format and -o."""
    function = click.option(
        "-o",
        "--output",
        type=click.Path(dir_okay=False),
        metavar="PATH",
        help="Write to this file.",
    )(function)
    return click.option(
        "--format",
        type=click.Choice(("table", "tsv", "json", "csv", "xlsx", "parquet")),
        help="Default: by the ending of -o, or table on a terminal and tsv in a pipe.",
    )(function)


def write_table(table: "Table", format: str | None, output: str | None) -> None:
    from mapreduce.results import formats

    if output:
        table.save(output, format)
    elif format in ("xlsx", "parquet") and sys.stdout.isatty():
        raise click.UsageError(f"The {format} format needs a place to write to: add -o PATH.")
    else:
        format = format or ("table" if sys.stdout.isatty() else "tsv")
        formats.send(formats.encode(table, format), sys.stdout.buffer)


def finish_unfiltered(*results: "Result") -> None:
    """Warn of what each count met. The table was not its words, so its filters go unmentioned."""
    with ExitStack() as each:  # The first partial result must not silence the next.
        for result in reversed(results):
            each.callback(finish, result.filtered(**dict.fromkeys(specs(Filters))))
