"""`lexmill crawl`: count a site and report on its pages, links and keywords."""

from __future__ import annotations

import json
import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import filterfalse
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mapreduce.cli.arguments import job_options
from mapreduce.cli.help import Command
from mapreduce.cli.terminal import finish, showing_progress
from mapreduce.drafts import write_whole
from mapreduce.exports.output import refuse_inputs
from mapreduce.options import CrawlOptions, EngineOptions, Filters, ReadOptions, WordOptions
from mapreduce.printable import plural, printable

if TYPE_CHECKING:
    from mapreduce.crawling.report import CrawlReport
    from mapreduce.views.result import Result

COUNTS_FILE = "FileForOutput.txt"
TIMELINE_COLUMNS = 60
MAX_INDENT = 20


@click.command(cls=Command, common=("n", "keyword", "max_pages", "max_depth"))
@click.argument("seeds", nargs=-1, metavar="SEED...")
@job_options(EngineOptions, only=("n",))
@job_options(CrawlOptions, WordOptions, ReadOptions, Filters)
@click.option("--format", "format_", type=click.Choice(["table", "json"]), default="table")
@click.option(
    "-o",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Also write FileForOutput.txt, crawl.txt and results.txt to this folder.",
)
def crawl(seeds: tuple[str, ...], format_: str, folder: Path | None, **options: Any) -> None:
    """Crawl a site, count its words and report on its links.

    SEED is a URL, a sitemap's URL, a saved site (a folder or a zip) or a JSON graph of pages and
    links. Several URLs are one crawl.

    \b
    lexmill crawl http://localhost:8080/docs/ --keyword "map task"
    lexmill crawl http://localhost:8080/sitemap.xml --include "*/posts/*" --select article
    lexmill crawl --urls addresses.txt
    lexmill crawl site.zip --start home.html -o report
    """
    from mapreduce import api
    from mapreduce.crawling import Seed
    from mapreduce.crawling.report import FILES, SeedError

    if not seeds and not options["urls"]:
        raise click.UsageError("Give a SEED to crawl, or a list of addresses with --urls.")
    if folder:  # Better to fail now than after the crawl.
        # What an earlier crawl wrote into a saved site's folder is no part of the site.
        inputs = [*filterfalse(os.path.isdir, seeds), *options["urls"], *options["ignore"]]
        for name in (COUNTS_FILE, *FILES):
            refuse_inputs(folder / name, inputs)
        folder.mkdir(parents=True, exist_ok=True)
    try:
        with showing_progress() as progress:
            result = api.count(*map(Seed, seeds), progress=progress, **options)
    except SeedError as error:
        _print(error.report, format_)
        raise
    if folder:
        _write_files(result, folder, [seed for seed in seeds if os.path.isdir(seed)])
    _print(result.crawl, format_)
    finish(result)


def _write_files(result: Result, folder: Path, saved_sites: list[str]) -> None:
    from mapreduce.crawling.report import FILES

    read = {url.rpartition("/")[2] for url in result.crawl.success}
    for name in read.intersection([COUNTS_FILE, *FILES]):
        refuse_inputs(folder / name, saved_sites)
    # `save` alone would refuse to replace an earlier report anywhere inside a saved site.
    write_whole(folder / COUNTS_FILE, result.table_for("report").chunks("report"))
    for name, lines_of in FILES.items():
        write_whole(folder / name, (lines_of(page).encode() for page in result.crawl.pages))


def _print(report: CrawlReport, format_: str) -> None:
    if format_ == "json":
        sys.stdout.writelines(_json(report))
    else:
        sys.stdout.writelines(f"{printable(line)}\n" for line in _table(report))


def _json(report: CrawlReport) -> Iterator[str]:
    """A page at a time: as one string, a large site's links would outweigh the whole crawl."""
    rest = report.to_dict()
    pages = rest.pop("pages")
    yield json.dumps(rest).removesuffix("}") + ', "pages": ['
    yield from (f"{',' if i else ''}\n{json.dumps(page)}" for i, page in enumerate(pages))
    yield "]}\n"


def _table(report: CrawlReport) -> Iterator[str]:
    """The long lists come first, so that the summary is what stays on the screen."""
    from mapreduce.crawling.report import MISSES

    yield f"Success ({len(report.pages):,}), each page under the one that first led to it"
    for level, page in report.tree():
        indent = "  " * min(level + 1, MAX_INDENT)
        yield f"{indent}{page.url}  ({plural(page.words, 'word')})  {page.title}".rstrip()
    if report.duplicates:
        yield from ("", f"Duplicates ({len(report.duplicates):,}), read and not counted again")
        yield from (f"  {url}  repeats {original}" for url, original in report.duplicates.items())
    yield from ("", f"Skipped ({len(report.skipped):,}), read once and linked to again")
    yield from (f"  {url}" for url in report.skipped)
    for kind, title in MISSES.items():
        if not (misses := getattr(report, kind)) and kind == "excluded":
            continue
        yield from ("", f"{title} ({len(misses):,})")
        for url, reason, parent in misses:
            yield f"  {url}  {reason}" + (f"; linked from {parent}" if parent else "")
    yield from ("", "Fetches by thread, from the start to the end of the crawl")
    yield from _timeline(report)
    yield (
        f"Wall time {report.wall_seconds:.2f} s; sum of the request times"
        f" {report.request_seconds:.2f} s ({len(report.requests):,} requests)"
    )
    for keyword, total in report.keywords.items():
        yield from ("", f'Keyword "{keyword}"')
        yield from (f"  {count} time(s) on {url}" for count, url in report.pages_with(keyword))
        yield f"  Pages visited: {len(report.pages)}. Total: {total} time(s)."
    yield from ("", report.outcome, f"Total words: {report.total_words}")


def _timeline(report: CrawlReport) -> Iterator[str]:
    """A row for each thread, filled where it had a request open."""
    scale = TIMELINE_COLUMNS / report.wall_seconds
    busy: dict[int, set[int]] = defaultdict(set)
    for request in report.requests:
        busy[request.thread].update(range(int(request.start * scale), int(request.end * scale) + 1))
    for thread, columns in sorted(busy.items()):
        row = "".join("█" if column in columns else "·" for column in range(TIMELINE_COLUMNS))
        yield f"  {thread:>3} {row}"
