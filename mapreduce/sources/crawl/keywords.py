"""Finds keywords and phrases in pages, by the job's own word rule and ignoring case."""

from collections.abc import Sequence
from dataclasses import replace

from mapreduce.documents import Document
from mapreduce.errors import OptionError
from mapreduce.options import CountOptions, Options
from mapreduce.progress import Progress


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


def count_keywords(
    pages: Sequence[Document], options: Options, progress: Progress
) -> dict[str, list[int]]:
    """For each keyword, how often each page has it."""
    import numpy as np

    from mapreduce.engine.search import occurrences

    caseless = replace(
        options, words=replace(options.words, keep_case=False), counting=CountOptions()
    )
    return {
        keyword: np.bincount(
            occurrences(pages, caseless, phrase, progress).document, minlength=len(pages)
        ).tolist()
        for keyword, phrase in phrases(options).items()
    }


def notes_on(options: Options) -> list[str]:
    """Says so where the word rule makes a keyword match more than was typed: C++ is c."""
    return [
        f"Under this word rule, the keyword {keyword!r} is looked for as {' '.join(phrase)!r}."
        for keyword, phrase in phrases(options).items()
        if len("".join(phrase)) < len("".join(keyword.split()))
    ]
