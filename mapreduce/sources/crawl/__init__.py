"""Crawl a live site, a saved site or a JSON graph into one document per page.

This module is light, since every count asks `is_url`. The crawler loads on first use.
"""

from __future__ import annotations

import re
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING

from mapreduce.documents import Document, Upload

if TYPE_CHECKING:
    from mapreduce.context import Context
    from mapreduce.sources.crawl.report import CrawlReport

DEFAULT_THREADS = 4
MAX_VISITOR_THREADS = 16
"""Each thread holds a connection to someone else's server, and a page in the operator's memory."""


@dataclass(frozen=True)
class Seed:
    """Where a crawl starts: a URL, a bare host, a saved site (folder or zip) or a JSON graph.

    A visitor's `str` is always an address. A local user's is a path if that path exists.
    """

    source: str | Path | Upload


def is_url(text: str) -> bool:
    """Whether a source is written as a URL. Any scheme will do, so that ftp gets its refusal."""
    return re.match(r"\s*[A-Za-z][A-Za-z0-9+.-]+://", text) is not None


def crawl(seeds: Seed | list[Seed], context: Context) -> tuple[list[Document], CrawlReport]:
    """Crawl until a stop rule ends it. Cancel and Ctrl-C keep the pages so far."""
    from mapreduce.sources.crawl.crawler import Crawler
    from mapreduce.sources.crawl.seeds import open_site
    from mapreduce.sources.crawl.visitor import Visitor

    options, settings, trusted = context.options, context.settings, context.trusted
    seed = seeds if isinstance(seeds, Seed) else seeds[0]
    began = perf_counter()
    threads = options.engine.n or DEFAULT_THREADS
    if not trusted:
        threads = min(threads, MAX_VISITOR_THREADS)
    with (
        closing(open_site(seed, options.crawl, settings, trusted)) as site,
        closing(Visitor(site, threads, began, options, settings, context.spool)) as visitor,
    ):
        return Crawler(site, visitor, options, settings).run(context.progress)
