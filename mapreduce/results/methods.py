"""How a result was counted: as a line for a methods section, and as data for its exports."""

import re
import unicodedata
from typing import Any, NamedTuple

from mapreduce import rules
from mapreduce.options import Filters, Options, WordOptions, specs
from mapreduce.version import __version__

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
        "rule": str(rules.VERSION),
        "icu": icu_version,
        "unicode": unicodedata.unidata_version,
    }


def lemma_version() -> dict[str, str]:
    from importlib.metadata import version  # It is slow to load.

    return {name: version(name) for name in ("simplemma", "lemminflect")}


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
    if ngram > 1 and rule.within_sentences:
        parts.append("within sentences")
    if options.counting.lemmas:
        parts.append(f"under their {options.counting.lemmas} lemmas")
    return ", ".join(parts)


def _filters_in_words(filters: Filters) -> list[str]:
    clauses = {
        f"stop list {filters.stopwords}": filters.stopwords,
        "an ignore list applied": filters.ignore,
        f"minimum count {filters.min_count}": filters.min_count > 1,
        f"top {filters.top} kept": filters.top,
    }
    return [clause for clause, applies in clauses.items() if applies]


def methods_line(options: Options, versions: dict[str, str]) -> str:
    reading = options.reading
    clauses = {
        f"text read as {reading.encoding}": reading.encoding,
        "markup counted as text": reading.as_ == "text",
        f"files read as {reading.as_}": reading.as_ not in (None, "text"),
        f"separator {reading.separator!r}": reading.separator,
        f"header row {reading.header}": reading.header,
        f"fields {', '.join(reading.field)}": reading.field,
        f"only where {', '.join(reading.where)}": reading.where,
        f"grouped by {reading.group_by}": reading.group_by,
        f"only elements matching {reading.select}": reading.select,
        f"a list of {len(options.crawl.urls):,} addresses": options.crawl.urls,
        "main content of web pages only": reading.main_content,
    }
    said = [clause for clause, applies in clauses.items() if applies]
    said += _filters_in_words(options.filters)
    if not versions:
        return "; ".join(["Read by Lexmill from counts that do not state their rule", *said]) + "."
    lemmas = f", simplemma {versions['simplemma']}" if "simplemma" in versions else ""
    return (
        f"Counted with Lexmill {versions['lexmill']} (word rule {versions['rule']},"
        f" ICU {versions['icu']}, Unicode {versions['unicode']}{lemmas}):"
        f" {'; '.join([rule_in_words(options), *said])}."
    )


class Provenance(NamedTuple):
    """What an export states, so that it is only added to counts that were made alike."""

    options: dict[str, Any]
    """Those that decide what a word or a phrase is."""
    versions: dict[str, str]
    filters: list[str]

    @classmethod
    def of(cls, options: Options, versions: dict[str, str]) -> "Provenance":
        deciding = {*specs(WordOptions), "ngram", "lemmas"}
        chosen = {name: value for name, value in options.chosen().items() if name in deciding}
        return cls(chosen, dict(sorted(versions.items())), _filters_in_words(options.filters))


# Exports of 0.2 and before have only their methods line. These match it as it was worded then.
_STATED = re.compile(
    r"Counted with Lexmill (?P<lexmill>\S+) \((?:word rule (?P<rule>\d+), )?ICU (?P<icu>\S+),"
    r" Unicode (?P<unicode>[\d.]+)(?:, simplemma (?P<simplemma>\S+))?\):"
    r" (?:words|phrases of (?P<ngram>\d+) words)"
    r" (?:matching (?P<pattern>.*)|cut (?P<how>[^;]*)), (?P<case>case kept|lower-cased)"
    r"(?P<hyphens>, split at hyphens)?(?:, hyphenated words kept whole)?"
    r"(?:, language (?P<language>[^;.,]+))?(?P<sentences>, within sentences)?"
    r"(?:, under their (?P<lemmas>\w+) lemmas)?",
    re.DOTALL,
)
_FILTERS = re.compile(r"; (stop list [^;.]+|an ignore list|minimum count \d+|top \d+)")


def older_provenance(line: str) -> Provenance:
    if not (stated := _STATED.match(line)):
        return Provenance({}, {}, _FILTERS.findall(line))
    options = {name: stated[name] for name in ("ngram", "pattern", "language", "lemmas")} | {
        "rule": {how: name for name, how in _RULES.items()}.get(stated["how"]),
        "keep_case": stated["case"] == "case kept",
        "split_hyphens": bool(stated["hyphens"]),
        "within_sentences": bool(stated["sentences"]),
    }
    used = {"rule": "1"}  # The first version of the rule was not named.
    used |= {x: stated[x] for x in ("lexmill", "rule", "icu", "unicode", "simplemma") if stated[x]}
    return Provenance(options, used, _FILTERS.findall(line, stated.end()))
