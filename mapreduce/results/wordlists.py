"""The words that ignore lists and stop lists leave out."""

import re
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mapreduce import rules
from mapreduce.counts import Counts
from mapreduce.errors import OptionError
from mapreduce.lemmas import lemmas_of
from mapreduce.options import Filters, Options, WordOptions
from mapreduce.results import columns
from mapreduce.results.columns import arrow_array, from_numbers, valid_unicode
from mapreduce.settings import parse_list

OUR_LISTS = Path(__file__).with_name("stoplists")

# Commas and semicolons separate entries, except inside a number such as 1,000.
_SEPARATOR = re.compile(r"[，、；]|(?<!\d)[,;]|[,;](?!\d{3}\b)")


@lru_cache(maxsize=1)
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


def fitting_stop_list(commonest: Counts) -> str | None:
    """The stop list that has most of a text's commonest words, if it has a third of them."""
    words = {word.lower() for phrase in commonest.words() for word in phrase.split(" ")}
    shared = {code: len(words & _stop_list(code)) for code in stop_list_codes()}
    best = max(shared, key=lambda code: shared[code])
    return best if 3 * shared[best] > len(words) else None


def respelled(typed: str, rule: WordOptions) -> str:
    """Text in the case and spelling that the rule gives words, without cutting anything off."""
    uncut = replace(rule, rule="whitespace", pattern=None)
    return " ".join(rules.words(rules.normalize(valid_unicode(typed), rule), uncut))


def _entries(text: str) -> list[str]:
    """A list's entries without separators and quotes, which the whitespace rule would keep."""
    lines = [line for line in map(str.strip, text.replace("\ufeff", "\n").splitlines()) if line]
    rows = [[x.strip() for x in _SEPARATOR.split(line) if x.strip()] for line in lines]
    # One `said,` among plain lines is an entry, comma and all.
    all_end_so = len(lines) > 1 and all(line[-1] in ",;" for line in lines[:-1])
    parted = all_end_so or any(len(row) > 1 for row in rows)
    entries = [entry for row in rows for entry in row] if parted else lines
    quoted = all(len(entry) > 2 and entry[0] == entry[-1] == '"' for entry in entries)
    return [entry[1:-1] for entry in entries] if quoted else entries


def _spellings(entries: list[str], rule: WordOptions) -> set[str]:
    """What the rule makes of the entries, and each uncut, as when copied from a result.

    The second matters where a word needs its context: the rule finds l' only before a letter.
    """
    text = valid_unicode("\n".join(entries))
    return {*rules.words(text, rule), *respelled(text, rule).split(" "), *text.split("\n")}


@lru_cache(maxsize=16)
def _stop_words(code: str, rule: WordOptions) -> frozenset[str]:
    entries = list(_stop_list(code))
    if rule.keep_case:
        entries += [entry.capitalize() for entry in entries]
    entries += [entry.replace("'", "’") for entry in entries if "'" in entry]
    words = _spellings(entries, rule)
    return frozenset(words | {f"{word}'" for word in words if rule.language})


@cache
def _stop_list(code: str) -> frozenset[str]:
    if code.isalpha() and (path := OUR_LISTS / f"{code[:8]}.txt").is_file():
        return frozenset(path.read_text(encoding="utf-8").split())
    import stopwordsiso

    if not stopwordsiso.has_lang(code):
        known = ", ".join(stop_list_codes())
        raise OptionError("stopwords", f"There is no stop list called {code!r}. Choose: {known}.")
    # Its set phrases hold ordinary words, which would be left out one by one.
    return frozenset(entry for entry in stopwordsiso.stopwords(code) if " " not in entry)


def listed(counts: Counts, options: Options) -> NDArray[np.bool_]:
    """Whether a list names each word, or the first or last word of each phrase."""
    ignored, single = ignored_words(options.filters, options.words), options.counting.ngram == 1
    if (language := options.counting.lemmas) and options.filters.ignore:
        # As in a query, went stands for go. Not in a stop list, whose "won" would take "win" along.
        own = ignored_words(Filters(options.filters.ignore), options.words)
        forms = Counts.from_pairs([(word, 1) for word in own])
        ignored |= set(lemmas_of(forms, language, options.words).words())
    if single and len(counts) <= columns.FEW_ROWS:
        return np.array([word in ignored for word in counts.words()], np.bool_)

    import pyarrow.compute as pc

    wanted = arrow_array(list(ignored))
    if single:
        return from_numbers(pc.is_in(counts.to_arrow(), wanted).cast("uint8"), np.bool_)
    phrases = pc.split_pattern(counts.to_arrow(), " ")
    on_list = from_numbers(pc.is_in(phrases.values, wanted).cast("uint8"), np.bool_)
    edges = from_numbers(phrases.offsets, np.int32)
    return np.asarray(on_list[edges[:-1]] | on_list[edges[1:] - 1])
