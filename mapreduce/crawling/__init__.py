"""Crawl live sites, a saved site or a JSON graph into one document per page.

This module is light, since every count asks `is_url`. The crawler loads on first use.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from time import perf_counter
from typing import TYPE_CHECKING

from mapreduce.crawling.site import Seed, is_url
from mapreduce.documents import Document

if TYPE_CHECKING:
    from mapreduce.context import Context
    from mapreduce.crawling.report import CrawlReport

__all__ = ["Seed", "crawl", "is_url"]


def crawl(seeds: Sequence[Seed], context: Context) -> tuple[list[Document], CrawlReport]:
    """Crawl from these seeds and the `urls` option until a stop rule ends it.

    `progress.enough`, Cancel and Ctrl-C keep the pages so far.
    """
    from mapreduce.readers import processes

    processes.start_ahead()  # They load while the crawler does.

    from mapreduce.crawling.crawler import Crawler
    from mapreduce.crawling.seeds import open_site
    from mapreduce.crawling.visitor import Visitor

    began = perf_counter()
    with closing(open_site(seeds, context)) as site:
        visitor = Visitor(site, began, context)
        with closing(visitor.journal):
            return Crawler(site, visitor, context).run()
