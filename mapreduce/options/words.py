"""The options that say what a word is."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mapreduce.errors import OptionError
from mapreduce.options.spec import option

MAX_WORD_BYTES = 64 * 1024


def _pattern_text(pattern: Any) -> str:
    """A pattern as text. One from `re.compile` or `regex.compile` gets its flags in front."""
    if isinstance(pattern, str):
        return pattern
    if not isinstance(getattr(pattern, "pattern", None), str):
        raise ValueError("it must be a regular expression for text, compiled or not")
    import regex

    # The two modules give some flags different numbers.
    module = re if isinstance(pattern, re.Pattern) else regex
    names = [*"aimsx", *"befprw", "V1"]
    flags = "".join(name for name in names if pattern.flags & getattr(module, name.upper(), 0))
    return f"(?{flags}){pattern.pattern}" if flags else str(pattern.pattern)


# fmt: off
@dataclass(frozen=True)
class WordOptions:
    """What a word is."""

    rule: str = option(
        "words", "text", "Word rule",
        "words: Unicode's word boundaries. alnum: runs of letters and digits. "
        "whitespace: cut only at spaces, as Hadoop does.",
        choices=("words", "alnum", "whitespace"))
    pattern: str | None = option(
        None, "text", "Pattern", "Each match of this regular expression within a line is a word.",
        metavar="REGEX", local=True, as_text=_pattern_text)
    keep_case: bool = option(False, "switch", "Keep case", "Count The and the as two words.")
    split_hyphens: bool = option(
        False, "switch", "Split at hyphens", "Count well-known as well and known.")
    language: str | None = option(
        None, "text", "Language",
        "tr and az: I lowers to ı. fr, it and ca: l'homme is l' and homme.", metavar="CODE")
    within_sentences: bool = option(
        False, "switch", "Within sentences",
        "No phrase runs over the end of a sentence or a paragraph.")

    def __post_init__(self) -> None:
        code = self.language_code
        if self.language and not (code.isalpha() and 2 <= len(code) <= 3):
            raise OptionError(
                "language", f"Language is {self.language!r}: it must be a code such as tr or fr.")
        if self.pattern is not None:
            import regex

            try:
                regex.compile(self.pattern)
            except (regex.error, RecursionError) as error:
                raise OptionError(
                    "pattern", f"The pattern {self.pattern!r} is not a regular expression: {error}."
                ) from None

    @cached_property
    def language_code(self) -> str:
        """The language without its region: fr for fr-CA."""
        return (self.language or "").lower().replace("_", "-").partition("-")[0]
