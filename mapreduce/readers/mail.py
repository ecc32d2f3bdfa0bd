"""Mail, mailboxes and saved web pages: one body for each message, and its attachments."""

import re

from mapreduce.formats import MBOX_SEPARATOR
from mapreduce.readers import html
from mapreduce.readers.decoded import Decoded
from mapreduce.readers.mime import Part
from mapreduce.readers.parsed import (
    DAMAGED,
    Attachment,
    Parsed,
    Request,
    UnreadableError,
    preview_of,
)
from mapreduce.readers.text import BYTE_ORDER_MARKS, without_mark

_SEPARATOR = re.compile(rb"\n" + MBOX_SEPARATOR + rb"(?=[\w-]+:)")
_MAX_DEPTH = 30
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_BODIES = ("text/plain", "text/html")


def read(request: Request) -> Parsed:
    """Read each message as a mail program shows it, without its headers."""
    data = without_mark(request.data())
    if data.startswith(BYTE_ORDER_MARKS):
        data = Decoded.of(request).text.encode()
    if b"\n" not in data:  # Old Macs end a line with a return alone.
        data = data.replace(b"\r", b"\n")
    if request.format == "mhtml":
        return _saved_page(Part.of(data), request)
    mailbox = _Mailbox(request)
    if request.format == "mbox":
        for number, message in enumerate(filter(None, _SEPARATOR.split(b"\n" + data)), 1):
            mailbox.add(message, f"message {number}")
    else:
        mailbox.add(data.lstrip(), "")
    return mailbox.parsed()


def _saved_page(archive: Part, request: Request) -> Parsed:
    """The first page is the one that was saved. The others are its frames."""
    parts = archive.parts() if archive.content.boundary else iter([archive])
    page = next((part for part in parts if part.content.media_type in _BODIES), None)
    if page is None:
        raise UnreadableError(DAMAGED)
    next(parts, None)  # This raises if the page is cut. A cut in its pictures costs no words.
    return _body(page, request)._replace(format="mhtml")


class _Mailbox:
    """Gathers the bodies and the attachments of one file's messages."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._bodies: list[Parsed] = []
        self._attachments: list[Attachment] = []
        self._trouble: dict[str, str] = {}
        self._pictures = 0
        self._message = ""

    def add(self, data: bytes, name: str) -> None:
        self._message = name
        try:
            self._take(Part.of(data), 0)
        except UnreadableError as error:
            self._trouble[name] = error.reason

    def parsed(self) -> Parsed:
        text = b"\n".join(body.text for body in self._bodies)
        lost = None
        if self._trouble:
            names, reasons = list(self._trouble), " ".join(dict.fromkeys(self._trouble.values()))
            if not text.strip() and not self._attachments:
                raise UnreadableError(reasons)
            more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
            lost = ", ".join(names[:5]) + more or "a part", reasons
        notes = list(dict.fromkeys(body.note for body in self._bodies if body.note))
        if self._pictures:
            notes.append(f"Pictures set in its text were left out: {self._pictures:,}.")
        encodings = {body.encoding for body in self._bodies}
        return Parsed(
            text,
            self._request.format,
            preview_of(text.lstrip()[:4000].decode(errors="ignore")),
            encodings.pop() if len(encodings) == 1 else None,
            " ".join(notes) or None,
            sum(body.undecodable for body in self._bodies),
            lost,
            attachments=tuple(self._attachments),
            guessed=any(body.guessed for body in self._bodies),
        )

    def _take(self, part: Part, depth: int) -> None:
        content = part.content
        kind = content.media_type
        if kind in _ENCRYPTED:
            raise UnreadableError("It is encrypted. Save it from a mail program that can open it.")
        if depth > _MAX_DEPTH:
            raise UnreadableError(f"Its parts are nested more than {_MAX_DEPTH} deep.")
        if kind == "multipart/alternative":
            self._take_best(part, depth + 1)
        elif kind.startswith("multipart/"):
            for inner in part.parts():
                if kind == "multipart/digest":  # Its parts are messages, and need not say so.
                    inner = Part.of(inner.body)
                self._take(inner, depth + 1)
        elif kind in _BODIES and not (content.attached or content.file_name):
            self._bodies.append(_body(part, self._request))
        elif kind.startswith("image/") and content.has_id and not content.attached:
            self._pictures += 1
        elif not kind.endswith("-signature"):
            name = content.file_name or f"attachment {len(self._attachments) + 1}"
            name = f"{self._message}/{name}" if self._message else name
            self._attachments.append(Attachment(name, part.decoded(), content.charset, kind))

    def _take_best(self, alternatives: Part, depth: int) -> None:
        """They say the same. The last that has any text is the one that mail programs show."""
        parts: list[Part] = []
        try:
            parts.extend(alternatives.parts())
        except UnreadableError as error:
            self._trouble[self._message] = error.reason
            del parts[1:]  # The first may be whole.
        for part in reversed(parts):
            if part.content.boundary or part.content.media_type in _BODIES:
                before = len(self._bodies)
                self._take(part, depth)
                if any(body.preview for body in self._bodies[before:]):
                    break


def _body(part: Part, request: Request) -> Parsed:
    inner = request._replace(content=part.decoded(), charset=part.content.charset)
    if part.content.media_type == "text/html":
        return html.read(inner._replace(format="html"))
    source = Decoded.of(inner)
    return source.parsed(
        source.text.replace(" \n", "") if part.content.breaks_words else source.text
    )
