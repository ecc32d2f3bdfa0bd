"""Numbers, times and long text as the pages write them."""


def number(value: float) -> str:
    return f"{value:,}"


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


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
