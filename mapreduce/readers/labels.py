"""What the label of an encoding, from a server, a page or a mail, means to a browser."""

import codecs
from contextlib import suppress

_WIDER_IN_BROWSERS = {"gbk": "gb18030", "iso2022_jp": "iso2022_jp_ext"}
_FIRST_ROW = {"euc_jp": 0xA1, "iso2022_jp_ext": 0x21}
_ROWS_OF_WINDOWS = (12, 88, 89, 90, 91)


def encoding_of(label: str) -> str | None:
    """Python's name for it, if browsers know it: iso-8859-1 means cp1252."""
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
