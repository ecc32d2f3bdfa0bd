"""`lexmill count`."""

from typing import Any

import click

from mapreduce.cli import tables
from mapreduce.cli.arguments import job_options
from mapreduce.cli.terminal import finish, showing_progress
from mapreduce.exports.formats import FORMATS, WORDS
from mapreduce.options import GROUPS
from mapreduce.views.catalog import VIEWS, views_of


@click.command("count")
@click.argument("sources", metavar="SOURCE...", nargs=-1)
@tables.table_output(WORDS)
@click.option(
    "--table",
    type=click.Choice(tuple(views_of("count"))),
    help="Which table to write. dispersion and terms need --by-document.",
)
@tables.view_options("count")
@job_options(*GROUPS.values())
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
    view, chosen = VIEWS[table or "words"], tables.chosen_format(format, output)
    arguments = view.take_arguments(options)
    tables.check_output(format, output, sources, options, WORDS if view.name == "words" else ())
    if options["range"] and FORMATS[chosen].only:
        raise click.UsageError("This format has no place for --range: choose another.")
    with showing_progress() as progress, api.session(options, progress) as job:
        result = job.count(sources, keep_text=view.reads_text)
        rows = result.table_for(chosen, table, job.context, **arguments)
        if output:
            progress.begin("Writing")
            rows.save(output, chosen)
    if not output:
        tables.write_table(rows, format, output)
    (finish if view.filters else tables.finish_unfiltered)(result)
