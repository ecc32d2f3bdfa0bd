"""A text with headings, links, lists and tables gives the same words in each textual format."""

import json
import subprocess
from html import escape

import pysubs2
import pytest

from tests.readers.making import bag, read, saved
from tests.readers.saving import converted

pytestmark = pytest.mark.outside

LANGUAGES = ["eng", "fra", "deu", "rus", "ell", "arb", "hin", "tha", "jpn", "cmn_hans", "vie"]


@pytest.fixture(scope="module")
def paragraphs(shared):
    texts = ((shared / f"data/udhr/{language}.txt").read_text("utf-8") for language in LANGUAGES)
    return [line.strip() for text in texts for line in text.splitlines()[:24] if line.strip()]


@pytest.fixture(scope="module")
def page(paragraphs, tmp_path_factory):
    """The paragraphs in each kind of markup that an author might give them."""
    dresses = [
        "<h2>{}</h2>",
        "<p>{}</p>",
        "<p><em>{}</em></p>",
        "<ol><li>{}</li></ol>",
        '<p><a href="https://example.org/a%20b?c=d">{}</a></p>',
        "<blockquote><p><strong>{}</strong></p></blockquote>",
        "<table><tr><td>{}</td><td></td></tr></table>",
        "<dl><dt>{}</dt><dd></dd></dl>",
    ]
    body = "".join(dresses[n % len(dresses)].format(escape(p)) for n, p in enumerate(paragraphs))
    markup = f'<!doctype html><meta charset="utf-8">{body}'
    return saved(tmp_path_factory.mktemp("page"), "page.html", markup)


def assert_same_words(path, paragraphs):
    [document] = read(path)
    found, expected = bag(document.text), bag("\n".join(paragraphs))
    assert not found - expected
    assert (expected - found).total() <= expected.total() / 100


@pytest.mark.needs("pandoc")
@pytest.mark.parametrize(
    ("writer", "ending"),
    [
        ("gfm", "md"),
        ("markdown", "md"),
        ("commonmark_x", "md"),
        ("latex", "tex"),
        ("beamer", "tex"),
        ("tei", "xml"),
        ("docbook5", "xml"),
        ("jats", "xml"),
    ],
)
def test_saved_by_pandoc(page, paragraphs, tmp_path, writer, ending):
    path = tmp_path / f"a.{ending}"
    subprocess.run(["pandoc", "-s", "--quiet", "-t", writer, page, "-o", path], check=True)
    assert_same_words(path, paragraphs)


@pytest.mark.needs("pandoc", "soffice")
def test_saved_by_libreoffice_as_flat_xml(page, paragraphs, tmp_path):
    subprocess.run(["pandoc", page, "-o", tmp_path / "a.docx"], check=True)
    assert_same_words(*converted([tmp_path / "a.docx"], "fodt", tmp_path), paragraphs)


@pytest.mark.parametrize("ending", ["srt", "vtt", "ass", "ssa"])
def test_saved_as_subtitles(paragraphs, tmp_path, ending):
    subtitles = pysubs2.SSAFile()
    for second, line in enumerate(paragraphs):
        subtitles.append(pysubs2.SSAEvent(1000 * second, 1000 * second + 900, rf"{{\i1}}{line}"))
    subtitles.save(tmp_path / f"a.{ending}")
    assert_same_words(tmp_path / f"a.{ending}", paragraphs)


def test_saved_as_json(paragraphs, tmp_path):
    source = json.dumps({"paragraphs": [{"n": n, "body": p} for n, p in enumerate(paragraphs)]})
    assert_same_words(saved(tmp_path, "a.json", source), paragraphs)
