"""PDF to text, with words that were broken over a line made whole."""

import re
import unicodedata
from contextlib import closing
from itertools import groupby, pairwise

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from mapreduce.readers import pdf_arabic
from mapreduce.readers.parsed import (
    DAMAGED,
    ENCRYPTED,
    Parsed,
    Request,
    UnreadableError,
    preview_of,
)

_OCR = "Run it through OCR, for example with ocrmypdf, and count the result."
_SHAPED = re.compile("[\u0621-\u06d3\u0900-\u0eff]{2}")
_SHAPED_NOTE = (
    "A PDF stores Arabic, Indic and Thai letters as shapes, so some words may be misspelt. "
    "Count the document that it was made from if you can."
)
# A scanner's stamp or a page number is shorter than this.
_STAMP_LENGTH = 30
# PDFium's mark for a hyphen that ends a line. It misses some, and all that end a page.
_BREAK = "\ufffe"
_UNMARKED_BREAK = re.compile(r"[-\u2010\xad](?<=[^\W\d].) ?\r?\n(?=[^\W\d])")
# Chinese and Japanese break a full line anywhere, with no hyphen.
_UNSPACED = "[\u3041-\u30ff\u3400-\u9fff]"
_UNSPACED_WRAP = re.compile(f"\r\n(?={_UNSPACED})(?<=.{{14}}{_UNSPACED}\r\n)")
_HALF = re.compile(r"^\w*")
_WORD = re.compile(f"[\\w{_BREAK}-]+")
# Glyphs that the font gives no character for come out as control or private characters.
_UNMAPPED = re.compile("[\0-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
# TeX's standard fonts have no ö: they draw ¨, then o under it. A ` that starts a word is a quote.
_ACCENTS = {
    **{accent: unicodedata.normalize("NFKD", accent)[1] for accent in "¨´¸˜˚˘˝"},
    **{"`": "\u0300", "ˆ": "\u0302", "ˇ": "\u030c"},
}
_LOOSE_ACCENT = re.compile(f"([{''.join(_ACCENTS)}])(?<!\\W`)([A-Za-zı])")


def read(request: Request) -> Parsed:
    """Read a PDF. PDFium allows one thread only."""
    try:
        document = pdfium.PdfDocument(request.content)
    except pdfium.PdfiumError as error:
        locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise UnreadableError(ENCRYPTED if locked else DAMAGED) from None
    with closing(document):
        pages = [_read_page(document, number) for number in range(len(document))]
        by_tex = "TeX" in "".join(map(document.get_metadata_value, ("Creator", "Producer")))
    unread = [number for number, (_, whole) in enumerate(pages, 1) if not whole]
    if unread and not any(whole and text.strip() for text, whole in pages):
        raise UnreadableError(f"It is scanned, or its text is only shapes. {_OCR}")
    text = "\n".join(text for text, _ in pages)
    text = rejoin(_LOOSE_ACCENT.sub(_accented, text) if by_tex else text)
    note = _SHAPED_NOTE if _SHAPED.search(text) else None
    lost = None
    if unread:
        lost = (
            _page_list(unread),
            f"That part is a scan or a picture, whose words cannot be read. {_OCR}",
        )
    return Parsed(text.encode(), "pdf", preview_of(text), note=note, lost=lost)


def _read_page(document: pdfium.PdfDocument, number: int) -> tuple[str, bool]:
    """A page's text, and whether that stands for what the page shows."""
    try:
        page = document[number]
    except pdfium.PdfiumError:
        return "", False
    with closing(page):
        characters = page.get_textpage()
        text = characters.get_text_range()
        if len(_UNMAPPED.findall(text)) * 2 > len(text):
            return "", False
        if pdf_arabic.WORD.search(text):
            text = pdf_arabic.in_reading_order(characters)
        length = len(text.strip())
        return text, length >= _STAMP_LENGTH or not _is_picture(page, bare=not length)


def _is_picture(page: pdfium.PdfPage, bare: bool) -> bool:
    """Whether images fill most of the page or, with no text at all, anything much is drawn."""
    covered, shapes = 0.0, 0
    for item in page.get_objects():
        shapes += 1
        if item.type == raw.FPDF_PAGEOBJ_IMAGE:
            left, bottom, right, top = item.get_bounds()
            covered += (right - left) * (top - bottom)
    if bare:
        return covered > 0 or shapes > _STAMP_LENGTH
    return bool(covered > page.get_width() * page.get_height() / 2)


def _accented(pair: re.Match[str]) -> str:
    letter = unicodedata.normalize("NFC", pair[2].replace("ı", "i") + _ACCENTS[pair[1]])
    return letter if len(letter) == 1 else pair[0]


def _page_list(numbers: list[int]) -> str:
    runs = []
    for _, pairs in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in pairs)
        runs.append(f"{first}-{rest[-1]}" if rest else str(first))
    return f"{'pages' if len(numbers) > 1 else 'page'} {', '.join(runs)}"


def rejoin(text: str) -> str:
    """Mend each word that a line break cut: win-dow is window, and well-known stays as it is."""
    text = _UNMARKED_BREAK.sub(_BREAK, _UNSPACED_WRAP.sub("", text))
    first, *pieces = text.split(_BREAK)
    if not pieces:
        return text
    # The document's own spelling elsewhere is the best evidence.
    known = set(_WORD.findall(" ".join(set(text.lower().split()))))
    halves = [
        (_HALF.findall(before[:-65:-1])[0][::-1], _HALF.findall(after[:64])[0])
        for before, after in pairwise([first, *pieces])
    ]
    hyphenates = any((before + after).lower() in known for before, after in halves)

    def is_compound(before: str, after: str) -> bool:
        left, right = before.lower(), after.lower()
        if not (left and right):
            return True
        if left + right in known:
            return False
        if f"{left}-{right}" in known or (before[-1].islower() and not after[0].islower()):
            return True
        return (
            min(len(left), len(right)) > 2 and right in known and (left in known or not hyphenates)
        )

    return first + "".join(
        "-" * is_compound(*pair) + piece for pair, piece in zip(halves, pieces, strict=True)
    )
