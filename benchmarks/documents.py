"""Word 97 files, slides and shaped scripts in PDF, each beside the usual script for it."""

import shutil
import struct
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import olefile
import pptx
from odf import opendocument, teletype
from odf.text import P

from benchmarks.files import ours, pypdf_text, script
from benchmarks.harness import LEXMILL, Bench, Row, peak_megabytes, race
from tests.readers import making
from tests.readers.saving import converted, printer

COPIES = 20


def rows(bench: Bench) -> Iterator[Row]:
    for part in word_97, slides, shaped_pdfs, growth:
        yield from part(bench)


def row(
    path: Path, what: str, peer_name: str, text_of: Callable[[Path], str], target: float | None
) -> Row:
    (folder := path.with_name(f"copies of {path.name}")).mkdir()
    copies = [Path(shutil.copy(path, folder / f"{n}{path.suffix}")) for n in range(COPIES)]
    seconds, peer = race(ours(folder), script(text_of, copies), rounds=2)
    return Row(path.suffix[1:], "Python", f"{COPIES} {what}", seconds, peer_name, peer, target)


def doc_text(path: Path) -> str:
    """Python has no common library for these. Scripts run a program, as textract does."""
    return subprocess.check_output(["antiword", path]).decode(errors="replace")


def ppt_text(path: Path) -> str:
    """Scripts walk the file's records for the two kinds that hold text."""
    with olefile.OleFileIO(path) as file:
        records = file.openstream("PowerPoint Document").read()
    texts, place = [], 0
    while place + 8 <= len(records):
        version, kind, length = struct.unpack_from("<HHI", records, place)
        place += 8
        if encoding := {4000: "utf-16-le", 4008: "latin-1"}.get(kind):
            texts.append(records[place : place + length].decode(encoding))
        if version & 15 != 15:  # Other records hold records.
            place += length
    return "\n".join(texts)


def pptx_text(path: Path) -> str:
    texts = []
    for slide in pptx.Presentation(path).slides:
        texts += [shape.text_frame.text for shape in slide.shapes if shape.has_text_frame]
        if slide.has_notes_slide:
            texts.append(slide.notes_slide.notes_text_frame.text)
    return "\n".join(texts)


def odp_text(path: Path) -> str:
    return "\n".join(map(teletype.extractText, opendocument.load(path).getElementsByType(P)))


def _verses(bench: Bench) -> list[str]:
    return bench.text("kjv-1MB").read_text().splitlines()


def _doc(bench: Bench, name: str, lines: list[str]) -> Path:
    source = making.saved(bench.scratch, f"{name}.txt", "\n".join(lines))
    return converted([source], "doc", bench.scratch / "saved")[0]


def word_97(bench: Bench) -> Iterator[Row]:
    path = _doc(bench, "book", _verses(bench))
    yield row(path, "files of 1 MB of text", "antiword", doc_text, 2)


def _talk(bench: Bench, length: int) -> Path:
    talk, verses = pptx.Presentation(), iter(_verses(bench))
    for _ in range(length):
        slide = talk.slides.add_slide(talk.slide_layouts[1])
        slide.shapes.title.text = next(verses)[:40]
        slide.placeholders[1].text = "\n".join(next(verses) for _ in range(3))
        slide.notes_slide.notes_text_frame.text = next(verses)
    talk.save(path := bench.scratch / f"talk{length}.pptx")
    return path


def slides(bench: Bench) -> Iterator[Row]:
    what, path = "talks of 100 slides with notes", _talk(bench, 100)
    odp, ppt = (converted([path], format, bench.scratch / "saved")[0] for format in ("odp", "ppt"))
    yield row(path, what, "python-pptx", pptx_text, 2)
    yield row(odp, what, "odfpy", odp_text, 2)
    yield row(ppt, what, "olefile", ppt_text, 2)


def shaped_pdfs(bench: Bench) -> Iterator[Row]:
    text = (bench.shared / "data/udhr/hin.txt").read_text("utf-8")
    with printer() as printed:
        path = making.saved(bench.scratch, "hin.pdf", printed("<p>".join(text.splitlines())))
    yield row(path, "prints in Hindi, read glyph by glyph", "pypdf", pypdf_text, None)


def growth(bench: Bench) -> Iterator[Row]:
    verses = _verses(bench)
    for small, large in (
        (_doc(bench, "small", verses), _doc(bench, "large", verses * 10)),
        (_talk(bench, 50), _talk(bench, 500)),
    ):
        measure, what = f"Ten times the {large.suffix[1:]}", "one file"
        many, few = race(ours(large), ours(small))
        yield Row(measure, "Python", what, many, "a tenth of it", few, at_most=12)
        many, few = (peak_megabytes(*LEXMILL, "count", path) for path in (large, small))
        measure = f"Peak memory. {measure}"
        yield Row(measure, "command", what, many, "a tenth of it", few, unit="MB")
