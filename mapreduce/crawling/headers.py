"""The response headers that a crawl heeds."""

import re
import time
from collections.abc import Iterable

from mapreduce.crawling.robots import AGENT

_HEEDED = re.compile(
    r"\n(content-disposition|content-encoding|refresh|retry-after|set-cookie|x-robots-tag):(.*)",
    re.I,
)
_ENCODINGS = ("", "identity", "gzip", "x-gzip", "deflate", "br", "zstd")
_REFRESH = re.compile(r"""\s*[\d.]+\s*(?:[;,]\s*(?:url\s*=\s*)?["']?([^"']*)|$)""", re.I)
_FILE_NAME = re.compile(r"""filename\*?\s*=\s*"?([^";]+)""", re.I)
_RULES_WITH_VALUES = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")


class Headers(dict[str, list[str]]):
    """Each heeded header's values, under its name in lower case."""

    def __init__(self, lines: Iterable[bytes]) -> None:
        for name, value in _HEEDED.findall(b"".join(lines).decode("latin-1")):
            self.setdefault(name.lower(), []).append(value.strip())

    def __missing__(self, name: str) -> list[str]:
        return []

    @property
    def has_unknown_encoding(self) -> bool:
        names = ",".join(self["content-encoding"]).lower().split(",")
        return any(name.strip() not in _ENCODINGS for name in names)

    @property
    def file_name(self) -> str:
        found = _FILE_NAME.search(";".join(self["content-disposition"]))
        return found[1] if found else ""

    @property
    def refresh(self) -> str | None:
        """Where a Refresh leads. It is empty if that is the page itself."""
        found = _REFRESH.match("".join(self["refresh"][:1]))
        return (found[1] or "").encode("latin-1").decode(errors="replace") if found else None

    @property
    def nofollow(self) -> bool:
        """Whether an X-Robots-Tag asks that of us. After "otherbot:", it asks it of another."""
        for value in self["x-robots-tag"]:
            agent = AGENT
            for rule in value.lower().split(","):
                name, colon, rest = (part.strip() for part in rule.partition(":"))
                if colon and name in _RULES_WITH_VALUES:
                    continue
                if colon and " " not in name:
                    agent = name
                asked = (rest if colon else name).split()
                if agent in (AGENT, "*") and ("nofollow" in asked or "none" in asked):
                    return True
        return False

    @property
    def retry_after(self) -> float:
        """The seconds to wait. libcurl reads this too, but caps it at six hours."""
        value = "".join(self["retry-after"][:1])
        if not value or value.isdecimal():
            return float(value or 0)
        from email.utils import parsedate_to_datetime  # It is slow to load, and seldom needed.

        try:
            return max(parsedate_to_datetime(value).timestamp() - time.time(), 0)
        except (ValueError, OverflowError):
            return 0
