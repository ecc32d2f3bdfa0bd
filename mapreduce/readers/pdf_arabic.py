"""Puts the letters of Arabic words in reading order, from where each is drawn on a PDF's page.

PDFium turns ligatures such as لا round, and whole words in the PDFs that browsers print.
"""

import re

import pypdfium2 as pdfium
import pypdfium2.raw as raw

WORD = re.compile("[\u0621-\u065f\u066e-\u06d3]{2,}")


def in_reading_order(page: pdfium.PdfTextPage) -> str:
    """The page's text, as `get_text_range` gives it but for the order within Arabic words."""

    def place(index: int) -> tuple[float, int]:
        # The letters of a ligature share one box, and come last first.
        left, _, right, _ = page.get_charbox(index, loose=True)
        return left + right, index

    def mend(word: re.Match[str]) -> str:
        if raw.FPDFText_GetCharAngle(page, word.start()) > 0.5:  # Radians: it is not set level.
            return word[0]
        return "".join(text[index] for index in sorted(range(*word.span()), key=place)[::-1])

    text = "".join(chr(raw.FPDFText_GetUnicode(page, index)) for index in range(page.count_chars()))
    # Letter by letter, PDFium has another mark for a line's last hyphen, and gives UTF-16.
    mended = WORD.sub(mend, text).replace("\x02", "\ufffe")
    return mended.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
