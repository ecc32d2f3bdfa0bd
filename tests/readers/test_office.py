"""One document and one talk, as LibreOffice saves them in each of its formats."""

import struct
import subprocess

import pytest

from mapreduce.readers import doc, ppt
from tests.readers.making import bag, read, read_one, saved
from tests.readers.saving import converted

pytestmark = pytest.mark.needs("soffice")

SPACES = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for prefix, name in {
        **{name: name for name in ("office", "text", "style", "table", "presentation")},
        **{"draw": "drawing", "svg": "svg-compatible"},
    }.items()
)
STYLES = """<office:automatic-styles>
<style:style style:name="up" style:family="text">
 <style:text-properties style:text-position="super 58%"/></style:style>
<style:style style:name="down" style:family="text">
 <style:text-properties style:text-position="sub 58%"/></style:style>
<style:style style:name="hidden" style:family="text">
 <style:text-properties text:display="none"/></style:style>
<style:style style:name="initial" style:family="paragraph"><style:paragraph-properties>
 <style:drop-cap style:lines="3"/></style:paragraph-properties></style:style>
<style:page-layout style:name="page"/></office:automatic-styles>
<office:master-styles><style:master-page style:name="Standard" style:page-layout-name="page">
 <style:header><text:p>no</text:p></style:header></style:master-page></office:master-styles>"""
TABLE = """<table:table><table:table-column table:number-columns-repeated="2"/><table:table-row>
<table:table-cell><text:p>cell</text:p></table:table-cell>
<table:table-cell><text:p>next</text:p></table:table-cell></table:table-row></table:table>"""


def span(style, text):
    return f'<text:span text:style-name="{style}">{text}</text:span>'


def frame(content, attributes=""):
    return f'<draw:frame svg:width="9cm" svg:height="2cm" {attributes}>{content}</draw:frame>'


def box(text, attributes=""):
    return frame(f"<draw:text-box><text:p>{text}</text:p></draw:text-box>", attributes)


def flat(kind, body):
    return (
        f'<?xml version="1.0"?><office:document {SPACES} office:version="1.2" '
        f'office:mimetype="application/vnd.oasis.opendocument.{kind}">{STYLES}'
        f"<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document>"
    )


DOCUMENT = flat(
    "text",
    f"""<text:p text:style-name="initial">Once survey{span("up", 4)} H{span("down", 2)}O
    2{span("up", "nd")} {span("hidden", "no")} treaty<text:note text:note-class="footnote"
    ><text:note-citation>1</text:note-citation><text:note-body><text:p>foot</text:p
    ></text:note-body></text:note> <text:ruby><text:ruby-base>漢字</text:ruby-base
    ><text:ruby-text>no</text:ruby-text></text:ruby> re<office:annotation><text:p>no</text:p
    ></office:annotation>d well\u2011known gar\xadden</text:p>
    <text:p>beside{box("ящик", 'text:anchor-type="paragraph"')}</text:p>{TABLE}
    <text:p><text:a xmlns:xlink="http://www.w3.org/1999/xlink" xlink:href="http://no.example/"
    >link</text:a></text:p>""",
)
TALK = flat(
    "presentation",
    f"""<draw:page draw:name="no">{box("title<text:line-break/>ниже", 'presentation:class="title"')}
    <draw:g>{box("grouped")}{box("shapes")}</draw:g>{frame(TABLE)}
    <presentation:notes>{box("spoken", 'presentation:class="notes"')}</presentation:notes>
    </draw:page><draw:page>{box(f"last{span('up', 4)} 2{span('up', 'nd')} мир{span('up', 5)}")}
    {box(f"survey{span('up', 12)} held")}</draw:page>""",
)


@pytest.mark.parametrize("format", ["doc", "docx", "odt", "rtf"])
def test_a_document_gives_the_words_that_it_shows(tmp_path, format):
    [path] = converted([saved(tmp_path, "a.fodt", DOCUMENT)], format, tmp_path / "out")
    words = "Once survey H2O 2nd treaty foot 漢字 red well-known garden beside ящик cell next link"
    assert bag(read(path)[0].text) == bag(words)
    assert read_one(tmp_path, "cut", path.read_bytes()[:3000]).status == "failed"


@pytest.mark.parametrize("format", ["ppt", "pptx", "odp"])
def test_slides_are_read_with_their_notes_whatever_their_name(tmp_path, format):
    [path] = converted([saved(tmp_path, "a.fodp", TALK)], format, tmp_path / "out")
    document = read_one(tmp_path, "a.doc", path.read_bytes())
    assert document.format == format
    assert bag(document.text) == bag(
        "title ниже grouped shapes cell next spoken last 2nd мир survey held"
    )


def test_the_text_of_an_old_slides_footer_is_blanked_and_that_of_its_title_is_not():
    def record(kind, body, version=0):
        return struct.pack("<HHI", version, kind, len(body)) + body

    def shape(placeholder, text):
        role = record(0xF011, record(0x0BC3, struct.pack("<IB3x", 0, placeholder)), 0xF)
        return record(0xF004, role + record(0xF00D, record(0x0FA8, text), 0xF), 0xF)

    slide = bytearray(shape(9, b"footer") + shape(13, b"title"))
    ppt._blank(memoryview(slide))
    assert slide == shape(9, b"      ") + shape(13, b"title")


@pytest.mark.needs("pandoc", "soffice")
def test_flat_slides_give_the_same_words_as_packed_ones(tmp_path):
    source = b"# Mill\n\nOld **sto**ne\n\n::: notes\nspeak\n:::"
    subprocess.run(["pandoc", "-o", tmp_path / "a.pptx"], input=source, check=True)
    [flat] = converted([tmp_path / "a.pptx"], "fodp", tmp_path / "out")
    assert bag(read(flat)[0].text) == bag("mill old stone speak")


@pytest.mark.outside
def test_the_values_of_a_chart_are_no_words(shared, tmp_path):
    original = shared / "cases/exports/pptx-chart-values.pptx"
    slides, flat = read(original, *converted([original], "fodp", tmp_path / "out"))
    assert bag(flat.text) == bag("harvest by field")
    assert bag(slides.text) == bag("harvest by field yield north south")


def test_the_unused_bits_of_a_docs_page_number_are_ignored():
    index = struct.pack("<3I", 0, 9, 0xFFC00001)
    assert list(doc._pages(b"a" * 512 + b"b" * 512, index)) == [b"b" * 512]
