"""`lexmill concordance`."""

from contextlib import ExitStack
from typing import Any

import click

from mapreduce.cli.arguments import job_options
from mapreduce.cli.tables import finish_unfiltered, table_output, write_table
from mapreduce.cli.terminal import showing_progress
from mapreduce.options import CrawlOptions, EngineOptions, Filters, ReadOptions, WordOptions


@click.command("concordance")
@click.argument("word")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@table_output
@click.option(
    "--table",
    type=click.Choice(("lines", "neighbours", "positions", "trend")),
    default="lines",
    help="Its lines, its neighbours, or its count in each hundredth of the text or each document.",
)
@click.option(
    "--sort",
    type=click.Choice(("text", "left", "right")),
    default="text",
    help="Lines as in the text, or by the words on one side.",
)
@click.option("--width", type=int, metavar="K", help="Characters on each side. Default: 50.")
@click.option("--window", type=int, metavar="K", help="A neighbour's reach in words. Default: 5.")
@click.option("--limit", type=click.IntRange(0), metavar="K", help="Write only the first K rows.")
@job_options(EngineOptions, Filters, only=("n", "ignore", "stopwords"))
@job_options(WordOptions, ReadOptions, CrawlOptions)
def command(
    word: str,
    sources: tuple[str, ...],
    format: str | None,
    output: str | None,
    limit: int | None,
    **options: Any,
) -> None:
    """Show every occurrence of a word or phrase, with the text around it.

    \b
    lexmill concordance whale book.txt
    lexmill concordance "white whale" book.txt --sort right
    lexmill concordance whale books/ --table neighbours --stopwords en --limit 20
    """
    from mapreduce import api
    from mapreduce.analysis.views import about_word

    view = {name: options.pop(name) for name in ("table", "sort", "width", "window")}
    view = {name: value for name, value in view.items() if value is not None}
    with ExitStack() as spooled:
        # The bar ends before the first line is written; the text must last until the last.
        with showing_progress() as progress:
            result = spooled.enter_context(api.session(options, progress)).count(sources)
            table = about_word(word, result, progress, **view)
        write_table(table[:limit], format, output)
    finish_unfiltered(result)
