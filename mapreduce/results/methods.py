"""A result's rule, options and versions, in a line fit for a methods section."""

import unicodedata

from mapreduce import __version__, rules
from mapreduce.options import Options

_RULES = {
    "words": "at Unicode word boundaries (UAX #29)",
    "alnum": "as runs of letters, marks, digits and underscores",
    "whitespace": "at white space only",
}


def versions() -> dict[str, str]:
    """The versions of everything that decides what a word is."""
    from icu4py import icu_version

    return {
        "lexmill": __version__,
        "rule": str(getattr(rules, "VERSION", 1)),
        "icu": icu_version,
        "unicode": unicodedata.unidata_version,
    }


def rule_in_words(options: Options) -> str:
    """What was counted, such as "words cut at white space only, case kept"."""
    rule, ngram = options.words, options.counting.ngram
    unit = "words" if ngram == 1 else f"phrases of {ngram} words"
    how = f"matching {rule.pattern}" if rule.pattern else f"cut {_RULES[rule.rule]}"
    parts = [f"{unit} {how}", "case kept" if rule.keep_case else "lower-cased"]
    if rule.rule == "words" and not rule.pattern:
        parts.append("split at hyphens" if rule.split_hyphens else "hyphenated words kept whole")
    if rule.language:
        parts.append(f"language {rule.language}")
    return ", ".join(parts)


def methods_line(options: Options, versions: dict[str, str]) -> str:
    reading, filters = options.reading, options.filters
    clauses = {
        f"text read as {reading.encoding}": reading.encoding,
        "markup counted as text": reading.as_,
        "main content of web pages only": reading.main_content,
        f"stop list {filters.stopwords}": filters.stopwords,
        "an ignore list applied": filters.ignore,
        f"minimum count {filters.min_count}": filters.min_count > 1,
        f"top {filters.top} kept": filters.top,
    }
    said = [rule_in_words(options), *(clause for clause, applies in clauses.items() if applies)]
    return (
        f"Counted with Lexmill {versions['lexmill']} (word rule {versions['rule']},"
        f" ICU {versions['icu']}, Unicode {versions['unicode']}): {'; '.join(said)}."
    )
