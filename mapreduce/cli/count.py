"""The commands that write words and their counts: `count`, `frequencies` and `merge`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import mapreduce
from mapreduce.api.output import Output
from mapreduce.cli.arguments import job_options, view_options
from mapreduce.cli.help import Command
from mapreduce.cli.output import output_options, page_options, take_output, write
from mapreduce.cli.terminal import finish, finish_reading, finish_unfiltered, showing_progress
from mapreduce.exports.formats import FORMATS, WORDS
from mapreduce.options import GROUPS, Filters, ReadOptions
from mapreduce.views.catalog import VIEWS, views_of


@click.command(cls=Command, common=("n", "top", "stopwords", "language", "ngram"))
@click.argument("sources", metavar="SOURCE...", nargs=-1)
@output_options(WORDS)
@click.option(
    "--table",
    type=click.Choice(tuple(views_of("count"))),
    help="Which table to write. dispersion and terms need --by-document.",
)
@page_options
@view_options("count")
@job_options(*GROUPS.values())
def count(sources: tuple[str, ...], table: str | None, **options: Any) -> None:
    """Count the words of files, folders, archives, URLs or standard input (-).

    \b
    lexmill count book.txt --top 20 --stopwords en
    lexmill count essays/ -n 8 -o counts.xlsx
    lexmill count book.txt -n 4 --page how.html --follow whale
    lexmill count book.txt --format report -o FileForOutput.txt
    """
    from mapreduce import api

    if not (sources or options["urls"]):
        raise click.UsageError("Missing argument 'SOURCE...'.")
    view = VIEWS[table or "words"]
    arguments = view.take_arguments(options)
    output = take_output(options, sources, WORDS if view.name == "words" else ())
    if options["range"] and output.format.only:
        raise click.UsageError("This format has no place for --range: choose another.")
    with showing_progress() as progress, api.session(options, progress) as job:
        if view.name == "words":
            result = job.count_words(sources, output)
        else:
            result = job.count(sources, view.reads_text, output)
        if not result.is_written:
            rows = result.table_for(output.format.name, table, job.context, **arguments)
            if output.path:
                progress.begin("Writing")
                write(rows, output)
    if not output.path:
        write(rows, output)
    if result.is_written:
        finish_reading(result.documents, result.notes)
    else:
        (finish if view.filters else finish_unfiltered)(result)


# Unknown options pass as arguments, so that a MIN_COUNT of -1 is answered with its range.
@click.command(cls=Command, context_settings={"ignore_unknown_options": True})
@click.argument("file")
@click.argument("ignore_list", type=Path)
@click.argument("min_count")
@job_options(ReadOptions)
def frequencies(file: str, ignore_list: Path, min_count: str, **options: Any) -> None:
    """List, in alphabetical order, the words that occur at least MIN_COUNT times.

    A word is a run of letters and digits. Those in IGNORE_LIST are left out.

    \b
    lexmill frequencies page.html ignore.txt 3
    """
    options |= {"rule": "alnum", "ignore": ignore_list, "min_count": min_count, "sort": "word"}
    with showing_progress() as progress:
        result = mapreduce.count(file, progress=progress, **options)
    write(replace(result.table(), footer=""), Output(format=FORMATS["table"]))
    finish(result)


@click.command(cls=Command, common=("top",))
@click.argument("paths", metavar="COUNTS...", nargs=-1, required=True)
@output_options(WORDS)
@job_options(Filters)
def merge(paths: tuple[str, ...], **options: Any) -> None:
    """Add up saved counts: exports, FileForOutput.txt, or Hadoop's folders and part files.

    \b
    lexmill merge monday.json tuesday.json -o week.json
    lexmill merge hadoop-output/ --top 20
    """
    from mapreduce.results.merging import added
    from mapreduce.views.result import Result

    output = take_output(options, paths, WORDS)
    result = Result(added([mapreduce.load(path) for path in paths])).filtered(**options)
    write(result.table_for(output.format.name), output)
    finish(result)
