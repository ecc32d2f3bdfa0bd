"""Text that is fit to show: made safe for a terminal or a log, shortened, or made of a number."""

import re

# Control characters, which start escape sequences or lines; marks that reorder the text around
# them; and the lone surrogates that stand for undecodable bytes in file names.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out each character that could act instead of show: ESC becomes \\x1b."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def plural(count: int, noun: str) -> str:
    """1 page; 1,200 pages."""
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun[-1] == 's' else 's'}"


def number(value: float) -> str:
    return f"{value:,}"


def seconds(value: float) -> str:
    """A duration to three figures, in the unit that suits it."""
    if value >= 100:
        return f"{value:,.0f} s"
    if value >= 0.9995:
        return f"{value:.3g} s"
    return f"{value * 1000:.3g} ms" if value >= 0.001 else f"{value * 1000:.3f} ms"


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def and_more(others: int) -> str:
    """What follows the names that are shown, if there are others."""
    return f" and {others:,} more" if others > 0 else ""
