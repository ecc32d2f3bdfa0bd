"""Checks what a user gave as a seed, and opens the site that it names."""

import math
import os
import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from time import perf_counter
from urllib.parse import unquote_to_bytes

from mapreduce.context import Context
from mapreduce.crawling.graph import GraphSite
from mapreduce.crawling.guard import Guard
from mapreduce.crawling.keywords import phrases
from mapreduce.crawling.saved import DEFAULT_ROOT, INDEXES, Folder, SavedSite, Zip
from mapreduce.crawling.site import Seed, Site, is_url
from mapreduce.crawling.urls import (
    canonical,
    folder_of,
    host_of,
    is_web,
    login_of,
    root_of,
    without_password,
)
from mapreduce.documents import Upload
from mapreduce.errors import InputError, LimitError, OptionError
from mapreduce.formats import FORMATS
from mapreduce.options import CrawlOptions, Options
from mapreduce.settings import Settings, format_size

_BARE_HOST = re.compile(
    r"([^/@\s]*@)?(localhost|[\w-]+(\.[\w-]+)+\.?|\[[0-9a-f:.]+\]|[\w-]+(?=:\d))(:\d+)?([/?#].*)?",
    re.IGNORECASE,
)
_NEEDS_NO_LOOK_UP = re.compile(r"localhost|\d+(\.\d+){3}|\[.+\]")
_GRAPH = re.compile(rb'.{0,3}\s*\{.*?"pages"\s*:.*?"(?:address|links)"', re.DOTALL)
_PAGE_ENDINGS = tuple(f".{ending}" for ending in FORMATS["html"].endings)
_FILE_ENDINGS = (".zip", ".json", *_PAGE_ENDINGS)


def checked_url(text: str, options: Options, settings: Settings) -> str:
    """A visitor's seed as it may be stored and shown: with no password. Uses no network.

    This gives the refusals that need no look-up at once. The guard still judges each connection.
    """
    clean = canonical(_checked(text, "url"))
    phrases(options)
    _root_url(options.crawl)
    if _NEEDS_NO_LOOK_UP.fullmatch(hostname := re.sub(r":\d+$", "", host_of(clean))):
        address = hostname.replace("localhost", "127.0.0.1").strip("[]")
        if refusal := Guard(settings, trusted=False).refusal(address, host_of(clean)):
            raise OptionError("url", f"{hostname} is {refusal}.")
    return clean if is_url(text) else clean.removeprefix("http://")


def open_site(seeds: Sequence[Seed], context: Context) -> Site:
    """Open the kind of site that the seeds name."""
    options, settings = context.options.crawl, context.settings
    sources = list(dict.fromkeys(seed.source for seed in seeds))
    addresses = [s for s in sources if isinstance(s, str) and not (context.trusted and _is_path(s))]
    if len(addresses) == len(sources):
        return _live(addresses, context)
    if len(sources) > 1 or options.urls:
        raise InputError("A saved site or a graph is crawled on its own, with no other address.")
    [source] = sources
    if isinstance(source, Upload):
        return _stored(source.name, Path(source.path), options, settings)
    if not os.path.exists(source):
        raise InputError(f"There is no file or folder called {source}, and it is not a URL.")
    return _stored(str(source), Path(source), options, settings)


def stored_kind(upload: Upload, options: CrawlOptions) -> str | None:
    """Whether a file is a "site" in a zip or a "graph", at a glance. None if it is neither."""
    if zipfile.is_zipfile(upload.path):
        return "site" if options.start or upload.name.lower().endswith(".zip") else None
    with open(upload.path, "rb") as file:
        head = file.read(4096).replace(b"\0", b"")  # UTF-16 then reads as ASCII.
    return "graph" if _GRAPH.match(head) else None


def _is_path(text: str) -> bool:
    """Whether a local user means a file. A mistyped site.zip must not be looked up as a host."""
    is_file_name = "/" not in text and text.lower().endswith(_FILE_ENDINGS)
    return not is_url(text) and (
        os.path.exists(text) or is_file_name or text.startswith(("/", "."))
    )


def _checked(text: str, option: str) -> str:
    """What was typed for a web address, with a scheme."""
    text = text.strip()
    if is_url(text) or _BARE_HOST.fullmatch(text):
        url = text if is_url(text) else f"http://{text}"
        if is_web(canonical(url)) and not login_of(url).startswith("mailto:"):
            return url
    raise OptionError(
        option,
        f"{without_password(text)[:200]!r} is not a legal URL to crawl: it must be an http or"
        " https address, such as https://example.org/docs/.",
    )


def _root_url(options: CrawlOptions) -> str:
    """The folder that a saved site stands for, however its URL was typed."""
    if not options.root_url:
        return DEFAULT_ROOT
    url = canonical(_checked(options.root_url, "root_url")).partition("?")[0]
    return folder_of(url if url.endswith(("/", *INDEXES)) else url + "/")


def _live(seeds: list[str], context: Context) -> Site:
    from mapreduce.crawling.live import LiveSite

    options = context.options.crawl
    if not seeds and not options.urls:
        raise InputError("There is nothing to crawl: give a seed or a list of addresses.")
    urls = [_checked(text, "url") for text in seeds]
    logins = {root_of(canonical(x)): unquote_to_bytes(login_of(x)) for x in urls if login_of(x)}
    # A line that is no address is reported with the rest, and does not cost the whole list.
    typed = [*seeds, *options.urls]
    addresses = [canonical(url) for url in urls] + [
        canonical(f"http://{line}" if _BARE_HOST.fullmatch(line) else line) for line in options.urls
    ]
    guard = Guard(context.settings, context.trusted, set(map(host_of, addresses)))
    site = LiveSite(logins, guard, context.settings)
    deadline = perf_counter() + (options.timeout_ms / 2000 if options.timeout_ms else math.inf)
    for number, (text, address) in enumerate(zip(typed, addresses, strict=True)):
        if is_web(address) and not is_url(text) and not context.progress.enough.is_set():
            addresses[number] = site.prefer_https(address, deadline - perf_counter())
    site.seeds, site.listed = addresses[: len(seeds)], addresses[len(seeds) :]
    return site


def _stored(name: str, path: Path, options: CrawlOptions, settings: Settings) -> Site:
    root = _root_url(options)
    if path.is_dir():
        return SavedSite(name, Folder(path), options.start, root)
    if zipfile.is_zipfile(path):
        return SavedSite(
            name, Zip(name, path, settings.max_documents, options.start), options.start, root
        )
    if name == str(path) and name.lower().endswith(_PAGE_ENDINGS):  # Never an upload's folder.
        return SavedSite(name, Folder(path.parent), path.name, root)
    if path.stat().st_size > settings.max_page_size:
        raise LimitError(
            f"{name} is larger than {format_size(settings.max_page_size)}, the limit for a graph"
            " (LEXMILL_MAX_PAGE_SIZE)."
        )
    return GraphSite(name, path.read_bytes())
