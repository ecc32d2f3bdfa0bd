"""Mail, mailboxes and saved web pages: one body for each message, and its attachments."""

import email
import email.policy
import re
from email.errors import CloseBoundaryNotFoundDefect, StartBoundaryNotFoundDefect
from email.message import EmailMessage, Message
from typing import cast

from mapreduce.formats import MBOX_SEPARATOR
from mapreduce.readers import html
from mapreduce.readers.parsed import (
    DAMAGED,
    Attachment,
    Parsed,
    Request,
    UnreadableError,
    preview_of,
)
from mapreduce.readers.text import BYTE_ORDER_MARKS, Decoded, without_mark

_SEPARATOR = re.compile(rb"\n" + MBOX_SEPARATOR + rb"(?=[\w-]+:)")
_CUT = CloseBoundaryNotFoundDefect, StartBoundaryNotFoundDefect
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_BODIES = ("text/plain", "text/html")


def read(request: Request) -> Parsed:
    """Read each message as a mail program shows it, without its headers."""
    data = without_mark(request.data())
    if data.startswith(BYTE_ORDER_MARKS):
        data = Decoded.of(request).text.encode()
    if request.format == "mhtml":
        return _saved_page(email.message_from_bytes(data), request)
    mailbox = _Mailbox(request)
    if request.format == "mbox":
        for number, message in enumerate(filter(None, _SEPARATOR.split(b"\n" + data)), 1):
            mailbox.add(message, f"message {number}")
    else:
        mailbox.add(data.lstrip(), "")
    return mailbox.parsed()


def _saved_page(archive: Message, request: Request) -> Parsed:
    """The first page is the one that was saved. The others are its frames."""
    page = next((part for part in archive.walk() if part.get_content_type() in _BODIES), None)
    # A cut in the pictures that follow the page costs no words.
    if page is None or (_is_cut(archive) and page is list(archive.walk())[-1]):
        raise UnreadableError(DAMAGED)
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
            # The default policy is several times slower, as it parses every header.
            self._take(email.message_from_bytes(data))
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

    def _take(self, part: Message) -> None:
        kind = part.get_content_type()
        if kind in _ENCRYPTED:
            raise UnreadableError("It is encrypted. Save it from a mail program that can open it.")
        if kind.startswith("multipart/"):
            self._take_parts(part, kind)
        elif kind in _BODIES and not _is_attached(part):
            self._bodies.append(_body(part, self._request))
        elif kind.startswith("image/") and "Content-ID" in part and not _is_attached(part, False):
            self._pictures += 1
        elif not kind.endswith("-signature"):
            self._attach(part, kind)

    def _take_parts(self, whole: Message, kind: str) -> None:
        parts = cast(list[Message], whole.get_payload()) if whole.is_multipart() else []
        if kind == "multipart/alternative":
            # They say the same. The last that has any text is the one that mail programs show.
            for part in reversed(parts):
                if part.is_multipart() or part.get_content_type() in _BODIES:
                    before = len(self._bodies)
                    self._take(part)
                    if any(body.preview for body in self._bodies[before:]):
                        break
        else:
            for part in parts:
                self._take(part)
        if _is_cut(whole):
            raise UnreadableError(DAMAGED)

    def _attach(self, part: Message, kind: str) -> None:
        if part.is_multipart():  # A forwarded message, or a report on a delivery.
            data = b"".join(map(bytes, cast(list[Message], part.get_payload())))
        else:
            data = _content(part)
        name = _file_name(part) or f"attachment {len(self._attachments) + 1}"
        name = f"{self._message}/{name}" if self._message else name
        self._attachments.append(Attachment(name, data, part.get_content_charset(), kind))


def _body(part: Message, request: Request) -> Parsed:
    inner = request._replace(content=_content(part), charset=part.get_content_charset())
    if part.get_content_type() == "text/html":
        return html.read(inner._replace(format="html"))
    source = Decoded.of(inner)
    if " \n" in source.text and str(part.get_param("delsp")).lower() == "yes":
        # Such a space only marks where a long line was broken, perhaps inside a word.
        return source.parsed(source.text.replace(" \n", ""))
    return source.parsed(source.text)


def _content(part: Message) -> bytes:
    return cast(bytes, part.get_payload(decode=True))


def _is_attached(part: Message, if_named: bool = True) -> bool:
    attached = part.get_content_disposition() == "attachment"
    return attached or (if_named and part.get_filename() is not None)


def _is_cut(message: Message) -> bool:
    return any(isinstance(defect, _CUT) for defect in message.defects)


def _file_name(part: Message) -> str | None:
    """Only the default policy reads each of the ways in which a name may be encoded."""
    headers = EmailMessage(email.policy.default)
    for name, value in part.raw_items():
        headers.set_raw(name, value)
    return headers.get_filename()
