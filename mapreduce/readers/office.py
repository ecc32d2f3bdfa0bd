"""Word, OpenDocument, RTF and slides to text, by way of anydoc's document model."""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from typing import cast
from xml.etree import ElementTree

import anydoc

from mapreduce.readers import doc, html
from mapreduce.readers.note_marks import NOTE, with_note_marks, without_note_marks
from mapreduce.readers.parsed import (
    DAMAGED,
    ENCRYPTED,
    Attachment,
    Parsed,
    Request,
    UnreadableError,
)
from mapreduce.readers.respelling import respelled

_UNSEEN = "\ufdd4"
"""In an .odt, LibreOffice counts a bullet for an item's later paragraphs too, but draws none."""


def read(request: Request) -> Parsed:
    """The body or slides, tables, text boxes and notes, with tracked changes accepted."""
    data, format = request.data(), request.format
    if format in ("doc", "ppt"):  # These share a container, and only its contents tell them apart.
        format = anydoc.format_from_bytes(data) or format
    if format == "xlsx":
        raise UnreadableError("It is an old spreadsheet. Save it as .xlsx or CSV.", "office")
    if format == "rtf" and _is_cut_short(data):
        raise UnreadableError(DAMAGED)
    labels: list[str] = []
    if format == "doc":
        (marked, labels), has_pictures = doc.text_and_labels(data), False
    else:
        document = _document(data, format)
        notes = [block for note in document.notes for block in note.blocks]
        marked = "\n".join(_paragraphs(document.blocks + notes, labels))
        has_pictures = not marked.strip() and bool(document.assets)
    pages, attachments = _embedded(data, request) if format == "docx" else ([], [])
    if has_pictures and not (pages or attachments):
        raise UnreadableError("It holds pictures and no text. Run them through OCR first.")
    text = without_note_marks(marked.replace(NOTE, "\n"))
    labels = [label for label in labels if label != _UNSEEN or format == "odt"]
    uncounted = _difference("\n".join([with_note_marks(marked), *labels]), text)
    text = "\n".join([text, *pages])
    return Parsed(text.encode(), format, attachments=tuple(attachments), uncounted=uncounted)


def _difference(shown: str, counted: str) -> tuple[int, ...]:
    """By how much the text that an office program shows is the longer, in each measure."""
    if shown == counted:
        return ()
    from mapreduce.rules.measures import measure  # It loads NumPy.

    return tuple((measure(shown) - measure(counted)).tolist())


def _document(data: bytes, format: str) -> anydoc.Document:
    try:
        return anydoc.to_document(respelled(data, format), cast(anydoc.Format, format))
    except anydoc.EncryptedError:
        raise UnreadableError(ENCRYPTED) from None
    except anydoc.ResourceLimitError as error:
        raise UnreadableError(
            f"It is past the reader's limit {error.limit}. Save it as text, or in smaller parts."
        ) from None
    except anydoc.ConvertError:
        raise UnreadableError(DAMAGED) from None


def _embedded(docx: bytes, request: Request) -> tuple[list[str], list[Attachment]]:
    """What Word merges into a docx as it opens it: the text of web pages, and any other files."""
    pages, others = [], []
    with zipfile.ZipFile(io.BytesIO(docx)) as package:
        for name in _chunk_names(package):
            if name.lower().endswith((".html", ".htm", ".xhtml")):
                page = Request("html", package.read(name), max_html_depth=request.max_html_depth)
                pages.append(html.read(page).text.decode())
            else:
                others.append(Attachment(posixpath.basename(name), package.read(name)))
    return pages, others


def _chunk_names(package: zipfile.ZipFile) -> Iterator[str]:
    for name in package.namelist():
        if name.startswith("word/_rels/document"):
            for relation in ElementTree.fromstring(package.read(name)):
                if relation.get("Type", "").lower().endswith("/afchunk"):
                    path = posixpath.join("/word", relation.get("Target", ""))
                    yield posixpath.normpath(path).lstrip("/")


def _is_cut_short(rtf: bytes) -> bool:
    return rtf.count(b"{") > rtf.count(b"}") and not rtf.rstrip(b"\0\x1a\t\r\n ").endswith(b"}")


def _paragraphs(blocks: list[anydoc.Block], labels: list[str]) -> Iterator[str]:
    """Yield the paragraphs, and add the labels of their lists to `labels`."""
    for block in blocks:
        match block.kind:
            case "paragraph" | "heading":
                yield _line(block.content or [])
            case "code_block":
                yield block.text or ""
            case "block_quote":
                yield from _paragraphs(block.blocks or [], labels)
            case "list" if bullets := block.list:
                for number, item in enumerate(bullets.items, bullets.start):
                    # An item that only holds a deeper list has no label.
                    if not (item.blocks and item.blocks[0].kind == "list"):
                        usual = "•" if bullets.marker == "bullet" else f"{number}."
                        labels.append(item.marker_label or usual)
                    if bullets.marker == "bullet":
                        labels += (_UNSEEN for x in item.blocks[1:] if x.kind == "paragraph")
                    yield from _paragraphs(item.blocks, labels)
            case "table" if table := block.table:
                for row in table.grid:
                    for slot in row:
                        if cell := slot.cell:
                            yield from _paragraphs(cell.blocks, labels)


def _line(inlines: list[anydoc.Inline]) -> str:
    parts = []
    for inline in inlines:
        match inline.kind:
            case "text":
                parts.append(inline.text or "")
            case "link":
                parts.append(_line(inline.content or []))
            case "note_ref":
                parts.append(NOTE)
            case "anchor":  # A bookmark is invisible, and Word leaves them inside words.
                pass
            case _:
                parts.append("\n")
    return "".join(parts)
