"""Finds keywords and phrases in pages, by the job's own word rule and ignoring case.

NumPy loads only for a crawl that has keywords, so that no other waits for it to begin.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from mapreduce.context import Context
from mapreduce.documents import Document
from mapreduce.errors import OptionError
from mapreduce.options import EngineOptions, Options, usable_cores
from mapreduce.rules import words

if TYPE_CHECKING:
    from mapreduce.terms import Term

# A question mark that ends a word is punctuation.
_WILD = re.compile(r"[*|]|\?\S")


def phrases(options: Options) -> dict[str, Sequence[Term]]:
    """Each keyword's words. Raises OptionError for a keyword that no page can match."""
    caseless = Options(replace(options.words, keep_case=False))
    return {keyword.strip(): _terms(keyword, caseless) for keyword in options.crawl.keyword}


def _terms(keyword: str, options: Options) -> Sequence[Term]:
    from mapreduce.terms import MAX_TERMS, Term

    if not 0 < len(phrase := words(keyword, options.words)) <= MAX_TERMS:
        problem = f"over {MAX_TERMS} words" if phrase else "no word in it, so no page can match it"
        raise OptionError("keyword", f"The keyword {keyword!r} has {problem}.")
    if not _WILD.search(keyword):
        return list(map(Term, phrase))
    from mapreduce.counts import Counts
    from mapreduce.views.query import parse_query

    try:
        return parse_query(keyword, Counts.from_pairs(()), options).terms
    except OptionError as error:
        raise OptionError("keyword", error.message) from None


def count_keywords(pages: Sequence[Document], context: Context) -> dict[str, list[int]]:
    """For each keyword, how often each document has it."""
    options = context.options
    if not options.crawl.keyword:
        return {}
    import numpy as np

    from mapreduce.counting.search import places

    # A crawl's N is for waiting on the network. A search has no use for more threads than cores.
    engine = EngineOptions(n=min(options.engine.threads, usable_cores()))
    caseless = context.with_options(Options(replace(options.words, keep_case=False), engine=engine))

    def per_page(phrase: Sequence[Term]) -> list[int]:
        counts = np.zeros(len(pages), np.int64)
        for block in places(pages, phrase, caseless):
            counts += np.bincount(block[:, 0], minlength=len(pages))
        return list(counts.tolist())

    return {keyword: per_page(phrase) for keyword, phrase in phrases(options).items()}


def notes_on(options: Options) -> list[str]:
    """Says so where the word rule makes a keyword match more than was typed: C++ is c."""
    sought = {k: " ".join(term.text for term in terms) for k, terms in phrases(options).items()}
    return [
        f"Under this word rule, the keyword {keyword!r} is looked for as {phrase!r}."
        for keyword, phrase in sought.items()
        if len(phrase.replace(" ", "")) < len("".join(keyword.split()))
    ]
