"""Other projects' test files, and one book in several formats."""

import base64
import json
from xml.etree import ElementTree

import pytest

from mapreduce.readers.parsed import UnreadableError
from mapreduce.readers.text import Decoder
from tests.readers.making import bag, read

pytestmark = pytest.mark.outside


def text_of(path):
    return read(path)[0].text


def test_documents_match_their_expected_text(shared):
    answers = sorted((shared / "data/documents").glob("*/*.expected.txt"))
    assert len(answers) > 20
    for answer in answers:
        path = answer.with_name(answer.name.removesuffix(".expected.txt"))
        page_number = bag("1" if path.suffix == ".pdf" else "")
        assert bag(text_of(path)) == bag(answer.read_text("utf-8")) - page_number, path.name


def test_only_the_scan_the_locked_pdf_and_the_empty_docx_are_not_counted(shared):
    documents = read(shared / "data/documents")
    assert {d.name.rpartition("/")[2]: d.status for d in documents if d.status != "counted"} == {
        "empty.docx": "skipped",
        "linn-scanned.pdf": "failed",
        "libreoffice-writer-password.pdf": "failed",
    }


@pytest.mark.parametrize(
    ("name", "word"),
    [
        ("mammoth/text-box.docx", "datum"),
        ("mammoth/endnotes.docx", "tachyon"),
        ("mammoth/strict-format.docx", "test"),
        ("pandoc/wasteland.epub", "cruellest"),
        ("py-pdf/crazyones-pdfa.pdf", "misfits"),
    ],
)
def test_a_word_that_is_easy_to_miss(shared, name, word):
    assert bag(text_of(shared / "data/documents" / name))[word] >= 1


@pytest.mark.parametrize("language", ["heb", "arb"])
def test_a_right_to_left_pdf_has_99_in_100_of_its_words(shared, language):
    found = bag(text_of(shared / f"data/documents/generated/udhr-{language}.pdf"))
    expected = bag((shared / f"data/udhr/{language}.txt").read_text("utf-8"))
    assert (expected - found).total() < expected.total() / 100


def test_encodings_are_right_or_refused_and_never_wrong(shared):
    cases, refused = json.loads((shared / "data/encodings/cases.json").read_bytes()), []
    for case in cases:
        data = base64.b64decode(case["base64"])
        try:
            text = Decoder(data).convert(data).decode()
        except UnreadableError:
            refused.append((case["lang"], case["encoding"][:7]))
        else:
            assert text == data.decode(case["encoding"]).removeprefix("\ufeff"), case["encoding"]
    assert refused == [("cmn_hans", "utf-16-")] * 3


@pytest.mark.parametrize(
    ("one", "other"), [("alice.txt", "alice.html"), ("alice30.txt", "alice30.pdf")]
)
def test_alice_nearly_agrees_across_formats(shared, one, other):
    first, second = (bag(text_of(shared / "data/books" / name)) for name in (one, other))
    assert (first & second).total() > 0.97 * min(first.total(), second.total())


def test_a_tei_novel_has_the_words_of_its_text_element(shared):
    path = shared / "data/structured/carroll.xml"
    expected = bag("".join(ElementTree.parse(path).find("{*}text").itertext()))
    assert bag(text_of(path)) == expected
