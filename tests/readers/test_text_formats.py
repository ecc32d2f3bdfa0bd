"""Markdown, XML, JSON and subtitles, and how a textual format is known."""

import gzip
import json

import pytest

import mapreduce
from mapreduce.errors import OptionError
from mapreduce.formats import FORMATS
from mapreduce.options import ReadOptions
from mapreduce.readers.identify import identify
from mapreduce.readers.parsed import NotProseError
from tests.readers.making import FRENCH, PNG, bag, read, read_one, saved

TEI = "<TEI><teiHeader><title>Untold</title></teiHeader><text>{}</text></TEI>"
TIMES = "00:00:01,000 --> 00:00:02,000"
ASS = (
    "[Script Info]\nTitle: Untold\n[Events]\nFormat: Layer, Start, End, Style, Text\n"
    "Comment: 0,0:00:01.00,0:00:02.00,Main,untold\nDialogue: 0,0:00:01.00,0:00:02.00,Main,{}\n"
)


def short(value):
    return value[:30] if isinstance(value, str) else ""


@pytest.mark.parametrize(
    ("name", "source", "words"),
    [
        ("a.md", "# Red {#top}\n\n1. re**d** [fox](http://a.org 'x') ![alt](b.png)", "red red fox"),
        ("a.md", "+++\ntitle = 'x'\n+++\nred [fox][1] <http://a.org>\n\n[1]: /b", "red fox"),
        ("a.md", "---\nred fox\n---\n\none\n\n---\nsay: two\n---\n", "red fox one say two"),
        ("a.md", "red[^1] fox[^n]\n\n[^1]: one\n\n[^n]: two", "red fox one two"),
        ("a.md", "| a | b |\n|---|---|\n|c|d|\n\n- [x] e\n\n```py\nf()\n```", "a b c d e f"),
        ("a.md", "<div class=x>\nred<br>fox <!-- no -->\n</div>\n\ncaf&eacute;", "red fox café"),
        ("a.md", "A <script> tag.\n\nMore", "a script tag more"),
        ("a.md", "so $x^2$ and $$y$$ cost US$5 or CA$6", "so and cost us 5 or ca 6"),
        ("a.md", "::: {.note}\n[red]{.smallcaps} H~2~O ![](a){width=5}\n:::", "red h2o"),
        ("a.md", "{% include a.html %} red {{< figure src=b >}}", "red"),
        ("a.xml", "<r k='no'><a>one</a><b>two</b><n>a</n><n>b</n><!-- no --></r>", "one two a b"),
        ("a.xml", "<r>caf&eacute; &#233;t&#xe9; <![CDATA[a<b]]></r>", "café été a b"),
        ("a.xml", '<!DOCTYPE r [<!ENTITY f "red fox">]><r>&f;</r>', "red fox"),
        ("a.xml", "<rss><title>red</title><d>&lt;p id=a>fox&lt;/p></d></rss>", "red fox"),
        ("a.xml", TEI.format("<l><hi>O</hi><hi>nce</hi></l><l>a<lb/>b<note>c</note></l>"),
         "once a b c"),
        ("a.xml", TEI.format("<name>Ann</name>'s win-\n <lb break='no'/>dow"), "ann's window"),
        ("a.xml", TEI.format("<choice><sic>teh</sic><corr>the</corr></choice> <sic>ca</sic>"),
         "the ca"),
        ("a.json", '{"key": ["caf\\u00e9\\nthe", 12, true, {"b": "\\ud83d x"}]}', "café the x"),
        ("a.json", '// no\n{"a": ["red // fox", /* no */],}', "red fox"),
        ("a.json", '["\\u001b[32mok\\u001b[0m"]', "ok"),
        ("a.json", '["one"]\n{"b": "two", "n": ' + "9" * 5000 + "}", "one two"),
        ("a.srt", f"1\n{TIMES}\n{{\\an8}}<i>re</i>d\n\nfox\n2\n{TIMES} X1:4\n1984\n\n3\n{TIMES}\na",
         "red fox 1984 a"),
        ("a.vtt", "WEBVTT - x\n\nNOTE no\n\nSTYLE\n::cue {}\n\nname\n00:01.000 --> 00:02.000 line:0"
         "\n<v Ann>red &amp; <c.a>fox</c>\n", "red fox"),
        ("a.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\n \nred<00:01.500><c> fox</c>\n\n"
         "00:02.000 --> 00:03.000\nred fox\n \n\n00:03.000 --> 00:04.000\nred fox\nruns\n",
         "red fox runs"),
        ("a.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\nla<00:01.500><c> la</c>\n\n"
         "00:02.000 --> 00:03.000\nla la\nla la\n", "la la la la la la"),
        ("a.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\n"
         "<ruby>mill<rt><i>no</i></rt></ruby> <ruby>race<rt.a>no</ruby> on\n", "mill race on"),
        ("a.sbv", "0:00:01.000,0:00:02.000\nred\n\n0:00:03.000,0:00:04.000\nfox\n", "red fox"),
        ("a.ass", ASS.format(r"{\i1}re{\i0}d,\Nfox{\p1}m 0 0 l 5 5{\p0}a\hb"), "red fox a b"),
    ],
    ids=short,
)  # fmt: skip
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_only_what_a_reader_reads_is_counted(tmp_path, name, source, words, encoding, line_end):
    document = read_one(tmp_path, name, source.replace("\n", line_end).encode(encoding))
    assert bag(document.text) == bag(words)


@pytest.mark.parametrize(
    ("name", "source", "format"),
    [
        ("a.txt", "<b>red</b> fox", "text"),
        ("a.txt", "<html> opens a page, and </html> ends it.", "text"),
        ("a.txt", "<!doctype html><p>a</p></html>\nThat was a page.", "text"),
        ("a.txt", "<!doctype html><p>a</p></html>\n", "html"),
        ("a.txt", f"1\n{TIMES}\nred", "srt"),
        ("a.txt", "From: Ann\nTo: Bo\nSubject: a memo\n\nred", "text"),
        ("a.txt.gz", "From a at b.org  Mon Jan  4 10:00:00 2027\nFrom: a\n\nred", "mbox"),
        ("1.", "Message-ID: <1>\nFrom: a\n\nred", "mail"),
        ("-", "From here at 10:30 we go\nnorth", "text"),
        ("-", '<?xml version="1.0"?><a/>', "xml"),
        ("a.xml", '<?xml version="1.0"?><html><body>a</body></html>', "html"),
        ("-", '{"a": 1}', "json"),
        ("-", '[{"a": 1}]', "jsonl"),
        ("c4.json.gz", '{"a": 1}\n{"a": 2}', "jsonl"),
        ("syslog", '{"level": "info"} started\nplain', "text"),
        ("a.anything", '<?xml version="1.0"?><a/>', "xml"),
        ("a.json", '{"cells": [{"cell_type": "raw", "source": "a"}]}', "notebook"),
        ("a.php", '<?xml version="1.0"?><?php echo 1 ?>', "text"),
        ("a.js", "let red", "text"),
        ("a.txt", "Subject: notes\nMIME-Version: 1.0 is a header", "text"),
        ("-", "[1] a note", "text"),
        ("-", "% a\n\\documentclass{book}", "latex"),
        ("A.MD.GZ", "<p>a</p>", "markdown"),
    ],
    ids=short,
)
def test_a_format_is_known_by_content_and_name(name, source, format):
    assert identify(name, source.encode()) == format


def test_a_server_is_believed_unless_it_only_says_plain_text():
    assert identify("wiki/Node.js", b"a", media_type="text/html; charset=utf-8") == "html"
    assert identify("a.md", b"a", media_type="text/plain") == "markdown"


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("plot.eps", b"%!\n0 0 moveto"),
        ("plot", b"%!PS-Adobe-3.0 EPSF-3.0\n"),
        ("page_files/a.css", b"p {}"),
        ("refs.bib", b"@book{a}"),
        ("main.log", b"This is pdfTeX, Version 3.14"),
    ],
)
def test_what_is_not_prose_is_said_to_be_so(name, data):
    with pytest.raises(NotProseError, match="not prose"):
        identify(name, data)


def test_as_text_counts_the_raw_file_and_still_opens_what_is_binary(tmp_path):
    saved(tmp_path, "a.md.gz", gzip.compress(b"[red](fox)"))
    saved(tmp_path, "b.bib", "@book{a}")
    saved(tmp_path, "c.rtf", r"{\rtf1 red}")
    assert [d.text for d in read(tmp_path, as_="text")] == ["[red](fox)", "@book{a}", "red"]


@pytest.mark.parametrize("format", [name for name in FORMATS if not FORMATS[name].binary])
def test_no_format_makes_text_of_a_picture(tmp_path, format):
    assert read_one(tmp_path, "a", PNG, as_=format).status == "failed"


def test_a_format_can_be_chosen(tmp_path):
    assert bag(read_one(tmp_path, "a.txt", "[red](fox)", as_="markdown").text) == bag("red")


@pytest.mark.parametrize(
    ("name", "wanted"),
    [("a/b.tex", True), ("b.tex", True), ("a/old/b.tex", False), ("a/b.md", False),
     ("a.zip/notes [1].txt", True), ("https://a.org/bold/b.tex", True)],
)  # fmt: skip
def test_globs_choose_documents(name, wanted):
    reading = ReadOptions(include=("*.tex", "notes [1].txt"), exclude=("old/*",))
    assert reading.wants(name) == wanted


@pytest.mark.parametrize(
    ("selector", "words"),
    [
        ("sp[who=a] > l", "one two"),
        ("sp, l", "ann one two three"),
        ("teiHeader title, hi", "untold wo"),
    ],
)
def test_a_selector_chooses_elements_of_xml_and_counts_each_once(tmp_path, selector, words):
    play = "<sp who='a'><speaker>Ann</speaker><l>one</l><l>t<hi>wo</hi></l></sp><l>three</l>"
    assert bag(read_one(tmp_path, "a.xml", TEI.format(play), select=selector).text) == bag(words)


def test_a_selector_that_cannot_apply_is_refused():
    for options in {"select": "a >> ["}, {"select": "p", "as_": "text"}:
        with pytest.raises(OptionError):
            mapreduce.count_text("<p>a</p>", **options)


def test_xml_is_read_in_the_encoding_that_it_declares(tmp_path):
    source = '<?xml version="1.0" encoding="Shift_JIS"?><a>水車</a>'
    document = read_one(tmp_path, "a.xml", source.encode("cp932"))
    assert (document.text.strip(), document.reason) == ("水車", None)


def test_xml_opens_no_other_file_and_says_so(tmp_path):
    other = saved(tmp_path, "other.txt", "untold")
    source = f'<!DOCTYPE a [<!ENTITY b SYSTEM "{other}">]><a>red &b;</a>'
    document = read_one(tmp_path, "a.xml", source)
    assert bag(document.text) == bag("red")
    assert "other.txt" in document.reason


def test_entities_that_multiply_are_refused(tmp_path):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    source = f'<!DOCTYPE a [<!ENTITY e0 "{FRENCH}">{entities}]><a>&e9;</a>'
    assert read_one(tmp_path, "a.xml", source).status == "failed"


@pytest.mark.parametrize(
    ("name", "source"),
    [("a.xml", "<a><b>red</b>\n<b"), ("a.json", '["red"]\n["fo'), ("a.json", '\n["fo')],
)
def test_a_cut_file_is_not_taken_for_whole(tmp_path, name, source):
    failed = read(saved(tmp_path, name, source))[-1]
    assert failed.status == "failed"
    assert "line 2" in failed.reason


@pytest.mark.parametrize(
    "markup",
    [
        '<article><p>red<xref ref-type="fn">1</xref> <xref ref-type="fig">fox</xref></p>'
        "<fn><label>1</label><p>owl</p></fn></article>",
        '<FictionBook><body><p>red<a type="note">[1]</a> <a>fox</a> owl</p></body></FictionBook>',
    ],
    ids=["JATS", "FictionBook"],
)
def test_the_marks_of_notes_in_xml_are_no_words(tmp_path, markup):
    assert read_one(tmp_path, "a.xml", markup.encode()).text.split() == ["red", "fox", "owl"]


def test_translations_count_without_the_markup_of_the_original(tmp_path):
    segment = "Press <bpt>&lt;b></bpt>start<ept>&lt;/b></ept> now<ph>&lt;br></ph>please"
    source = f'<?xml version="1.0"?><tmx><header>no</header><seg>{segment}</seg></tmx>'
    assert bag(read_one(tmp_path, "a.tmx", source).text) == bag("press start now please")


def test_a_notebook_gives_its_cells_and_says_that_their_output_is_left_out(tmp_path):
    cells = [
        {"cell_type": "markdown", "source": ["# Ra*in*\n", "[fell](http://a.example/)"]},
        {"cell_type": "code", "source": "draw(rain)", "outputs": [{"text": ["no"]}]},
    ]
    document = read_one(tmp_path, "a.ipynb", json.dumps({"metadata": {}, "cells": cells}))
    assert bag(document.text) == bag("rain fell draw rain")
    assert document.reason == "The output of 1 cell was left out."


def test_only_a_file_of_an_unknown_kind_is_said_to_be_read_as_plain_text(tmp_path):
    paths = [saved(tmp_path, name, "red") for name in ("a.adoc", "a.txt", "README", "a.log.1")]
    unknown, *others = (document.reason for document in mapreduce.count(*paths).documents)
    assert "read as plain text. Any markup was counted" in unknown
    assert others == [None] * 3
    assert mapreduce.count(paths[0], as_="text").documents[0].reason is None
