"""Words as the matches of a regular expression."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from regex import Pattern

# The parts of a pattern that look no further than the character at hand. Anchors, lookarounds,
# back references and flags other than (?i) are not among them.
_PATTERN_PART = re.compile(
    r"""
    (?P<character>
        \[\^?+(?:\\.|[^][\\])+\] | \\[pP]\{[\w=]+\} | \\[dDsSwW\W] | [^][(){}|?*+^$\\]
    )
    | \(\?: | \(\?i\) | \((?![?*]) | [)|?*+] | \{\d+(?:,\d*)?\} | \\b
    """,
    re.VERBOSE,
)


@cache
def compiled(pattern: str) -> "Pattern[str]":
    import regex  # 20 ms to load, and the default rule seldom needs it

    return regex.compile(pattern)


def matches(text: str, pattern: "Pattern[str]") -> list[str]:
    """Match line by line, since a match over a line's end could also be over a split's."""
    found = []
    for line in re.findall(r"[^\r\n]+|\n", text):
        # Letting go of the GIL for each match would cost more than the match.
        if line == "\n":
            found.append(line)
        elif pattern.groups:
            found += [match[0] for match in pattern.finditer(line, concurrent=False)]
        else:
            found += pattern.findall(line, concurrent=False)
    return list(filter(None, found))


def parts(pattern: str) -> list[re.Match[str]]:
    """The sets of characters, brackets, repeats and word boundaries that a pattern has."""
    return list(_PATTERN_PART.finditer(pattern))


def is_local(pattern: str) -> bool:
    """Whether a match depends on nothing but its own characters and word boundaries."""
    return sum(len(part[0]) for part in parts(pattern)) == len(pattern)


@lru_cache(maxsize=16)
def ends_at_spaces(pattern: str | None) -> bool:
    """Whether a space, a tab or a form feed is certain to end a word, whatever lies beyond it."""
    if pattern is None:
        return True
    characters = filter(None, (part["character"] for part in parts(pattern)))
    return is_local(pattern) and not any(compiled(each).search(" \t\f") for each in characters)
