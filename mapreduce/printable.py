"""Text that is fit to show: made safe for a terminal or a log, or put in the plural."""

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
