"""`lexmill keywords`."""

from typing import Any

import click

from mapreduce.cli.arguments import job_options
from mapreduce.cli.tables import finish_unfiltered, table_output, write_table
from mapreduce.cli.terminal import showing_progress
from mapreduce.options import (
    CountOptions,
    CrawlOptions,
    EngineOptions,
    Filters,
    ReadOptions,
    WordOptions,
)


@click.command("keywords")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option(
    "--reference",
    metavar="SOURCE",
    multiple=True,
    required=True,
    help="The text to compare with. Repeat it for several files.",
)
@click.option(
    "--side",
    type=click.Choice(("both", "source", "reference")),
    default="both",
    help="Whose typical words to list. --top counts on each side.",
)
@table_output
@job_options(Filters, CountOptions, only=("ignore", "stopwords", "min_count", "top", "ngram"))
@job_options(EngineOptions, WordOptions, ReadOptions, CrawlOptions)
def command(
    sources: tuple[str, ...],
    reference: tuple[str, ...],
    side: str,
    format: str | None,
    output: str | None,
    **options: Any,
) -> None:
    """List the words that set a text apart from a reference, surest first.

    \b
    lexmill keywords pride.txt --reference alice.txt --top 10
    lexmill keywords essays/ --reference corpus.zip --ngram 2 -o keywords.xlsx
    """
    from mapreduce import api
    from mapreduce.analysis.keywords import keywords

    with showing_progress() as progress, api.session(options, progress) as job:
        results = job.count(sources), job.count(reference)
        table = keywords(*results, side)
    write_table(table, format, output)
    finish_unfiltered(*results)
