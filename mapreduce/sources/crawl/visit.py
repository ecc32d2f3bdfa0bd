"""The one record of what became of a URL."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from mapreduce.documents import Document


class Visit(NamedTuple):
    """A page that was read, a redirect, or one of the report's kinds of miss."""

    url: str
    kind: Literal["page", "redirect", "error", "disallowed", "not_downloaded"]
    detail: str = ""
    """A redirect's target, or the reason for a miss."""
    document: Document | None = None
    links: Sequence[str] = ()
    nofollow: bool = False
    scripted: bool = False
    """Whether it has a script and no text."""
