"""Where a command writes its table, and in which format: the flags, checks and writing."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from mapreduce.api.output import Output
from mapreduce.cli.arguments import Decorator, stacked
from mapreduce.exports.formats import Columns, formats_of
from mapreduce.exports.output import send

if TYPE_CHECKING:
    from mapreduce.exports.table import Table


class _Format(click.Choice):  # type: ignore[type-arg]
    """One of the choices, perhaps with a compression after it."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        plain, dot, compression = value.partition(".")
        return f"{super().convert(plain, param, ctx)}{dot}{compression}"


def output_options(columns: Columns = (), default: str = "") -> Decorator:
    """Give a command -o, and --format with the formats that can hold these columns."""
    otherwise = default or "table on a terminal and tsv in a pipe"
    parts = " DIR/ or s3://bucket/prefix/ gets part files." if columns else ""
    format = click.option(
        "--format",
        type=_Format(formats_of(columns)),
        help=f"Add .gz or .zst to compress. Default: by the ending of -o, or {otherwise}.",
    )
    return stacked(
        format, click.option("-o", "--output", metavar="PATH", help=f"Write to this file.{parts}")
    )


page_options = stacked(
    click.option(
        "--page", metavar="PATH", help="Also write the job's diagram and timeline as one HTML file."
    ),
    click.option("--follow", metavar="KEY", help="The word or key to follow on that page."),
)


def take_output(
    options: dict[str, Any], inputs: Iterable[object], columns: Columns = (), default: str = ""
) -> Output:
    """Take those options out of a command's. Without a file, its table goes to standard output."""
    if options.get("follow") is not None and options["page"] is None:
        raise click.UsageError("--follow is shown on a page: add --page PATH.")
    if options["output"] == "-":
        options["output"] = None
    if options["output"]:
        return Output.take(options, inputs, columns, default or "tsv")
    name = options.pop("format") or default or ("table" if sys.stdout.isatty() else "tsv")
    output = Output.take(options, inputs, columns, name)
    format = output.format
    if format.folder or ((format.binary or format.compression) and sys.stdout.isatty()):
        raise click.UsageError(f"The {name} format needs a place to write to: add -o PATH.")
    return output


def write(table: "Table", output: Output) -> None:
    if output.path:
        table.save(output.path, output.format.ending)
    else:
        send(table.chunks(output.format.ending), sys.stdout.buffer)
