"""The options that say what is counted besides single words."""

from dataclasses import dataclass

from mapreduce.errors import OptionError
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
