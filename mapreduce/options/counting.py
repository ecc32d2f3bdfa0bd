"""The options that say what is counted besides single words, and which rows are shown."""

from dataclasses import dataclass

from mapreduce.errors import OptionError
from mapreduce.options.spec import option


# fmt: off
@dataclass(frozen=True)
class CountOptions:
    """What is counted besides single words."""

    ngram: int = option(
        1, "integer", "Phrase length", "Count phrases of K words.", metavar="K", low=1, high=13)
    by_document: bool = option(
        False, "switch", "By document", "Also count each word in each document.")
    range: bool = option(
        False, "switch", "Range", "Also count the rows, or documents, that have each word.")
    lemmas: str | None = option(
        None, "text", "Lemmas",
        "Count each word under its dictionary form in this language: went and goes as go.",
        metavar="LANG")

    def __post_init__(self) -> None:
        if self.lemmas is not None:
            from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

            code = self.lemmas.lower().replace("_", "-").partition("-")[0]
            if code not in SUPPORTED_LANGUAGES:
                known = ", ".join(sorted(SUPPORTED_LANGUAGES))
                raise OptionError(
                    "lemmas", f"There are no lemmas for {self.lemmas!r}. Choose: {known}.")
            object.__setattr__(self, "lemmas", code)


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
