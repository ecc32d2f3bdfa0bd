"""The words that ignore lists and stop lists leave out."""

import re
from functools import lru_cache
from pathlib import Path

from mapreduce import rules
from mapreduce.errors import OptionError
from mapreduce.options import Filters, WordOptions
from mapreduce.settings import parse_list

OUR_LISTS = Path(__file__).with_name("stoplists")

# Commas and semicolons part entries, except inside a number such as 1,000.
_SEPARATOR = re.compile(r"(?<!\d)[,;]|[,;](?!\d{3}\b)")


def ignored_words(filters: Filters, rule: WordOptions) -> frozenset[str]:
    """Every word that the filters' lists name. Raises OptionError for an unknown stop list."""
    words: set[str] = set()
    for text in filters.ignore:
        words |= _spellings(_entries(text), rule)
    for code in parse_list(filters.stopwords or ""):
        words |= _stop_words(code.lower().replace("_", "-").partition("-")[0], rule)
    return frozenset(words)


def stop_list_codes() -> list[str]:
    """The codes that `--stopwords` takes."""
    import stopwordsiso

    return sorted(stopwordsiso.langs() | {path.stem for path in OUR_LISTS.glob("*.txt")})


def _entries(text: str) -> list[str]:
    entries: list[str] = []
    for line in text.replace("\ufeff", "\n").splitlines():
        parts = [part.strip().strip('"') for part in _SEPARATOR.split(line) if part.strip()]
        # Alone on its line, `said,` is an entry: the whitespace rule counts such words.
        entries += parts if len(parts) > 1 else [line.strip()]
    return entries


def _spellings(entries: list[str], rule: WordOptions) -> set[str]:
    """What the rule makes of the entries, and each as it stands, as when copied from a result.

    The second matters where a word needs its context: the rule finds l' only before a letter.
    """
    return {*rules.words("\n".join(entries), rule), *entries}


@lru_cache(maxsize=16)
def _stop_words(code: str, rule: WordOptions) -> frozenset[str]:
    entries = _stop_list(code)
    if rule.keep_case:
        entries += [entry.capitalize() for entry in entries]
    entries += [entry.replace("'", "’") for entry in entries if "'" in entry]
    words = _spellings(entries, rule)
    return frozenset(words | {f"{word}'" for word in words if rule.language})


def _stop_list(code: str) -> list[str]:
    if code.isalpha() and (path := OUR_LISTS / f"{code[:8]}.txt").is_file():
        return path.read_text(encoding="utf-8").split()
    import stopwordsiso

    if not stopwordsiso.has_lang(code):
        known = ", ".join(stop_list_codes())
        raise OptionError("stopwords", f"There is no stop list called {code!r}. Choose: {known}.")
    # Its set phrases hold ordinary words, which would be left out one by one.
    return [entry for entry in stopwordsiso.stopwords(code) if " " not in entry]
