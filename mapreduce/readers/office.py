"""Word, OpenDocument and RTF files to text, by way of anydoc's document model."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import cast

import anydoc

from mapreduce.readers.parsed import DAMAGED, ENCRYPTED, Parsed, UnreadableError, preview_of

# What anydoc misreads, spelled a way that it reads right: it drops a non-breaking hyphen, drops
# a word that has a reading above it, and keeps hidden text.
_DOCX_RESPELLINGS = (
    (re.compile(rb"<w:noBreakHyphen ?/>"), rb"<w:t>-</w:t>"),
    (
        re.compile(rb"<w:ruby>.*?<w:rubyBase>(.*?)</w:rubyBase>\s*</w:ruby>", re.S),
        rb"</w:r>\1<w:r>",
    ),
    (re.compile(rb"(<w:vanish ?/>(?:<[^<>]*/>)*</w:rPr>)<w:t\b[^<>/]*>[^<]*</w:t>"), rb"\1"),
)
_DOCX_TEXT_PARTS = re.compile(r"word/(document\d*|footnotes|endnotes)\.xml")
# In RTF it keeps deleted and hidden text. This is a group that is so from start to end.
_RTF_UNSEEN = re.compile(
    rb"\{(?:\\[a-z]++-?\d*+\s*+)*?\\(?:deleted|v)1?(?![a-z\d])"
    rb"(?:[^{}\\]|\\(?!v0|deleted0|plain).)*+\}",
    re.S,
)


def read_office(data: bytes, format: str) -> Parsed:
    """The body, tables, text boxes and notes, with tracked changes accepted."""
    if format == "docx":
        data = _respelled_docx(data)
    elif format == "rtf":
        if data.count(b"{") > data.count(b"}") and not data.rstrip(b"\0\x1a\r\n ").endswith(b"}"):
            raise UnreadableError(DAMAGED)
        data = _RTF_UNSEEN.sub(b"", data)
    try:
        document = anydoc.to_document(data, cast(anydoc.Format, format))
    except anydoc.EncryptedError:
        raise UnreadableError(ENCRYPTED) from None
    except anydoc.ResourceLimitError as error:
        raise UnreadableError(
            f"It is past the reader's limit {error.limit}. Save it as text, or in smaller parts."
        ) from None
    except anydoc.ConvertError:
        raise UnreadableError(DAMAGED) from None
    notes = [block for note in document.notes for block in note.blocks]
    text = "\n".join(_paragraphs(document.blocks + notes))
    if not text.strip() and document.assets:
        raise UnreadableError("It holds pictures and no text. Run them through OCR first.")
    return Parsed(text.encode(), format, preview_of(text))


def _respelled_docx(data: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        changed = {}
        for name in filter(_DOCX_TEXT_PARTS.fullmatch, package.namelist()):
            part = original = package.read(name)
            for pattern, replacement in _DOCX_RESPELLINGS:
                part = pattern.sub(replacement, part)
            if part != original:
                changed[name] = part
        if not changed:
            return data
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as respelled:
            for name in package.namelist():
                respelled.writestr(name, changed.get(name) or package.read(name))
    return copy.getvalue()


def _paragraphs(blocks: list[anydoc.Block]) -> Iterator[str]:
    for block in blocks:
        match block.kind:
            case "paragraph" | "heading":
                yield _line(block.content or [])
            case "code_block":
                yield block.text or ""
            case "block_quote":
                yield from _paragraphs(block.blocks or [])
            case "list" if bullets := block.list:
                for item in bullets.items:
                    yield from _paragraphs(item.blocks)
            case "table" if table := block.table:
                for row in table.grid:
                    for slot in row:
                        if cell := slot.cell:
                            yield from _paragraphs(cell.blocks)


def _line(inlines: list[anydoc.Inline]) -> str:
    parts = []
    for inline in inlines:
        match inline.kind:
            case "text":
                parts.append(inline.text or "")
            case "link":
                parts.append(_line(inline.content or []))
            case "anchor":  # A bookmark takes no room, and Word leaves them inside words.
                pass
            case _:
                parts.append("\n")
    return "".join(parts)
