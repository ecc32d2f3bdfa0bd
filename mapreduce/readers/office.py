"""Word, OpenDocument and RTF files to text, by way of anydoc's document model."""

from collections.abc import Iterator
from typing import cast

import anydoc

from mapreduce.readers.parsed import (
    DAMAGED,
    ENCRYPTED,
    Parsed,
    Request,
    UnreadableError,
    preview_of,
)
from mapreduce.readers.respelling import respelled


def read(request: Request) -> Parsed:
    """The body, tables, text boxes and notes, with tracked changes accepted."""
    data, format = request.data(), request.format
    if format == "rtf" and _is_cut_short(data):
        raise UnreadableError(DAMAGED)
    try:
        document = anydoc.to_document(respelled(data, format), cast(anydoc.Format, format))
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


def _is_cut_short(rtf: bytes) -> bool:
    return rtf.count(b"{") > rtf.count(b"}") and not rtf.rstrip(b"\0\x1a\t\r\n ").endswith(b"}")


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
