"""`lexmill frequencies`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from mapreduce.cli.arguments import job_options
from mapreduce.cli.tables import write_table
from mapreduce.cli.terminal import finish, showing_progress
from mapreduce.options import ReadOptions


# Unknown options pass as arguments, so that a MIN_COUNT of -1 is answered with its range.
@click.command("frequencies", context_settings={"ignore_unknown_options": True})
@click.argument("file")
@click.argument("ignore_list", type=Path)
@click.argument("min_count")
@job_options(ReadOptions)
def command(file: str, ignore_list: Path, min_count: str, **options: Any) -> None:
    """List, in alphabetical order, the words that occur at least MIN_COUNT times.

    A word is a run of letters and digits. Those in IGNORE_LIST are left out.

    \b
    lexmill frequencies page.html ignore.txt 3
    """
    from mapreduce import api

    options |= {"rule": "alnum", "ignore": ignore_list, "min_count": min_count, "sort": "word"}
    with showing_progress() as progress:
        result = api.count(file, progress=progress, **options)
    write_table(replace(result.table(), footer=""), "table", None)
    finish(result)
