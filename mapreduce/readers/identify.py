"""Which format a file is in: by its content, and by its name where content cannot tell."""

import json
import re
from collections.abc import Collection, Mapping
from urllib.parse import unquote

from mapreduce.formats import BY_ENDING, BY_MEDIA_TYPE, FORMATS, OLD_OFFICE, WHOLE_PAGE
from mapreduce.readers.parsed import ENCRYPTED, NotProseError, UnreadableError
from mapreduce.readers.text import BYTE_ORDER_MARKS, HEAD

COMPRESSED = ("gz", "bz2", "xz", "zst")

_PACKED = {
    "gz": rb"\x1f\x8b\x08",
    "bz2": rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)",
    "xz": rb"\xfd7zXZ\x00",
    "zst": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
    "zip": rb"PK(?:\x03\x04|\x05\x06|\x07\x08)",
    "tar": rb".{257}ustar(?:\x00|  \x00)",
}
_NOT_READ = {
    "archive": rb"7z\xbc\xaf\x27\x1c|Rar!\x1a\x07|\x04\x22\x4d\x18|\x1f\x9d\x90",
    "hadoop": rb"SEQ[\x04-\x06]|Obj\x01|\x89LZO\0|\xff\x06\0\0sNaPpY|\x82SNAPPY\0",
    "eps": rb"%!PS-Adobe-[\d.]+ EPSF|\xc5\xd0\xd3\xc6",
    "postscript": rb"%!PS",
    "kindle": rb".{60}BOOKMOBI",
}
_HADOOP_CODECS = ("deflate", "lz4", "snappy", "lzo", "lzo_deflate")  # These have no signature.
_ADVICE = {
    "hadoop": "It is in a codec or a container of Hadoop's that is not read, such as Snappy or "
    "Avro. Turn it into text with hadoop fs -text, or write it with gzip, bzip2 or zstd.",
    "archive": "It is packed in a format such as 7z or rar. Unpack it, or pack it as zip.",
    "postscript": "It is PostScript. Convert it to PDF, for example with ps2pdf.",
    "kindle": "It is a Kindle book. Convert it to EPUB.",
    "office": "It is a drawing or a Pages document. Export it as PDF, docx or text.",
}
# What lies beside a thesis or a saved page, and holds no prose of its own.
_NOT_PROSE = {
    ending: kind
    for kind, endings in {
        "a figure": "eps epsf epsi tikz pgf pdf_tex",
        "a bibliography": "bib bbl",
        "a LaTeX style": "sty cls clo bst bbx cbx lbx",
        "a working file of LaTeX": "aux toc lof lot nav snm vrb bcf blg fls fdb_latexmk synctex "
        "ilg glg latexmkrc",
    }.items()
    for ending in endings.split()
}
_LATEX_WORKING_FILE = re.compile(
    rb"This is \w*TeX\w*, Version \d|\\BOOKMARK \[|\\indexentry\{|\\begin\{theindex\}"
    rb"|<\?xml[^>]*>\s*<!-- logreq "
)
_DATASET_STATE = re.compile(rb'\{\s*"_data_files": \[')  # Hugging Face's state.json.


def _any_of(patterns: Mapping[str, bytes]) -> re.Pattern[bytes]:
    """One pattern, whose match has the name of the first that fits as its `lastgroup`."""
    # With the group last, re passes over an alternative at its first byte.
    named = (b"(?:%b)(?P<%b>)" % (sign, name.encode()) for name, sign in patterns.items() if sign)
    return re.compile(b"|".join(named) or b"(?!)", re.S)


_TEXTUAL_ENDINGS = {end: name for end, name in BY_ENDING.items() if not FORMATS[name].binary}
_BINARY = _any_of(_PACKED | _NOT_READ | {n: f.signature for n, f in FORMATS.items() if f.binary})
_SIGNATURE = _any_of({name: f.signature for name, f in FORMATS.items() if not f.binary})
_OPENING = _any_of({name: format.opening for name, format in FORMATS.items()})
_WHOLE_PAGE = re.compile(WHOLE_PAGE + rb"[^<>]*+>\s*+<", re.S)
_ROWS_OF_JSON = re.compile(rb"\s*+(?:\[\s*+\{|\{[^\n]*\}\s*?\n\s*+\{)")
_WRAPPER_BYTES = 1000
_WRAPPER = re.compile(rf'\s*+\{{.{{0,{_WRAPPER_BYTES}}}?"\s*+:\s*+(?=\[\s*+\{{)', re.S)
_PARTITION = re.compile(r"(?<![^/\\])([^/\\=?]+)=([^/\\]*)(?=[/\\])")
_TEMPLATE_CODE = re.compile(rb"<\?php|<%|\{%")
_WORDS_AFTER_PAGE = re.compile(rb"</(?:html|HTML)>\s*+[^<\s\x1a]")


def identify(name: str, head: bytes, as_: str | None = None, media_type: str | None = None) -> str:
    """The format of a file that starts with `head`: one of FORMATS or COMPRESSED, zip or tar.

    `as_` is the user's choice, which holds for all but archives and binary documents.
    `media_type` is what a server or a mail said. Raises UnreadableError for a format that is known
    and not read, and its subclass NotProseError for a file that has no prose to lose.
    """
    ending = ending_of(name)
    if format := _binary_format(ending, head):
        return format
    if as_:
        return as_
    start = _as_ascii(head[:4096])
    served = media_type and BY_MEDIA_TYPE.get(media_type.partition(";")[0].strip().lower())
    claimed = _TEXTUAL_ENDINGS.get(ending)
    if served and served != "text":  # Servers call whatever they do not know plain text.
        claimed = claimed if FORMATS[served].binary else served
    elif kind := _not_prose(name, ending, start):
        raise NotProseError(f"It is {kind}, not prose. To count it anyway, use `as_=text`.")
    claimed = claimed or (served if served == "text" else None)
    if signature := _SIGNATURE.match(start):
        return str(signature.lastgroup)
    if claimed in ("text", "xml") and b"<" in start and _is_page(start, head):
        return "html"
    claimed = claimed or _by_opening(ending, start, head)
    if claimed == "json" and (_ROWS_OF_JSON.match(_as_ascii(head)) or wraps_rows(head)):
        return "jsonl"
    if not claimed and ending in ("xls", "xlsx") and not start.lstrip().startswith(b"<"):
        return "csv"  # Many programs "export to Excel" by giving a text table this ending.
    return claimed or "text"


def identify_zip(names: Collection[str], media_type: bytes) -> str:
    """Tell a document that is a zip inside from a zip of documents, by its members."""
    package = "[Content_Types].xml" in names
    folders = {name.partition("/")[0] for name in names} if package else ()
    for name, format in FORMATS.items():
        # An Office package may call its main part anything, but keeps it in the usual folder.
        if format.member and (format.member in names or format.member.split("/")[0] in folders):
            return name
        if format.binary and media_type.decode("latin-1").startswith(format.media_types):
            return name
    if package or b"opendocument" in media_type or "Index/Document.iwa" in names:
        raise UnreadableError(_ADVICE["office"], "office")
    return "zip"


def _not_prose(name: str, ending: str, start: bytes) -> str | None:
    if ending in ("css", "js", "download") and "_files/" in name.replace("\\", "/"):
        return "a saved page's style sheet or script"
    if ending == "json" and _DATASET_STATE.match(start):
        return "a list of a dataset's files"
    return _NOT_PROSE.get("aux" if _LATEX_WORKING_FILE.match(start) else ending)


def _by_opening(ending: str, start: bytes, head: bytes) -> str | None:
    """A guess, so it is made only where a wrong one is unlikely."""
    format = opening.lastgroup if (opening := _OPENING.match(start)) else None
    if format == "json" and not _is_json(head):
        return None
    if format == "xml" and ending.isalpha() and _TEMPLATE_CODE.search(start):
        return None  # A script that prints XML is none itself.
    return None if format == "latex" and ending.isalpha() else format


def _is_json(head: bytes) -> bool:
    """Whether the first value is sound and ends its line, or goes on past the head."""
    text = _as_ascii(head).decode("latin-1").lstrip()
    try:
        end = json.JSONDecoder(strict=False).raw_decode(text)[1]
    except json.JSONDecodeError as error:
        is_cut = error.pos > len(text) - 8 or error.msg.startswith("Unterminated")
        return len(head) >= HEAD and is_cut
    except (ValueError, RecursionError):
        return False
    return text[end:].lstrip()[:1] in ("", "{", "[")


def wraps_rows(head: bytes) -> bool:
    """Whether it is one JSON object that has little besides a list of objects."""
    text = _as_ascii(head[:HEAD]).decode("latin-1")
    if not (wrapper := _WRAPPER.match(text)) or not _is_json(head[:HEAD]):
        return False
    decoder = json.JSONDecoder(strict=False)
    try:
        end = decoder.raw_decode(text, wrapper.end())[1]
    except ValueError:  # The list goes on past the head.
        return True
    rest = wrapper.end() + len(text) - end
    is_small = rest < min(end - wrapper.end(), 2 * _WRAPPER_BYTES)
    return is_small and not re.search(r"\}\s*+\{", text[end:])


def partition_fields(name: str) -> dict[str, str]:
    """The fields that folders such as year=2021 give to a file, as Hive and Spark write them."""
    return {
        unquote(field): "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for field, value in _PARTITION.findall(name)
    }


def ending_of(name: str) -> str:
    """The ending that tells the format, under any that tells the compression."""
    stem, dot, ending = name.lower().rpartition(".")
    if ending in COMPRESSED or ending in ("zstd", "gzip"):
        _, dot, ending = stem.rpartition(".")
    return ending if dot else ""


def _binary_format(ending: str, head: bytes) -> str | None:
    signature = _BINARY.match(head)
    if not signature:
        if ending in _HADOOP_CODECS:
            raise UnreadableError(_ADVICE["hadoop"], "hadoop")
        # Old tar files have no signature, and PDF readers pass over junk before theirs.
        if ending in ("tar", "tgz") and b"\0" in head[:100]:
            return "tar"
        return "pdf" if ending == "pdf" and b"%PDF-" in head[:1024] else None
    format = str(signature.lastgroup)
    if format == "eps" or (format == "postscript" and ending in _NOT_PROSE):
        raise NotProseError("It is a figure, not prose.", "eps")
    if format in _ADVICE:
        raise UnreadableError(_ADVICE[format], format)
    return _old_office_format(ending, head) if format == "doc" else format


def _old_office_format(ending: str, head: bytes) -> str:
    """These share a container, whose list of contents may lie past the head."""
    if "EncryptedPackage".encode("utf-16-le") in head:
        raise UnreadableError(ENCRYPTED, "office")
    if ending == "msg":
        raise UnreadableError("It is an Outlook message. Save it as .eml or text.", "office")
    named = BY_ENDING.get(ending)
    if named and FORMATS[named].signature == OLD_OFFICE:
        return named
    return "xls" if "Workbook\0".encode("utf-16-le") in head and not named else "doc"


def _as_ascii(data: bytes) -> bytes:
    """Enough of a decoding for the patterns to fit UTF-16 and UTF-32 too."""
    if data.startswith(BYTE_ORDER_MARKS) or 0 in data:
        return data.translate(None, b"\0\xef\xbb\xbf\xfe\xff")
    return data


def _is_page(start: bytes, head: bytes) -> bool:
    """Whether it is a web page from end to end, and not a text that begins by quoting one."""
    return bool(_WHOLE_PAGE.match(start)) and not _WORDS_AFTER_PAGE.search(_as_ascii(head))
