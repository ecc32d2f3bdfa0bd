"""Reading: each format, from the file to ranked counts, beside a usual script or a floor."""

import bz2
import gzip
import html
import lzma
import os
import re
import shutil
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from bs4 import BeautifulSoup
from pypdf import PdfReader

import mapreduce
from benchmarks.harness import LEXMILL, Bench, Row, command, peak_megabytes, race
from tests.readers import making

PYTHON_DOCS = Path("/usr/share/doc/python3.11/html")
WORD = re.compile(r"\w+")


def rows(bench: Bench) -> Iterator[Row]:
    for part in pages, pdfs, gzipped, tiny_files, documents, archives, encodings, growth:
        yield from part(bench)


def ours(path: Path, **options: object) -> Callable[[], object]:
    def count() -> None:
        result = mapreduce.count(path, n=2, **options)
        assert result.total_words
        assert not result.partial

    return count


def script(text_of: Callable[[Path], str], paths: Iterable[Path]) -> Callable[[], object]:
    """What people write: a library for the text, then a regular expression and a Counter."""
    paths = sorted(paths)

    def count() -> object:
        counts: Counter[str] = Counter()
        for path in paths:
            counts.update(WORD.findall(text_of(path).lower()))
        return counts.most_common()

    return count


def soup_text(path: Path) -> str:
    return BeautifulSoup(path.read_bytes(), "lxml").get_text(" ")


def pypdf_text(path: Path) -> str:
    return "\n".join(page.extract_text() for page in PdfReader(path).pages)


def zipped_xml_text(path: Path) -> str:
    with zipfile.ZipFile(path) as package:
        parts = [package.read(name) for name in package.namelist() if name.endswith("ml")]
    return " ".join(" ".join(ElementTree.fromstring(part).itertext()) for part in parts)


def size(paths: Iterable[Path]) -> str:
    return f"{sum(path.stat().st_size for path in paths) / 1e6:,.0f} MB"


def folder_rows(
    measure: str, folder: Path, peer_name: str, text_of: Callable[[Path], str], target: float
) -> Iterator[Row]:
    files = list(folder.iterdir())
    what = f"{len(files)} files, {size(files)}"
    warm, whole = race(ours(folder), command(*LEXMILL, "count", folder, "-n", "2"))
    [peer] = race(script(text_of, files), rounds=1, warm_up=False)
    yield Row(measure, "Python", what, warm, peer_name, peer, at_least=target)
    yield Row(measure, "command", what, whole, peer_name, peer, at_least=target)


def pages(bench: Bench) -> Iterator[Row]:
    (folder := bench.scratch / "html").mkdir()
    for number, page in enumerate(sorted(PYTHON_DOCS.rglob("*.html"))):
        shutil.copy(page, folder / f"{number}.html")
    yield from folder_rows("HTML: Python's docs", folder, "BeautifulSoup (lxml)", soup_text, 5)
    main, plain = race(ours(folder, main_content=True), ours(folder), rounds=2)
    yield Row("--main-content", "Python", "Python's docs", main, "without it", plain)


def pdfs(bench: Bench) -> Iterator[Row]:
    (folder := bench.scratch / "pdf").mkdir()
    samples = bench.shared / "data/documents/py-pdf"
    originals = [bench.shared / "data/books/alice30.pdf", *sorted(samples.glob("[cgmp]*.pdf"))]
    for number, original in enumerate(originals * 20):
        shutil.copy(original, folder / f"{number}.pdf")
    yield from folder_rows("PDF: a book and short papers", folder, "pypdf", pypdf_text, 10)


def gzipped(bench: Bench) -> Iterator[Row]:
    for name in "kjv100", "gcide":
        path = _gzip_of(bench, name)
        seconds, floor = race(ours(path), command("zcat", path))
        yield Row("gz", "Python", name, seconds, "zcat alone", floor, at_most=1.3)


def _gzip_of(bench: Bench, name: str) -> Path:
    path = bench.corpora / f"{name}.txt.gz"
    if not path.exists():
        with (
            bench.text(name).open("rb") as text,
            gzip.open(draft := f"{path}.draft", "wb", 6) as out,
        ):
            shutil.copyfileobj(text, out)
        os.rename(draft, path)
    return path


def tiny_files(bench: Bench) -> Iterator[Row]:
    lines = bench.text("kjv").read_bytes().splitlines()
    times = []
    for number in 10_000, 100_000:
        (folder := bench.scratch / f"tiny{number}").mkdir()
        for index in range(number):
            (folder / f"{index}.txt").write_bytes(lines[index % len(lines)] + b"\n")
        times.append(race(ours(folder), partial(_only_read, folder)))
    (few, _), (many, floor) = times
    yield Row("Tiny files", "Python", "100,000", many, "a loop that reads them", floor, at_most=3)
    yield Row("Ten times the files", "Python", "100,000", many, "10,000", few, at_most=11)


def _only_read(folder: Path) -> None:
    for entry in os.scandir(folder):
        with open(entry.path, "rb") as file:
            file.read()


def documents(bench: Bench) -> Iterator[Row]:
    lines = bench.text("kjv-1MB").read_text().splitlines()
    escaped = list(map(html.escape, lines))
    made = {
        "docx": making.docx("".join(f"<w:p>{making.run(line)}</w:p>" for line in escaped)),
        "odt": making.odt("</text:p><text:p>".join(escaped)),
        "epub": making.epub(*(f"<p>{'</p><p>'.join(escaped[n::20])}</p>" for n in range(20))),
        "rtf": r"{\rtf1\ansi " + "\\par\n".join(lines) + "}",
    }
    for format, data in made.items():
        paths = [making.saved(bench.scratch, f"{format}/{n}.{format}", data) for n in range(10)]
        peer_name, text_of = "zipfile and ElementTree", zipped_xml_text
        if format == "rtf":
            peer_name, text_of = "re and Counter on the raw file", Path.read_text
        seconds, peer = race(ours(paths[0].parent), script(text_of, paths))
        yield Row(format, "Python", "10 files of 1 MB of text", seconds, peer_name, peer)


def archives(bench: Bench) -> Iterator[Row]:
    text = bench.text("gcide").read_bytes()[:20_000_000]
    members = {
        f"{start}.txt": text[start : start + 20_000] for start in range(0, len(text), 20_000)
    }
    for name, data, floor in (
        ("bz2", bz2.compress(text), ("bzip2", "-dc")),
        ("xz", lzma.compress(text, preset=1), ("xz", "-dc")),
        ("zip", making.zipped(members), ("unzip", "-p")),
        ("tar.gz", making.tarred(members, "gz"), ("tar", "-xOzf")),
    ):
        path = making.saved(bench.scratch, f"text.{name}", data)
        seconds, peer = race(ours(path), command(*floor, path), rounds=2)
        what = "20 MB of gcide" + (" in 1,000 files" if name in ("zip", "tar.gz") else "")
        yield Row(name, "Python", what, seconds, f"{floor[0]} alone", peer)


def encodings(bench: Bench) -> Iterator[Row]:
    text = bench.text("ru10").read_text("utf-8")
    for encoding in "cp1251", "utf-16":
        path = making.saved(bench.scratch, encoding, text.encode(encoding, "ignore"))
        seconds, floor = race(ours(path), command("iconv", "-f", encoding, "-t", "utf-8", path))
        yield Row(f"Text in {encoding}", "Python", "ru10", seconds, "iconv alone", floor)
    path = bench.text("kjv100")
    piped = ("sh", "-c", 'cat "$0" | "$@"', path)
    seconds, peer = race(command(*piped, *LEXMILL, "count", "-"), command(*piped, "wc", "-w"))
    yield Row("Standard input", "command", "kjv100", seconds, "wc -w", peer, at_least=3)


def growth(bench: Bench) -> Iterator[Row]:
    small, large = _gzip_of(bench, "kjv10"), _gzip_of(bench, "kjv100")
    many, few = race(ours(large), ours(small))
    yield Row("Ten times the gz", "Python", "kjv100", many, "kjv10", few)
    many, few = (peak_megabytes(*LEXMILL, "count", path, "-n", "2") for path in (large, small))
    yield Row("Peak memory, ten times the gz", "command", "kjv100", many, "kjv10", few, unit="MB")
