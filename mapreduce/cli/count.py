"""`lexmill count`."""

from typing import Any

import click

from mapreduce.cli.arguments import job_options
from mapreduce.cli.tables import (
    check_output,
    chosen_format,
    counts_output,
    finish_unfiltered,
    print_counts,
    write_table,
)
from mapreduce.cli.terminal import finish, showing_progress
from mapreduce.exports.formats import FORMATS
from mapreduce.options import (
    CountOptions,
    CrawlOptions,
    EngineOptions,
    Filters,
    ReadOptions,
    WordOptions,
)
from mapreduce.views.catalog import VIEWS


@click.command("count")
@click.argument("sources", metavar="SOURCE...", nargs=-1)
@counts_output
@click.option(
    "--table",
    type=click.Choice(tuple(VIEWS)),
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

    if not (sources or options["urls"]):
        raise click.UsageError("Missing argument 'SOURCE...'.")
    check_output(format, output, sources, options, of_words=table in (None, "words"))
    if options["range"] and FORMATS[chosen_format(format, output)].only_words:
        raise click.UsageError("This format has no place for --range: choose another.")
    view = VIEWS[table or "words"]
    if view.reads_text:
        with showing_progress() as progress, api.session(options, progress) as job:
            result = job.count(sources, keep_text=True)
            made = view.build(result, job.context)
        write_table(made, format, output)
        finish_unfiltered(result)
        return
    with showing_progress() as progress:
        result = api.count(sources, progress=progress, **options)
        if output:
            progress.begin("Writing")
            result.save(output, format, table)
    if not output:
        print_counts(result, format, table)
    finish(result)
