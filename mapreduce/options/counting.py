"""The options that say what is counted besides single words."""

from dataclasses import dataclass

from mapreduce.options.spec import option


# fmt: off
@dataclass(frozen=True)
class CountOptions:
    """What is counted besides single words."""

    ngram: int = option(
        1, "integer", "Phrase length", "Count phrases of K words.", metavar="K", low=1, high=5)
    by_document: bool = option(
        False, "switch", "By document", "Also count each word in each document.")
    range: bool = option(
        False, "switch", "Range", "Also count the rows, or documents, that have each word.")
