"""`lexmill merge`."""

from typing import Any

import click

from mapreduce.cli.arguments import job_options
from mapreduce.cli.tables import check_output, chosen_format, table_output, write_table
from mapreduce.cli.terminal import finish
from mapreduce.exports.formats import WORDS
from mapreduce.options import Filters


@click.command("merge")
@click.argument("paths", metavar="COUNTS...", nargs=-1, required=True)
@table_output(WORDS)
@job_options(Filters)
def command(paths: tuple[str, ...], format: str | None, output: str | None, **filters: Any) -> None:
    """Add up saved counts: exports, FileForOutput.txt, or Hadoop's folders and part files.

    \b
    lexmill merge monday.json tuesday.json -o week.json
    lexmill merge hadoop-output/ --top 20
    """
    from mapreduce.exports.loading import load
    from mapreduce.results.merging import added
    from mapreduce.views.result import Result

    check_output(format, output, paths, filters, WORDS)
    result = Result(added([Result(load(path)) for path in paths])).filtered(**filters)
    write_table(result.table_for(chosen_format(format, output)), format, output)
    finish(result)
