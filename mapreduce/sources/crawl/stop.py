"""The rules that end a crawl while work is left. Each has a reason in `report.STOP_REASONS`."""

from typing import NamedTuple

from mapreduce.options import CrawlOptions
from mapreduce.settings import MIB, Settings

MAX_LINK_CHARACTERS = 128 * MIB
"""Of all distinct links together: about two million ordinary ones."""


class Tally(NamedTuple):
    """How far a crawl has come."""

    pages: int
    words: int
    seconds: float
    text_bytes: int
    link_characters: int
    cancelled: bool
    unwelcome: bool


def stop_reason(tally: Tally, options: CrawlOptions, settings: Settings) -> str | None:
    """The first rule that applies, or None to go on."""
    rules = {
        "cancelled": tally.cancelled,
        "max-words": options.max_words and tally.words >= options.max_words,
        "max-pages": tally.pages >= options.max_pages,
        "timeout": options.timeout_ms and tally.seconds * 1000 >= options.timeout_ms,
        "asked-to-wait": tally.unwelcome,
        "too-large": tally.text_bytes > settings.max_unpacked
        or tally.link_characters > MAX_LINK_CHARACTERS,
    }
    return next((reason for reason, applies in rules.items() if applies), None)
