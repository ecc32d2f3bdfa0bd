"""`lexmill crawl` on two real manuals under nginx, beside Scrapy and wget2."""

import random
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import LEXMILL, Bench, Row, command, peak_megabytes, race
from tests.crawling.nginx import MANUALS, nginx

LATENCY = 0.05
LARGE_SITE_PAGES = 20_000


def rows(bench: Bench) -> Iterator[Row]:
    for name, root in MANUALS.items():
        yield from _beside_scrapy(bench, f"{name} docs", root)
        yield from _with_latency(bench, f"{name} docs, 50 ms latency", root)
    with nginx(_large_site(bench.scratch / "large")) as (url, _):
        peak = peak_megabytes(*_crawl(url, 16))
    site = f"{LARGE_SITE_PAGES:,} pages of 30 KB, 100 links each"
    yield Row("Crawl, peak memory", "command", site, peak, at_most=500, unit="MB")


def _crawl(url: str, threads: int) -> tuple[str, ...]:
    limit = str(LARGE_SITE_PAGES)
    return (*LEXMILL, "crawl", f"{url}index.html", "-n", str(threads), "--max-pages", limit)


def _beside_scrapy(bench: Bench, site: str, root: Path) -> Iterator[Row]:
    with nginx(root) as (url, _):
        spider = (sys.executable, bench.shared / "peers/scrapy_words.py", f"{url}index.html")
        ours, tuned, usual = race(
            command(*_crawl(url, 16)), command(*spider, "tuned"), command(*spider, "usual")
        )
    yield Row("Crawl, 16 threads", "command", site, ours, "Scrapy, tuned", tuned, at_least=2)
    yield Row("Crawl, 16 threads", "command", site, ours, "Scrapy, usual", usual, at_least=4)


def _with_latency(bench: Bench, site: str, root: Path) -> Iterator[Row]:
    with nginx(root, LATENCY) as (url, _):
        ours, peer = race(command(*_crawl(url, 16)), lambda: _wget(url, bench.scratch))
        [alone] = race(command(*_crawl(url, 1)), rounds=1, warm_up=False)
    yield Row("Crawl, 16 threads", "command", site, ours, "wget2 -r", peer, at_most=1.1)
    yield Row("Crawl, 16 threads", "command", site, ours, "Lexmill, 1 thread", alone)


def _wget(url: str, folder: Path) -> None:
    flags = ("-r", "-l0", "-q", "--max-threads=16", "--no-proxy", "-P", folder)
    done = subprocess.run(["wget2", *flags, f"{url}index.html"])
    if done.returncode != 8:  # It ends with 8 after a 404, and Python's docs have a broken link.
        done.check_returncode()


def _large_site(folder: Path) -> Path:
    draw = random.Random(1)
    words = [f"word{draw.randrange(10 ** draw.randint(1, 5))}" for _ in range(200_000)]
    names = ["index.html", *(f"page-{number}.html" for number in range(1, LARGE_SITE_PAGES))]
    folder.mkdir()
    for name in names:
        start = draw.randrange(len(words) - 3300)
        links = "".join(f'<li><a href="{link}">more</a>' for link in draw.sample(names, 100))
        (folder / name).write_text(
            f"<h1>{name}</h1><p>{' '.join(words[start : start + 3300])}<ul>{links}"
        )
    return folder
