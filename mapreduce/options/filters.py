"""The options that choose and order the rows of a result."""

from dataclasses import dataclass

from mapreduce.options.spec import option


# fmt: off
@dataclass(frozen=True)
class Filters:
    """Which rows are shown, and in what order. They apply after the count."""

    ignore: tuple[str, ...] = option(
        (), "texts", "Words to ignore", "Leave out the words in this list.", metavar="FILE")
    stopwords: str | None = option(
        None, "text", "Stop words",
        "Leave out a language's function words (en, de, ...), or html's tag names.", metavar="CODE")
    min_count: int = option(
        1, "integer", "Minimum count", "Leave out words that occur less often.", metavar="K")
    top: int | None = option(
        None, "integer", "Top", "Keep only the K commonest words.", metavar="K", low=1)
    sort: str = option(
        "count", "text", "Order", "Commonest first, or as in a dictionary.",
        choices=("count", "word"))
