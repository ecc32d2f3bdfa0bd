"""Word, OpenDocument, RTF, EPUB and PDF, and files that cannot be read."""

import io
import random
import zipfile

import pytest

from mapreduce.readers import office
from mapreduce.readers.parsed import Attachment, Request
from tests.readers.making import PNG, bag, docx, epub, odt, pdf, read, read_one, run, saved, zipped

MADE = {
    "docx": docx(f"<w:p>{run('red fox')}</w:p>"),
    "odt": odt("red fox"),
    "rtf": rb"{\rtf1\ansi red {\b fox}}",
    "epub": epub("<p>red</p>", "<p>fox</p>"),
    "pdf": pdf("red", "fox"),
}
OLE = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(600)


@pytest.mark.parametrize("name", ["a.{}", "A.ZIP", "a.txt", "a.html", "a.doc", "a"])
@pytest.mark.parametrize("format", MADE)
def test_a_format_is_known_whatever_the_name(tmp_path, format, name):
    document = read_one(tmp_path, name.format(format), MADE[format])
    assert (document.format, document.preview) == (format, "red fox")
    assert document.text.split() == ["red", "fox"]


@pytest.mark.parametrize("text", ["%PDF-1.4 is a header", "BZh9 is too", "PK is short"])
def test_text_that_starts_like_a_format_is_text(tmp_path, text):
    assert read_one(tmp_path, "a.docx", text).text == text


@pytest.mark.parametrize("format", MADE)
def test_a_truncated_document_fails_and_says_so(tmp_path, format):
    document = read_one(tmp_path, f"a.{format}", MADE[format][: len(MADE[format]) // 2])
    assert document.status == "failed"
    assert "cut short" in document.reason


def test_word_counts_as_with_changes_accepted(tmp_path):
    body = (
        f"<w:p>{run('big ')}<w:del><w:r><w:delText>cat</w:delText></w:r></w:del>"
        f'<w:ins>{run("dog")}</w:ins><w:r><w:footnoteReference w:id="2"/></w:r></w:p>'
        f"<w:tbl><w:tr><w:tc><w:p>{run('cell')}</w:p></w:tc>"
        f"<w:tc><w:p>{run('next')}</w:p></w:tc></w:tr></w:tbl>"
        f"<w:p>{run('beside')}<w:r><w:pict><v:shape><v:textbox><w:txbxContent>"
        f"<w:p>{run('box')}</w:p></w:txbxContent></v:textbox></v:shape></w:pict></w:r></w:p>"
    )
    document = read_one(tmp_path, "a.docx", docx(body, footnote="note"))
    assert bag(document.text) == bag("big dog cell next beside box note")


@pytest.mark.parametrize(
    ("runs", "words"),
    [
        ("<w:r><w:t>well</w:t><w:noBreakHyphen/><w:t>known</w:t></w:r>", "well-known"),
        ("<w:r><w:t>gar</w:t><w:softHyphen/><w:t>den</w:t><w:tab/><w:t>a</w:t></w:r>", "garden a"),
        (run("sp") + '<w:bookmarkStart w:id="1" w:name="a"/>' + run("lit"), "split"),
        (run("yes ") + "<w:r><w:rPr><w:vanish/><w:b/></w:rPr><w:t>no</w:t></w:r>", "yes"),
        (
            f"<w:r><w:ruby><w:rt>{run('no')}</w:rt><w:rubyBase>{run('漢字')}</w:rubyBase></w:ruby></w:r>",
            "漢字",
        ),
    ],
)
def test_words_are_whole_however_word_stores_them(tmp_path, runs, words):
    assert bag(read_one(tmp_path, "a.docx", docx(f"<w:p>{runs}</w:p>")).text) == bag(words)


def raised(text):
    return f'<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>{text}</w:t></w:r>'


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (
            f"<w:p>{run('survey')}{raised('4')}{raised(',5')}{run(' 2')}{raised('nd')}</w:p>",
            "survey 2nd",
        ),
        (
            f'<w:p><w:pPr><w:framePr w:dropCap="drop"/></w:pPr>{run("O")}</w:p>'
            f'<w:p><w:pPr><w:jc w:val="both"/></w:pPr>{run("nce")}</w:p><w:p>{run("more")}</w:p>',
            "Once more",
        ),
        (
            "<w:tbl><w:sdt><w:sdtPr><w:id/></w:sdtPr><w:sdtContent><w:tr><w:tc>"
            f"<w:p>{run('row')}</w:p></w:tc></w:tr></w:sdtContent></w:sdt></w:tbl>",
            "row",
        ),
    ],
    ids=["note marks", "drop cap", "repeating rows"],
)
def test_a_docx_gives_the_words_that_word_shows(tmp_path, body, words):
    assert bag(read_one(tmp_path, "a.docx", docx(body)).text) == bag(words)


def members_of(package):
    with zipfile.ZipFile(io.BytesIO(package)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_a_page_inside_a_docx_is_its_text_and_another_file_is_an_attachment():
    members = members_of(docx(f"<w:p>{run('red')}</w:p>"))
    members["word/_rels/document.xml.rels"] = (
        '<Relationships><Relationship Id="a" Type="x/aFChunk" Target="a.html"/>'
        '<Relationship Id="b" Type="x/aFChunk" Target="/b.txt"/></Relationships>'
    )
    parsed = office.read(
        Request("docx", zipped(members | {"word/a.html": "<p>fox", "b.txt": "den"}))
    )
    assert parsed.text.split() == [b"red", b"fox"]
    assert parsed.attachments == (Attachment("b.txt", b"den"),)


def book_of(pages, guide=""):
    """An EPUB of these members, each given as its name in the book, in the zip, and its content."""
    items = "".join(
        f'<item id="{n}" href="{name}" properties="{name.partition(".")[0]}"/>'
        f'<itemref idref="{n}"/>'
        for n, (name, _, _) in enumerate(pages)
    )
    return zipped(
        {
            "META-INF/container.xml": '<container><rootfile full-path="a.opf"/></container>',
            "a.opf": f'<package>{items}<reference type="toc" href="{guide}"/></package>',
            **{stored: content for _, stored, content in pages},
        }
    )


def test_a_books_pictures_and_contents_are_passed_over_and_its_chapters_are_xml(tmp_path):
    pages = [
        ("cover.png", "cover.png", PNG),
        ("nav.xhtml", "nav.xhtml", "<p>Contents</p>"),
        ("toc.html", "toc.html", "Contents <a href='1'>One</a> <a href='2'>Two</a>"),
        ("one.html", "One.HTML", '<p>a<span hidden=""/> b</p><pre><![CDATA[c]]></pre>'),
        ("día.html", "dXXa.html", "<p>d</p>"),
    ]
    unflagged = book_of(pages, guide="toc.html").replace(b"dXXa", "día".encode())
    assert read_one(tmp_path, "a.epub", unflagged).text.split() == ["a", "b", "c", "d"]


def test_a_chapter_that_also_holds_the_contents_is_read(tmp_path):
    book = book_of([("a.html", "a.html", "<a href='#a'>One</a> red fox")], guide="a.html")
    assert read_one(tmp_path, "a.epub", book).text.split() == ["One", "red", "fox"]


def test_comments_readings_and_shapes_do_not_run_into_an_odts_words(tmp_path):
    text = (
        "re<office:annotation><text:p>no</text:p></office:annotation>d<office:annotation-end/> "
        "<text:ruby><text:ruby-base>漢字</text:ruby-base><text:ruby-text>no</text:ruby-text>"
        "</text:ruby> fox<draw:rect/><draw:custom-shape><text:p>box</text:p></draw:custom-shape>"
    )
    assert bag(read_one(tmp_path, "a.odt", odt(text)).text) == bag("red 漢字 fox box")


def test_rtf_counts_as_with_changes_accepted(tmp_path):
    data = (
        rb"{\rtf1\ansi\ansicpg1251 \'e4\'e0 {\rtlch\af0 \deleted\revauthdel1 cat}{\revised dog} "
        rb"{\v no} {\v0 yes} {\viewkind4 too}{\shp{\*\shpinst{\shptxt box\par}}}}"
    )
    assert bag(read_one(tmp_path, "a.rtf", data).text) == bag("да dog yes too box")


def test_an_ill_formed_chapter_is_read_and_a_missing_one_is_named(tmp_path):
    book = epub("<dl><dt>a</dt><dd>b</dd></dl>", None, "<p>c<br>d & e")
    counted, lost = read(saved(tmp_path, "a.epub", book))
    assert bag(counted.text) == bag("a b c d e")
    assert (lost.status, "part 1.xhtml" in lost.name) == ("failed", True)


@pytest.mark.parametrize(
    ("locked", "status"), [("b/part%200.xhtml", "failed"), ("a.otf", "counted")]
)
def test_drm_is_told_from_encrypted_fonts(tmp_path, locked, status):
    listing = {
        "META-INF/encryption.xml": f'<encryption><CipherReference URI="{locked}"/></encryption>'
    }
    assert read_one(tmp_path, "a.epub", epub("<p>a</p>", more=listing)).status == status


@pytest.mark.parametrize(
    ("data", "advice"),
    [
        (pdf(PNG), "OCR"),
        (pdf((PNG, "Scanned by an app")), "OCR"),
        (pdf("red", password="secret"), "password"),
        (PNG, "OCR"),
        (OLE, "damaged"),
        (OLE + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        (zipped({"[Content_Types].xml": "", "visio/document.xml": ""}), "Export it"),
        (b"7z\xbc\xaf\x27\x1c\0\4", "Unpack it"),
        (b"%!PS-Adobe-3.0\n", "ps2pdf"),
        (random.Random(0).randbytes(100_000), "binary"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_says_what_to_do(tmp_path, data, advice):
    document = read_one(tmp_path, "a.txt", data)
    assert (document.status, document.text) == ("failed", None)
    assert advice in document.reason


@pytest.mark.parametrize(
    "data", [b"", docx("<w:p/>"), pdf(""), b"<html><script>a</script>"], ids=len
)
def test_a_document_with_no_text_is_skipped_with_a_reason(tmp_path, data):
    document = read_one(tmp_path, "a", data)
    assert (document.status, document.reason) in [
        ("skipped", "It is empty."),
        ("skipped", "It shows no text."),
    ]
