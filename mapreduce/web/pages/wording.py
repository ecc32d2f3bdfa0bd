"""Numbers, times and long text as the pages write them."""

import time


def number(value: float) -> str:
    return f"{value:,}"


def percent(share: float) -> str:
    return f"{share:.2%}" if share >= 0.0001 else "<0.01%"


def plural(count: int, noun: str) -> str:
    """1 word; 1,200 words."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def seconds(value: float) -> str:
    """A duration to three figures, in the unit that suits it."""
    if value >= 100:
        return f"{value:,.0f} s"
    if value >= 0.9995:
        return f"{value:.3g} s"
    return f"{value * 1000:.3g} ms" if value >= 0.001 else f"{value * 1000:.3f} ms"


def ago(moment: float) -> str:
    """How long ago, which needs no knowledge of the reader's time zone."""
    passed = time.time() - moment
    for unit, length in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if passed >= length:
            return f"{plural(int(passed // length), unit)} ago"
    return "just now"


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
