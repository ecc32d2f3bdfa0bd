"""The parts of a MIME message.

The email package's parser goes line by line, which takes longer than counting the words.
Here the parts are found by their boundaries, and the package reads only their headers.
"""

import binascii
import email
import email.policy
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from mapreduce.readers.parsed import DAMAGED, UnreadableError

_HEADERS = re.compile(rb"(?:(?:From |[!-9;-~]++:|[ \t])[^\n]*+(?:\n|\Z))*+(?:\r*\n)?")
_ABOUT_CONTENT = re.compile(
    rb"\n(content-(?:type|transfer-encoding|disposition|id):.*(?:\n[ \t].*)*+)", re.I
)


class Content(NamedTuple):
    """What a part's headers say of it."""

    media_type: str
    charset: str | None
    transfer_encoding: str
    boundary: str | None
    file_name: str | None
    attached: bool
    has_id: bool
    """A page can refer to it, as to a picture that it shows."""
    breaks_words: bool
    """A space at a line's end only marks where a long line was broken, perhaps inside a word."""


class Part(NamedTuple):
    """A message, or one part of it."""

    content: Content
    body: bytes

    @classmethod
    def of(cls, data: bytes) -> "Part":
        end = _HEADERS.match(data).end()  # type: ignore[union-attr]
        return cls(_content(b"\n".join(_ABOUT_CONTENT.findall(b"\n" + data[:end]))), data[end:])

    def parts(self) -> Iterator["Part"]:
        """What a multipart holds. After the last, raises UnreadableError if it is cut short."""
        boundary = b"\n--" + (self.content.boundary or "").encode(errors="replace")
        pieces: list[list[bytes]] = [[]]
        closed = False
        for piece in (b"\n" + self.body).split(boundary)[1:]:
            rest_of_line, _, data = piece.partition(b"\n")
            if closed := rest_of_line.rstrip() == b"--":
                break
            if rest_of_line.strip():  # An inner boundary, which starts as this one does.
                pieces[-1].append(piece)
            else:
                pieces.append([data])
        yield from (Part.of(boundary.join(piece).removesuffix(b"\r")) for piece in pieces[1:])
        if len(pieces) == 1:  # Mail programs show what lacks its boundaries as text.
            yield Part(_content(b""), self.body)
        if not closed:
            raise UnreadableError(DAMAGED)

    def decoded(self) -> bytes:
        if self.content.transfer_encoding == "quoted-printable":
            return binascii.a2b_qp(self.body)
        if self.content.transfer_encoding != "base64":
            return self.body
        try:
            return binascii.a2b_base64(self.body + b"==")
        except binascii.Error:
            raise UnreadableError(DAMAGED) from None


@lru_cache(256)  # Most messages of a mailbox say the same.
def _content(headers: bytes) -> Content:
    part = email.message_from_bytes(headers)
    name = part.get_filename()
    if name is not None:  # Only this policy, a slow one, reads each way to encode a name.
        name = email.message_from_bytes(headers, policy=email.policy.default).get_filename()
    return Content(
        part.get_content_type(),
        part.get_content_charset(),
        str(part.get("Content-Transfer-Encoding", "")).strip().lower(),
        part.get_boundary(),
        name,
        part.get_content_disposition() == "attachment",
        "Content-ID" in part,
        str(part.get_param("delsp")).lower() == "yes",
    )
