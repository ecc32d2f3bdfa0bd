"""`lexmill count`."""

import sys
from pathlib import Path
from typing import Any

import click

from mapreduce.cli.arguments import job_options
from mapreduce.cli.terminal import finish, showing_progress
from mapreduce.options import (
    CountOptions,
    CrawlOptions,
    EngineOptions,
    Filters,
    ReadOptions,
    WordOptions,
)

FORMATS = ("table", "tsv", "report", "json", "csv", "xlsx", "parquet", "hadoop")


@click.command("count")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option(
    "--format",
    type=click.Choice(FORMATS),
    help="Default: by the ending of -o, or table on a terminal and tsv in a pipe.",
)
@click.option("-o", "--output", metavar="PATH", help="Write to this file, or folder for hadoop.")
@click.option(
    "--table",
    type=click.Choice(("words", "documents", "dispersion", "terms", "zipf")),
    help="Which table to write. dispersion and terms need --by-document.",
)
@job_options(EngineOptions, WordOptions, ReadOptions, Filters, CountOptions, CrawlOptions)
def command(
    sources: tuple[str, ...],
    format: str | None,
    output: str | None,
    table: str | None,
    **options: Any,
) -> None:
    """Count the words of files, folders, archives, URLs or standard input (-).

    \b
    lexmill count book.txt --top 20 --stopwords en
    lexmill count essays/ -n 8 -o counts.xlsx
    lexmill count book.txt --format report -o FileForOutput.txt
    """
    from mapreduce import api
    from mapreduce.results import export

    _check_destination(format, output)
    with showing_progress() as progress:
        result = api.count(sources, progress=progress, **options)
        if output:
            progress.begin("Writing")
            result.save(output, format, table)
    if not output:
        format = format or ("table" if sys.stdout.isatty() else "tsv")
        export.write(result, format, sys.stdout.buffer, table)
        sys.stdout.flush()
    finish(result)


def _check_destination(format: str | None, output: str | None) -> None:
    """Refuse now what would otherwise fail only after a long count."""
    from mapreduce.results import export, hadoop

    if output is None:
        if format == "hadoop" or (format in ("xlsx", "parquet") and sys.stdout.isatty()):
            raise click.UsageError(f"The {format} format needs a place to write to: add -o PATH.")
    elif format == "hadoop":
        hadoop.refuse_existing(Path(output))
    elif not Path(output).parent.is_dir():
        raise click.ClickException(f"Cannot write {output!r}: its folder does not exist.")
    elif format is None:
        export.format_for(output)
