"""Finds keywords and phrases in pages, by the job's own word rule and ignoring case."""

from collections.abc import Sequence
from dataclasses import replace

from mapreduce.context import Context
from mapreduce.documents import Document
from mapreduce.errors import OptionError
from mapreduce.options import EngineOptions, Options, usable_cores


def phrases(options: Options) -> dict[str, list[str]]:
    """Each keyword's words. Raises OptionError for a keyword that has none."""
    if not options.crawl.keyword:
        return {}
    from mapreduce.rules import words

    rule = replace(options.words, keep_case=False)
    found = {keyword.strip(): words(keyword, rule) for keyword in options.crawl.keyword}
    for keyword, phrase in found.items():
        if not phrase:
            raise OptionError(
                "keyword", f"The keyword {keyword!r} has no word in it, so no page can match it."
            )
    return found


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

    def per_page(phrase: list[str]) -> list[int]:
        counts = np.zeros(len(pages), np.int64)
        for block in places(pages, phrase, caseless):
            counts += np.bincount(block[:, 0], minlength=len(pages))
        return list(counts.tolist())

    return {keyword: per_page(phrase) for keyword, phrase in phrases(options).items()}


def notes_on(options: Options) -> list[str]:
    """Says so where the word rule makes a keyword match more than was typed: C++ is c."""
    return [
        f"Under this word rule, the keyword {keyword!r} is looked for as {' '.join(phrase)!r}."
        for keyword, phrase in phrases(options).items()
        if len("".join(phrase)) < len("".join(keyword.split()))
    ]
