"""The options that say how files become text."""

from dataclasses import dataclass
from functools import cached_property

from mapreduce.errors import OptionError
from mapreduce.options.spec import option


# fmt: off
@dataclass(frozen=True)
class ReadOptions:
    """How files become text."""

    encoding: str | None = option(
        None, "text", "Encoding", "Read text in this encoding instead of detecting it.",
        metavar="NAME")
    as_: str | None = option(
        None, "text", "Read as", "Take markup as plain text, so that tags are counted too.",
        choices=("text",))
    main_content: bool = option(
        False, "switch", "Main content only", "Leave out the menus and footers of web pages.")
    document_encoding: tuple[str, ...] = option(
        (), "texts", "Encoding of one document", "Read this one document in this encoding.",
        metavar="DOCUMENT=NAME")

    def __post_init__(self) -> None:
        if self.encoding is not None:
            _check_encoding("encoding", self.encoding)
        for encoding in self.document_encodings.values():
            _check_encoding("document_encoding", encoding)

    @cached_property
    def document_encodings(self) -> dict[str, str]:
        """The encoding chosen for each document that has one, by its name."""
        return dict(entry.rpartition("=")[::2] for entry in self.document_encoding)

    def encoding_for(self, name: str) -> str | None:
        """The encoding that the user chose for this document, or else for all."""
        return self.document_encodings.get(name, self.encoding)


def _check_encoding(option: str, name: str) -> None:
    try:
        b"a".decode(name, "replace")
    except (LookupError, ValueError):
        message = f"Encoding is {name!r}: it must be a name such as utf-8 or cp1252."
        raise OptionError(option, message) from None
