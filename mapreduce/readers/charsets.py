"""Which encoding a label means to a browser, and chardet's guess where there is no label."""

import codecs
import re
from contextlib import suppress

from mapreduce.readers.parsed import UnreadableError

_WIDER_IN_BROWSERS = {"gbk": "gb18030", "iso2022_jp": "iso2022_jp_ext"}
_FIRST_ROW = {"euc_jp": 0xA1, "iso2022_jp_ext": 0x21}
_ROWS_OF_WINDOWS = (12, 88, 89, 90, 91)
_SAMPLE = 200_000
_NOT_TEXT = {
    "image": "It is an image. To count the words in it, run it through OCR first.",
    "audio": "It is a sound recording, not text. Count a transcript instead.",
    "video": "It is a video, not text. Count its subtitles instead.",
    "binary": "It is binary data, not text. Save it as text, docx or PDF; "
    "or if it is UTF-16 text, give that encoding.",
}
# On a short text these win by chance far more often than anyone still uses them.
_RARE = (
    *(f"iso8859-{part}" for part in (3, 4, 10, 14, 16)),
    *(f"mac-{region}" for region in ("cyrillic", "greek", "iceland", "latin2", "turkish")),
)
_ISO = tuple(f"iso8859-{part}" for part in (1, 2, 5, 6, 7, 8, 9, 13, 15))
_WIDE = "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"
_TELLING = re.compile(rb"[\x80-\xff](?:[\0-\x7f]{0,80}+[\x80-\xff]){0,4000}+[\0-\x7f]{0,40}")


def named_by(label: str) -> str | None:
    """Python's name for a label's encoding, if browsers know it: iso-8859-1 means cp1252."""
    import webencodings

    found = webencodings.lookup(label)
    if not found or found.name in ("replacement", "x-user-defined"):
        return None
    name = codecs.lookup(found.codec_info.name).name
    return _WIDER_IN_BROWSERS.get(name, name)


def added_by_windows(error: UnicodeDecodeError) -> str | None:
    """A Japanese character of two bytes, such as ① or 髙, that Python has only in cp932."""
    if first := _FIRST_ROW.get(error.encoding):
        with suppress(ValueError):
            row, cell = (byte - first for byte in error.object[error.start : error.start + 2])
            if row in _ROWS_OF_WINDOWS and 0 <= cell < 94:
                lead, trail = divmod(row * 94 + cell, 188)
                pair = lead + (0x81 if lead < 31 else 0xC1), trail + (0x40 if trail < 63 else 0x41)
                return bytes(pair).decode("cp932")
    return None


def guess(data: bytes) -> str:
    """Python's name for the likeliest encoding. Raises UnreadableError if it is not text."""
    import chardet

    found = chardet.detect(data, max_bytes=64 * 1024, compat_names=False)
    if (name := found["encoding"]) is None:
        kind = (found["mime_type"] or "").partition("/")[0]
        kind = kind if kind in _NOT_TEXT else "binary"
        raise UnreadableError(_NOT_TEXT[kind], kind)
    if name.startswith(("utf-16", "utf-32", "iso2022")):
        return name
    if data.isascii():
        return "utf-8"
    # The ISO sets have control codes where Windows has curly quotes and œ. The rest of a file may
    # hold those too, hence the superset, and Latin-9 only where a letter of its own shows.
    unlikely = _ISO if re.search(rb"[\x80-\x9f]", data) else ()
    unlikely += () if re.search(rb"[\xa4\xa6\xa8\xb4\xb8\xbc-\xbe]", data) else ("iso8859-15",)
    excluded = _RARE + _WIDE + unlikely
    found = chardet.detect(
        _telling(data), prefer_superset=True, compat_names=False, exclude_encodings=excluded
    )
    return found["encoding"] or "utf-8"  # It starts as text, so the rest is damage.


def _telling(data: bytes) -> bytes:
    """What is not ASCII, with the words around it. chardet weighs only the first 16 KB it gets."""
    sample, end = bytearray(), 0
    while len(sample) < _SAMPLE and (found := _TELLING.search(data, end)):
        sample += data[max(end, found.start() - 40) : found.end()]
        end = found.end()
    return bytes(sample)
