"""`lexmill concordance`."""

from contextlib import ExitStack
from typing import Any

import click

from mapreduce.cli import tables
from mapreduce.cli.arguments import job_options
from mapreduce.cli.terminal import showing_progress, warn
from mapreduce.options import (
    CountOptions,
    CrawlOptions,
    EngineOptions,
    Filters,
    ReadOptions,
    WordOptions,
)
from mapreduce.views.catalog import views_of

WORD_VIEWS = views_of("word")
_LISTS = ("ignore", "stopwords")


@click.command("concordance")
@click.argument("word")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@tables.table_output()
@click.option(
    "--table",
    type=click.Choice(tuple(WORD_VIEWS)),
    default="lines",
    help=" ".join(f"{name}: {view.summary}." for name, view in WORD_VIEWS.items()),
)
@tables.view_options("word")
@click.option("--limit", type=click.IntRange(0), metavar="K", help="Write only the first K rows.")
@job_options(Filters, CountOptions, only=(*_LISTS, "lemmas"))
@job_options(EngineOptions, WordOptions, ReadOptions, CrawlOptions)
def command(
    word: str,
    sources: tuple[str, ...],
    table: str,
    format: str | None,
    output: str | None,
    limit: int | None,
    **options: Any,
) -> None:
    """Show every occurrence of a word or phrase, with the text around it.

    In WORD, * stands for any letters, ? for one, and | parts alternatives.

    \b
    lexmill concordance whale book.txt
    lexmill concordance "white|grey whale*" book.txt --sort right
    lexmill concordance whale books/ --table neighbours --stopwords en --limit 20
    lexmill concordance war speeches/ --table trend --compare peace
    """
    from mapreduce import api
    from mapreduce.api.explore import about_word

    arguments = WORD_VIEWS[table].take_arguments(options, word=word)
    tables.check_output(format, output, sources, options)
    for name in _LISTS:
        if options[name] and name not in WORD_VIEWS[table].filters:
            warn(f"--{name} hides neighbours, and changes nothing in the table of {table}.")
    with ExitStack() as spooled:
        # The bar ends before the first line is written; the text must last until the last.
        with showing_progress() as progress:
            job = spooled.enter_context(api.session(options, progress))
            result = job.count(sources)
            rows = about_word(result=result, context=job.context, table=table, **arguments)
        tables.write_table(rows[:limit], format, output)
    tables.finish_unfiltered(result)
