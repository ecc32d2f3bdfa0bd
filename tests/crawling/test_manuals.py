"""Two real sites, whose page counts are those that wget and Scrapy reach."""

import pytest

import mapreduce
from tests.crawling.nginx import MANUALS, nginx


@pytest.mark.needs("nginx")
@pytest.mark.parametrize("name", MANUALS)
@pytest.mark.thorough
def test_a_manual_under_nginx(name):
    root = MANUALS[name]
    if not root.is_dir():
        pytest.skip("needs Debian's python3.11-doc and postgresql-doc-15")
    with nginx(root) as (url, log):
        live = mapreduce.crawl(url + "index.html", n=16, max_pages=5000, keyword="table")
        asked = [line.split()[6] for line in log.read_text().splitlines()]
    assert len(live.crawl.pages) == {"python": 526, "postgresql": 1169}[name]
    assert len(asked) == len(set(asked))
    assert live.crawl.keywords["table"] == live["table"] > 0

    files = mapreduce.count(root / page.removeprefix(url) for page in live.crawl.success)
    assert live.counts == files.counts
