"""`lexmill merge`."""

from typing import Any

import click

from mapreduce.cli.arguments import job_options
from mapreduce.cli.tables import check_output, counts_output, print_counts
from mapreduce.cli.terminal import finish
from mapreduce.options import Filters


@click.command("merge")
@click.argument("paths", metavar="COUNTS...", nargs=-1, required=True)
@counts_output
@job_options(Filters)
def command(paths: tuple[str, ...], format: str | None, output: str | None, **filters: Any) -> None:
    """Add up saved counts: exports, FileForOutput.txt, or Hadoop's folders and part files.

    \b
    lexmill merge monday.json tuesday.json -o week.json
    lexmill merge hadoop-output/ --top 20
    """
    from mapreduce.exports.loading import load
    from mapreduce.results.merging import added
    from mapreduce.results.result import Result

    check_output(format, output, paths, filters, of_words=True)
    result = Result(added([load(path) for path in paths])).filtered(**filters)
    if output:
        result.save(output, format)
    else:
        print_counts(result, format)
    finish(result)
