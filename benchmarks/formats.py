"""Each textual format beside the script that people write for it."""

import email
import email.policy
import html
import json
import mailbox
from collections.abc import Callable, Iterator
from email.message import EmailMessage
from itertools import cycle
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import pysubs2
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from pylatexenc.latex2text import LatexNodes2Text

from benchmarks.files import ours, script, size
from benchmarks.harness import LEXMILL, Bench, Row, peak_megabytes, race

FILES = 8


def rows(bench: Bench) -> Iterator[Row]:
    lines = bench.text("kjv-1MB").read_text().splitlines()
    for ending, (write, peer_name, text_of) in KINDS.items():
        (folder := bench.scratch / f"format-{ending}").mkdir()
        paths = [folder / f"{number}.{ending}" for number in range(FILES)]
        for number, path in enumerate(paths):
            write(lines[number % 2 :: 2], path)
        seconds, peer = race(ours(folder), script(text_of, paths), rounds=2)
        yield Row(
            ending, "Python", f"{FILES} files, {size(paths)}", seconds, peer_name, peer, at_least=2
        )

        small, large = (bench.scratch / f"{name}.{ending}" for name in ("small", "large"))
        write(lines, small)
        write(lines * 10, large)
        many, few = race(ours(large), ours(small), rounds=2)
        sizes = f"one file, {size([large])}"
        measure = f"Ten times the {ending}"
        yield Row(measure, "Python", sizes, many, "a tenth", few, at_most=12)
        many, few = (peak_megabytes(*LEXMILL, "count", path, "-n", "2") for path in (large, small))
        measure = f"Peak memory, ten times the {ending}"
        yield Row(measure, "command", sizes, many, "a tenth", few, unit="MB", at_most=10)


def _dressed(lines: list[str], *dresses: str) -> str:
    """Each line in one of the dresses, whose first place takes its first word."""
    pairs = zip(cycle(dresses), (line.strip().partition(" ")[::2] for line in lines), strict=False)
    return "".join(dress % words for dress, words in pairs)


def _write_markdown(lines: list[str], path: Path) -> None:
    dresses = "%s %s\n", "*%s* %s\n\n", "[%s](https://example.org/a) %s\n\n", "- %s %s\n\n"
    path.write_text(_dressed(lines, *dresses))


def _write_tei(lines: list[str], path: Path) -> None:
    body = _dressed(list(map(html.escape, lines)), "<p>%s %s</p>\n", "<p><hi>%s</hi> %s</p>\n")
    path.write_text(f"<TEI><teiHeader/><text><body>{body}</body></text></TEI>")


def _write_json(lines: list[str], path: Path) -> None:
    path.write_text(json.dumps({"verses": [{"n": n, "says": s} for n, s in enumerate(lines)]}))


def _write_latex(lines: list[str], path: Path) -> None:
    body = _dressed(lines, "%s %s\n", "\\emph{%s} %s\n\n", "%s $x^2$ %s~\\cite{a}\n")
    path.write_text(f"\\documentclass{{book}}\n\\begin{{document}}\n{body}\\end{{document}}\n")


def _write_subtitles(lines: list[str], path: Path) -> None:
    subtitles = pysubs2.SSAFile()
    subtitles.extend(pysubs2.SSAEvent(n * 100, n * 100 + 90, line) for n, line in enumerate(lines))
    subtitles.save(str(path))


def _message(text: str, subtype: str = "plain") -> EmailMessage:
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "a@example.org", "b@example.org", "Verses"
    message.set_content(text, subtype, cte="quoted-printable")
    return message


def _write_mail(lines: list[str], path: Path) -> None:
    path.write_bytes(bytes(_message("\n".join(lines))))


def _write_mbox(lines: list[str], path: Path) -> None:
    box = mailbox.mbox(path)
    for start in range(0, len(lines), 20):
        box.add(_message("\n".join(lines[start : start + 20])))
    box.close()


def _write_mhtml(lines: list[str], path: Path) -> None:
    page = _message(_dressed(lines, "<p>%s %s</p>\n", "<p><i>%s</i> %s</p>\n"), "html")
    page.make_related()
    page.add_related("p {}", "css")
    path.write_bytes(bytes(page))


def _markdown_text(path: Path) -> str:
    return BeautifulSoup(MarkdownIt().render(path.read_text()), "lxml").get_text()


def _xml_text(path: Path) -> str:
    return " ".join(ElementTree.parse(path).getroot().itertext())


def _json_text(path: Path) -> str:
    return " ".join(verse["says"] for verse in json.loads(path.read_bytes())["verses"])


def _latex_text(path: Path) -> str:
    return LatexNodes2Text().latex_to_text(path.read_text())


def _subtitles_text(path: Path) -> str:
    return "\n".join(event.plaintext for event in pysubs2.load(str(path)))


def _mail_text(path: Path) -> str:
    message = email.message_from_bytes(path.read_bytes(), policy=email.policy.default)
    return message.get_body(("html", "plain")).get_content()


def _mbox_text(path: Path) -> str:
    return "\n".join(message.get_payload(decode=True).decode() for message in mailbox.mbox(path))


def _mhtml_text(path: Path) -> str:
    return BeautifulSoup(_mail_text(path), "lxml").get_text(" ")


class Kind(NamedTuple):
    write: Callable[[list[str], Path], None]
    peer_name: str
    text_of: Callable[[Path], str]


KINDS = {
    "md": Kind(_write_markdown, "markdown-it-py and BeautifulSoup", _markdown_text),
    "xml": Kind(_write_tei, "ElementTree", _xml_text),
    "json": Kind(_write_json, "json", _json_text),
    "tex": Kind(_write_latex, "pylatexenc", _latex_text),
    **dict.fromkeys(("srt", "vtt", "ass"), Kind(_write_subtitles, "pysubs2", _subtitles_text)),
    "eml": Kind(_write_mail, "email", _mail_text),
    "mbox": Kind(_write_mbox, "mailbox", _mbox_text),
    "mhtml": Kind(_write_mhtml, "email and BeautifulSoup", _mhtml_text),
}
