"""What a reader is asked for, and what it gives back: a file's text, or why there is none."""

from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Literal, NamedTuple

from mapreduce.documents import Document, Extent
from mapreduce.formats import FORMATS
from mapreduce.options import ReadOptions
from mapreduce.settings import Settings

PREVIEW_LENGTH = 200
DAMAGED = "It is cut short or damaged. Download or save it again."
CHANGED = "It was cut short or replaced while it was being counted. Count it again, or a copy."
REFUSED = "S3 refused access. Check this machine's credentials."
ENCRYPTED = "It is encrypted with a password. Save a copy without the password and count that."


class Request(NamedTuple):
    """One file to read."""

    format: str
    content: bytes | str
    """Its bytes, or the path of a large one."""
    reading: ReadOptions = ReadOptions()
    name: str = ""
    charset: str | None = None
    """What a server or a mail said its encoding is."""
    max_html_depth: int = Settings.max_html_depth
    with_links: bool = False

    def data(self) -> bytes:
        return self.content if isinstance(self.content, bytes) else Path(self.content).read_bytes()


class Attachment(NamedTuple):
    """A file inside another, such as a mail. It is read as a document of its own."""

    name: str
    data: bytes
    charset: str | None = None
    media_type: str | None = None


class Links(NamedTuple):
    """A page's links without their fragments, its <base>, and whether it asks for meta nofollow."""

    targets: list[str]
    base: str | None
    nofollow: bool
    title: str = ""
    canonical: str | None = None
    """The address in <link rel=canonical>, as it is written."""
    refresh: str | None = None
    """Where a meta refresh leads. It is among the targets too."""
    noindex: bool = False


class Parsed(NamedTuple):
    """One file's text, in UTF-8."""

    text: bytes
    format: str
    encoding: str | None = None
    note: str | None = None
    """What the user should know about how it was read."""
    undecodable: int = 0
    lost: tuple[str, str] | None = None
    """A part that could not be read, such as "pages 3-5", and the reason."""
    links: Links | None = None
    """Only if they were asked for."""
    attachments: tuple[Attachment, ...] = ()
    inputs: tuple[str, ...] = ()
    """The files that it pulls in, as it names them. Each should be a document of the job."""
    guessed: bool = False
    """Its encoding is only a guess."""
    uncounted: tuple[int, ...] = ()
    """As in Document."""

    @property
    def preview(self) -> str:
        """The start of the text. It is empty only if all of the text is blank."""
        start = preview_of(self.text.lstrip()[:4000].decode(errors="ignore"))
        return start or preview_of(self.text.decode())

    def document(self, name: str, text: Extent) -> Document:
        """The record of this file, once its text has a place."""
        about = self.format, self.encoding, self.note, self.preview
        return Document(
            name, "counted", text, *about, undecodable=self.undecodable, guessed=self.guessed,
            uncounted=self.uncounted,
        )  # fmt: skip


class UnreadableError(Exception):
    """One file cannot be read. The reason says why, and what to do about it."""

    status: Literal["failed", "skipped"] = "failed"
    """What becomes of the file's document."""

    def __init__(self, reason: str, format: str | None = None) -> None:
        super().__init__(reason, format)
        self.reason = reason
        self.format = format

    def __str__(self) -> str:
        return self.reason


class NotProseError(UnreadableError):
    """A file has no prose to lose, as a figure has none. The result is whole without it."""

    status = "skipped"


@cache
def reader_of(format: str) -> ModuleType:
    """The module that reads a format. Each library is loaded only for its own."""
    return import_module(f"mapreduce.readers.{FORMATS[format].reader}")


def preview_of(text: str) -> str:
    """The start of a text, on one line."""
    start = text.removeprefix("\ufeff").lstrip()[: 5 * PREVIEW_LENGTH]
    return " ".join(start.split())[:PREVIEW_LENGTH]
