"""`lexmill stream`."""

from typing import Any

import click

from mapreduce.cli.run import run_job, shared_options


@click.command("stream")
@click.option(
    "--mapper", metavar="CMD", required=True, help="Reads lines, and writes key, tab, value lines."
)
@click.option("--reducer", metavar="CMD", help="Reads those lines, sorted by key.")
@shared_options
def command(mapper: str, reducer: str | None, **arguments: Any) -> None:
    """Run a mapper and a reducer in any language, as Hadoop Streaming does.

    \b
    lexmill stream --mapper "tr -s ' ' '\\n'" --reducer "uniq -c" book.txt
    lexmill stream --mapper ./map.rb --reducer ./reduce.rb logs/ -n 4
    """
    from mapreduce.userjobs.chain import Commands

    run_job(Commands(mapper, reducer), **arguments)
