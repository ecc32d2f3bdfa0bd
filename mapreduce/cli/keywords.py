"""`lexmill keywords`."""

from typing import Any

import click

from mapreduce.cli import tables
from mapreduce.cli.arguments import job_options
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
    help="The text to compare with, or its saved counts. Repeat it for several files.",
)
@tables.view_options("comparison")
@tables.table_output()
@job_options(
    Filters, CountOptions, only=("ignore", "stopwords", "min_count", "top", "ngram", "lemmas")
)
@job_options(EngineOptions, WordOptions, ReadOptions, CrawlOptions)
def command(
    sources: tuple[str, ...],
    reference: tuple[str, ...],
    format: str | None,
    output: str | None,
    **options: Any,
) -> None:
    """List the words that set a text apart from a reference, surest first.

    \b
    lexmill keywords pride.txt --reference alice.txt --top 10
    lexmill keywords essays/ --reference corpus.zip --ngram 2 -o keywords.xlsx
    lexmill keywords speeches.csv --where party=Whig
    lexmill keywords speeches.csv --group-by party --group Whig --against Tory
    """
    from mapreduce.api.explore import compare

    tables.check_output(format, output, sources + reference, options)
    with showing_progress() as progress:
        table, counts = compare(sources, reference, options, progress)
    tables.write_table(table, format, output)
    tables.finish_unfiltered(*counts)
