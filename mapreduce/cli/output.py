"""Where a command writes its table, and in which format: the flags, checks and writing."""

import os
import sys
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from mapreduce.api.page import Page
from mapreduce.cli.arguments import Decorator, stacked
from mapreduce.exports.formats import Columns, OutputFormat, formats_of, output_format
from mapreduce.exports.output import refuse_inputs, send

if TYPE_CHECKING:
    from mapreduce.exports.table import Table


class Output(NamedTuple):
    format: OutputFormat
    path: str | None
    """None for standard output."""

    def write(self, table: "Table") -> None:
        if self.path:
            table.save(self.path, self.format.ending)
        else:
            send(table.chunks(self.format.ending), sys.stdout.buffer)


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


def take_page(options: dict[str, Any], inputs: Iterable[str], output: Output) -> Page:
    page = Page.take(options)
    if page and page.path is None:
        raise click.UsageError("--follow is shown on a page: add --page PATH.")
    page.check([*inputs, *filter(None, [output.path])])
    return page


def take_output(
    options: dict[str, Any], inputs: Iterable[str], columns: Columns = (), default: str = ""
) -> Output:
    """Take those two out of a command's options.

    Refuse now what would destroy an input, or would fail only after a long count.
    """
    name, path = options.pop("format"), options.pop("output")
    default = default or ("table" if sys.stdout.isatty() and not path else "tsv")
    format = output_format(path or "", name, columns, default)
    if not path:
        if format.folder or ((format.binary or format.compression) and sys.stdout.isatty()):
            raise click.UsageError(f"The {name} format needs a place to write to: add -o PATH.")
    elif format.folder:
        from mapreduce.exports.folder import Folder  # It loads Arrow.

        Folder(path)  # It must be new.
    elif os.path.isdir(path):
        raise click.ClickException(
            f"Cannot write {path!r}: it is a folder. For part files, name a new one, with a slash."
        )
    elif not Path(path).parent.is_dir():
        raise click.ClickException(f"Cannot write {path!r}: its folder does not exist.")
    else:
        values = chain(*(x if isinstance(x, tuple) else [x] for x in options.values()))
        refuse_inputs(path, [*inputs, *(value for value in values if isinstance(value, Path))])
    return Output(format, path)
