"""PDF to the text that a reader reads: whole words, and no running heads or page numbers.

`glyphs` asks PDFium what a page shows, `page` and `layout` make lines of it, `margins` finds what
is not the body, and `mending` joins what the lines broke.
"""

import ctypes
import re
from collections import Counter, defaultdict
from contextlib import closing
from itertools import groupby, product
from typing import NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from mapreduce.printable import plural
from mapreduce.readers.parsed import (
    DAMAGED,
    ENCRYPTED,
    Attachment,
    Parsed,
    Request,
    UnreadableError,
)
from mapreduce.readers.pdf.glyphs import Drawing
from mapreduce.readers.pdf.margins import Margin, margins_of, running
from mapreduce.readers.pdf.mending import NAMELESS, Mended
from mapreduce.readers.pdf.page import lines_of

_OCR = "Run it through OCR, for example with ocrmypdf, and count the result."
_PICTURE = "is a scan or a picture, whose words cannot be read"
_GARBLED = "has fonts that do not say which letters they draw, so words in it are misspelt"
# What LibreOffice and Distiller attach of their own accord.
_SOURCE_FILES = re.compile(r"Original\.od.|.*\.joboptions")
# A scanner's stamp or a page number is shorter than this.
_STAMP_LENGTH = 30
# Glyphs that the font gives no character for come out as control or private characters.
_UNMAPPED = f"[\0-\x08\x0e-\x1a\ue000-\uf8ff\ufffd{NAMELESS}]"
_ANY_UNMAPPED = re.compile(_UNMAPPED)
_SHAPED_LETTER = "[\u0621-\u06d3\u0900-\u0eff]"
# No word starts with the vowel sign of an Indic script or Thai, or has a nameless glyph in it.
_MISSPELT = re.compile(
    f"{_UNMAPPED}(?:(?<={_SHAPED_LETTER}.)|(?={_SHAPED_LETTER}))"
    r"|\s[\u093e-\u094d\u09be-\u09cd\u0a3e-\u0a4d\u0abe-\u0acd\u0b3e-\u0b4d\u0bbe-\u0bcd"
    r"\u0c3e-\u0c4d\u0cbe-\u0ccd\u0d3e-\u0d4d\u0e31\u0e33-\u0e3a\u0e47-\u0e4e]"
)


class PageText(NamedTuple):
    """One page as it was read."""

    lines: list[str]
    margins: list[Margin]
    fault: str | None = None
    """Why some of its words are missing or misspelt."""


def read(request: Request) -> Parsed:
    """Read a PDF, and hand on the files in it. PDFium allows one thread only."""
    try:
        document = pdfium.PdfDocument(request.content)
    except pdfium.PdfiumError as error:
        locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise UnreadableError(ENCRYPTED if locked else DAMAGED) from None
    with closing(document):
        pages = {number + 1: _read_page(document, number) for number in range(len(document))}
        by_tex = "TeX" in "".join(map(document.get_metadata_value, ("Creator", "Producer")))
        attachments, copies = _attachments(document)
    faults = {number: page.fault for number, page in pages.items() if page.fault}
    readable = any(page.lines and page.fault != _PICTURE for page in pages.values())
    if faults and not (readable or attachments):
        raise UnreadableError(f"It is scanned, or its text is only shapes. {_OCR}")
    left_out = _take_out_running_heads(pages)
    body = "\n".join(line for page in pages.values() for line in page.lines if line)
    mended = Mended(body, by_tex)
    text = mended.text
    notes = []
    if left_out:
        notes.append(f"Running heads and page numbers were left out: {plural(left_out, 'word')}.")
    if mended.guesses:
        notes.append(
            f"Its fonts do not name {plural(mended.guesses, 'ligature')}, so a guess was made."
        )
    if copies:
        notes.append(f"What is attached as its source or a copy was left out: {', '.join(copies)}.")
    lost = None
    if faults:
        reasons = ", or ".join(dict.fromkeys(faults.values()))
        lost = _page_list(list(faults)), f"That part {reasons}. {_OCR}"
    note = " ".join(notes) or None
    return Parsed(text.encode(), "pdf", note=note, lost=lost, attachments=attachments)


def _read_page(document: pdfium.PdfDocument, number: int) -> PageText:
    try:
        page = document[number]
    except pdfium.PdfiumError:
        return PageText([], [], _PICTURE)
    with closing(page):
        drawing = Drawing(page)
        lines = lines_of(drawing)
        texts = [line.rstrip(" ") for line, _ in lines]
        text = "\n".join(texts)
        if len(_ANY_UNMAPPED.findall(drawing.rare)) * 2 > len(text):
            return PageText([], [], _PICTURE)
        fault = None
        if len(text) < _STAMP_LENGTH and _is_picture(page, bare=not text):
            fault = _PICTURE
        elif drawing.is_shaped and 50 * len(_MISSPELT.findall(text)) > max(
            len(text.split()), len(text) / 6
        ):
            fault = _GARBLED
        return PageText(texts, margins_of(drawing, lines), fault)


def _take_out_running_heads(pages: dict[int, PageText]) -> int:
    """Blank the lines of running heads and page numbers, and say how many words they had."""
    # In copies of one page everything is repeated, which shows nothing.
    copies: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for number, page in pages.items():
        copies[tuple(page.lines)].append(number)
    by_first = {numbers[0]: numbers for numbers in copies.values()}
    words = 0
    lines = Counter(line for page in copies for line in page)
    for first, margin in running({first: pages[first].margins for first in by_first}, lines):
        for number, line in product(by_first[first], margin.lines):
            words += sum(any(map(str.isalnum, word)) for word in pages[number].lines[line].split())
            pages[number].lines[line] = ""
    return words


def _attachments(document: pdfium.PdfDocument) -> tuple[tuple[Attachment, ...], list[str]]:
    """The attached files to read, and the names of those that would only repeat its words."""
    others, copies = [], []
    for file in map(document.get_attachment, range(document.count_attachments())):
        if _is_a_copy(file):
            copies.append(file.get_name())
        else:
            others.append(Attachment(file.get_name(), _content_of(file)))
    return tuple(others), copies


def _is_a_copy(file: pdfium.PdfAttachment) -> bool:
    """Whether it is what the PDF was made from, or the same in another form, as invoices have."""
    relation = (ctypes.c_ushort * 16)()
    raw.FPDFAttachment_GetAFRelationship(file, relation, ctypes.sizeof(relation))
    named = bytes(relation).decode("utf-16-le", "ignore").rstrip("\0")
    return named in ("Source", "Alternative") or bool(_SOURCE_FILES.fullmatch(file.get_name()))


def _content_of(file: pdfium.PdfAttachment) -> bytes:
    try:
        return bytes(file.get_data())
    except pdfium.PdfiumError:  # It will be listed as empty.
        return b""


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


def _page_list(numbers: list[int]) -> str:
    ranges = []
    for _, pairs in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in pairs)
        ranges.append(f"{first}-{rest[-1]}" if rest else str(first))
    return f"{'pages' if len(numbers) > 1 else 'page'} {', '.join(ranges)}"
