"""One spelling for each URL."""

import re
from string import ascii_letters, digits

from upa_url import URL

from mapreduce.printable import printable

MAX_URL_LENGTH = 4096
INVALID = "invalid:"
"""Stands before a link that is no URL, so that it can be reported like any other."""

_UNRESERVED = frozenset(ascii_letters + digits + "-._~")
_SAME_IN_FOLDER = re.compile(r"(https?://|[\w/.])[^:]{0,200}")
_ESCAPE = re.compile("%[0-9A-Fa-f]{2}")
_TRACKING = re.compile(
    r"(?:(?:utm|mtm|hsa)_\w+|pk_(?:campaign|kwd|keyword|source|medium|content|cid)"
    r"|(?:g|d|fb|tt|tw|y|ys)clid|msclkid|[gw]braid|gclsrc|gad_source|srsltid|igshid|li_fat_id"
    r"|mc_[ce]id|mkt_tok|_ga|_gl|_hsenc|_hsmi|__hs(?:tc|sc|fp)|_openstat"
    r"|phpsessid|jsessionid|aspsessionid\w*|sessid|cfid|cftoken|oscsid|zenid)(?:=.*)?"
    # These may name a story or a conference's session too, so the value has to look like a token.
    r"|(?:sid|session(?:_?id)?)=(?=[^=]*\d)(?=[^=]*[a-z])[a-z0-9]{12,}",
    re.IGNORECASE,
)
_SESSION_IN_PATH = re.compile(r";(?:jsessionid|phpsessid)=[^/;]*", re.IGNORECASE)


def _parse(link: str, base: str | None = None) -> URL | None:
    """Resolve a link as browsers do, or give None if it is no URL.

    No URL leaves this module. One that a traceback kept would be reported at exit as a leak.
    """
    try:
        return URL.parse(link, base)
    except TypeError:  # It holds a byte that was no character.
        return None


def canonical(link: str, base: str | None = None) -> str:
    """Resolve a link, and drop its fragment, user name and password."""
    if not (parsed := _parse(link.partition("#")[0], base)):
        return INVALID + printable(without_password(link)[:200])
    url: str = parsed.href
    if "@" in url and (parsed.username or parsed.password):
        parsed.username = parsed.password = ""
        url = parsed.href
    if len(url) > MAX_URL_LENGTH:
        return f"{INVALID}{url[:200]}…"
    return _ESCAPE.sub(_respell, url) if "%" in url else url


def login_of(link: str) -> str:
    """The `user:password` in a URL, with its escapes. Empty if it names no user."""
    parsed = _parse(link)
    return f"{parsed.username}:{parsed.password}" if parsed and parsed.username else ""


def _respell(escape: re.Match[str]) -> str:
    character = chr(int(escape[0][1:], 16))
    return character if character in _UNRESERVED else escape[0].upper()


def without_password(text: str) -> str:
    """Text that would not parse as a URL, less anything that might be a password in it."""
    before, at, after = text.rpartition("@")
    scheme = re.match(r"\s*\w*:?//", before)
    return (scheme[0] if scheme else "") + after if at else text


def means_the_same_in_its_folder(link: str) -> bool:
    """Whether a link resolves alike on every page of a folder. Menus repeat such links on each."""
    return _SAME_IN_FOLDER.fullmatch(link) is not None


def without_tracking(url: str) -> str:
    """A canonical URL less the parameters that name a campaign, a click or a session."""
    if "?" not in url and ";" not in url:
        return url
    path, _, query = url.partition("?")
    kept = "&".join(pair for pair in query.split("&") if pair and not _TRACKING.fullmatch(pair))
    return _SESSION_IN_PATH.sub("", path) + (kept and f"?{kept}")


def is_web(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def folder_of(url: str) -> str:
    """A canonical URL up to the last slash of its path."""
    return url[: url.partition("?")[0].rfind("/") + 1]


def root_of(url: str) -> str:
    """A canonical web URL up to the first slash of its path."""
    return url[: url.find("/", len("https://")) + 1]


def host_of(url: str) -> str:
    """The host and port of a canonical web URL."""
    return root_of(url).partition("//")[2][:-1]


def other_scheme(url: str) -> str:
    """The same web URL under https if it has http, and the other way round."""
    return "http" + url[5:] if url.startswith("https") else "https" + url[4:]
