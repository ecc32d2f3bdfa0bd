"""The commands that ask a question of a text: `concordance` and `keywords`."""

from typing import Any

import click

from mapreduce.cli.arguments import job_options, view_options
from mapreduce.cli.help import Command
from mapreduce.cli.output import output_options, take_output, write
from mapreduce.cli.terminal import finish_unfiltered, showing_progress, warn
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
_text_options = job_options(EngineOptions, WordOptions, ReadOptions, CrawlOptions)


@click.command(cls=Command, common=("sort",))
@click.argument("word")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@output_options()
@click.option(
    "--table",
    type=click.Choice(tuple(WORD_VIEWS)),
    default="lines",
    help=" ".join(f"{name}: {view.summary}." for name, view in WORD_VIEWS.items()),
)
@view_options("word")
@click.option("--limit", type=click.IntRange(0), metavar="K", help="Write only the first K rows.")
@job_options(Filters, CountOptions, only=(*_LISTS, "lemmas"))
@_text_options
def concordance(
    word: str, sources: tuple[str, ...], table: str, limit: int | None, **options: Any
) -> None:
    """Show every occurrence of a word or phrase, with the text around it.

    In WORD, * stands for any letters, ? for one, and | parts alternatives.

    \b
    lexmill concordance whale book.txt
    lexmill concordance "white|grey whale*" book.txt --sort right
    lexmill concordance whale books/ --table neighbours --stopwords en --limit 20
    lexmill concordance war speeches/ --table trend --compare peace
    """
    from mapreduce.api.explore import look_up

    output = take_output(options, sources)
    for name in _LISTS:
        if options[name] and name not in WORD_VIEWS[table].filters:
            warn(f"--{name} hides neighbours, and changes nothing in the table of {table}.")
    with showing_progress() as progress:
        rows, result = look_up(word, sources, table, options, progress)
    write(rows[:limit], output)
    finish_unfiltered(result)


@click.command(cls=Command, common=("top", "stopwords"))
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option(
    "--reference",
    metavar="SOURCE",
    multiple=True,
    help="The text to compare with, or its saved counts. Repeat it for several files.",
)
@view_options("comparison")
@output_options()
@job_options(
    Filters, CountOptions, only=("ignore", "stopwords", "min_count", "top", "ngram", "lemmas")
)
@_text_options
def keywords(sources: tuple[str, ...], reference: tuple[str, ...], **options: Any) -> None:
    """List the words that set a text apart from a reference, surest first.

    \b
    lexmill keywords pride.txt --reference alice.txt --top 10
    lexmill keywords essays/ --reference corpus.zip --ngram 2 -o keywords.xlsx
    lexmill keywords speeches.csv --where party=Whig
    lexmill keywords speeches.csv --group-by party --group Whig --against Tory
    """
    from mapreduce.api.explore import compare

    output = take_output(options, sources + reference)
    with showing_progress() as progress:
        table, counts = compare(sources, reference, options, progress)
    write(table, output)
    finish_unfiltered(*counts)
