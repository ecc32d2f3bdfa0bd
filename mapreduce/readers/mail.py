"""Mail, mailboxes and saved web pages: one body for each message, and its attachments."""

import binascii
import email
import re
from copy import copy
from email import errors
from email.message import EmailMessage, Message
from email.utils import collapse_rfc2231_value
from typing import cast

from mapreduce.formats import MBOX_SEPARATOR
from mapreduce.readers import html
from mapreduce.readers.parsed import DAMAGED, Attachment, Parsed, Request, UnreadableError
from mapreduce.readers.text import BYTE_ORDER_MARKS, Decoded, without_mark

_SEPARATOR = re.compile(rb"\n" + MBOX_SEPARATOR + rb"(?=[\w-]+:)")
_MAX_DEPTH = 30
_TOO_DEEP = f"Its parts are nested more than {_MAX_DEPTH} deep."
_SMIME = ("application/pkcs7-mime", "application/x-pkcs7-mime")
_BODIES = ("text/plain", "text/html")
_CUT = (errors.CloseBoundaryNotFoundDefect, errors.StartBoundaryNotFoundDefect)
_PADDED_BREAK = re.compile(rb"=[ \t]+(?=\r?\n)")


class Part(Message):
    """A message or one of its parts. A message inside it stays bytes, to be a document too."""

    @classmethod
    def of(cls, data: bytes) -> "Part":
        try:
            return email.message_from_bytes(data, cls)
        except RecursionError:
            raise UnreadableError(_TOO_DEEP) from None

    @property
    def media_type(self) -> str:
        return super().get_content_type()

    def get_content_type(self) -> str:
        """What the parser asks, to learn whether to look inside."""
        kind = self.media_type
        return "application/octet-stream" if kind.startswith("message/") else kind

    @property
    def parts(self) -> list["Part"]:
        """What a multipart holds. Mail programs show one that lacks its boundaries as text."""
        if self.is_multipart():
            return cast(list[Part], self.get_payload())
        return [Part.of(b"\n" + self.content())]

    @property
    def is_cut_short(self) -> bool:
        return any(isinstance(defect, _CUT) for defect in self.defects)

    @property
    def file_name(self) -> str | None:
        if self.get_filename() is None:
            return None
        named = EmailMessage()  # Only this slower class decodes each way to write a name.
        for header in self.raw_items():
            named.set_raw(*header)
        return named.get_filename()

    def parameter(self, name: str) -> str:
        return collapse_rfc2231_value(self.get_param(name, "")).lower()

    def content(self) -> bytes:
        """The body without its transfer encoding."""
        encoding = str(self.get("Content-Transfer-Encoding", "")).strip().lower()
        if encoding not in ("base64", "quoted-printable"):
            return cast(bytes, self.get_payload(decode=True))
        # The email package stops at base64's first padding, and misses a break that ends "= ".
        plain = copy(self)
        del plain["Content-Transfer-Encoding"]
        body = cast(bytes, plain.get_payload(decode=True))
        if encoding == "quoted-printable":
            return binascii.a2b_qp(_PADDED_BREAK.sub(b"=", body))
        try:
            return b"".join(binascii.a2b_base64(piece + b"==") for piece in body.split(b"="))
        except binascii.Error:
            raise UnreadableError(DAMAGED) from None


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
    parts = archive.parts if archive.get_boundary() else [archive]
    page = next((part for part in parts if part.media_type in _BODIES), None)
    # A cut in the pictures after the page costs no words.
    if page is None or (archive.is_cut_short and page is parts[-1]):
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
            encodings.pop() if len(encodings) == 1 else None,
            " ".join(notes) or None,
            sum(body.undecodable for body in self._bodies),
            lost,
            attachments=tuple(self._attachments),
            guessed=any(body.guessed for body in self._bodies),
        )

    def _take(self, part: Part, depth: int) -> None:
        kind, attached = part.media_type, part.get_content_disposition() == "attachment"
        if kind in _SMIME and part.parameter("smime-type") == "signed-data":
            raise UnreadableError(
                "Its text is inside an S/MIME signature. Save it as text from a mail program."
            )
        if kind in _SMIME or kind == "multipart/encrypted":
            raise UnreadableError("It is encrypted. Save it from a mail program that can open it.")
        if depth > _MAX_DEPTH:
            raise UnreadableError(_TOO_DEEP)
        if part.is_cut_short:
            self._trouble[self._message] = DAMAGED
        if kind == "multipart/alternative":
            self._take_best(part, depth + 1)
        elif kind.startswith("multipart/"):
            for inner in part.parts:
                if kind == "multipart/digest" and inner.media_type == "message/rfc822":
                    inner = Part.of(inner.content())
                self._take(inner, depth + 1)
        elif kind in _BODIES and not (attached or part.file_name):
            self._bodies.append(_body(part, self._request))
        elif kind.startswith("image/") and "Content-ID" in part and not attached:
            self._pictures += 1
        elif not kind.endswith("-signature"):
            name = part.file_name or f"attachment {len(self._attachments) + 1}"
            name = f"{self._message}/{name}" if self._message else name
            charset = part.get_content_charset()
            self._attachments.append(Attachment(name, part.content(), charset, kind))

    def _take_best(self, alternatives: Part, depth: int) -> None:
        """Take the last alternative that has any text, which is what mail programs show."""
        # Of a message that is cut short, only the first may be whole.
        parts = alternatives.parts[:1] if alternatives.is_cut_short else alternatives.parts
        for part in reversed(parts):
            if part.get_boundary() or part.media_type in _BODIES:
                before = len(self._bodies)
                self._take(part, depth)
                if any(body.preview for body in self._bodies[before:]):
                    break


def _body(part: Part, request: Request) -> Parsed:
    inner = request._replace(content=part.content(), charset=part.get_content_charset())
    if part.media_type == "text/html":
        return html.read(inner._replace(format="html"))
    source = Decoded.of(inner)
    # A space at a line's end then only marks where a long line was broken, perhaps inside a word.
    breaks_words = part.parameter("format") == "flowed" and part.parameter("delsp") == "yes"
    return source.parsed(source.text.replace(" \n", "") if breaks_words else source.text)
