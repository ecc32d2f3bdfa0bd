"""HTML gives the text that a reader sees."""

import pickle
import subprocess
import sys

import pytest

from mapreduce.options import ReadOptions
from mapreduce.readers import html as reader
from mapreduce.readers.parsed import Links, Request, UnreadableError
from tests.readers.making import FRENCH, RUSSIAN, bag, read_one


def seen(markup, charset=None, **options):
    reading = ReadOptions(**options)
    data = markup.encode() if isinstance(markup, str) else markup
    return reader.read(Request("html", data, reading, charset=charset)).text.decode()


@pytest.mark.parametrize(
    ("markup", "words"),
    [
        ("red<h2>fox</h2><p>re<b>d</b></p>", "red fox red"),
        ('gar&shy;den<script>x</script><p hidden>y</p><p style="display:none">z</p>', "garden"),
        ("a<br>b<hr>c<ul><li>d<li>e</ul><table><tr><td>f<td>g</table>h", "a b c d e f g h"),
        ("caf&eacute; &#99;at&nbsp;dog &lt;b&gt;", "café cat dog b"),
        ("wo<wbr>rd <my-tag>in</my-tag>line co<!-- no -->de", "word inline code"),
        ("<title>no</title><style>no{}</style><template>no</template>yes", "yes"),
        ("yes<noscript>no</noscript><iframe>no</iframe>too<video>no</video>", "yes too"),
        ('<i style="color:red; DISPLAY : None !important">no</i>yes', "yes"),
        ('<i style="visibility:hidden">no</i><i hidden=until-found>yes</i>', "yes"),
        ('<i style="backface-visibility:hidden" aria-hidden=true>yes</i>', "yes"),
        ('<i style="display:block">a</i>b<button>c</button><button>d</button>', "a b c d"),
        ("<dialog>no</dialog><dialog open>yes</dialog><details>too</details>", "yes too"),
        ("<div hidden><p hidden>no</p><p style='display:block'>no</div>yes", "yes"),
        ('<body style="display:none">yes', "yes"),
        ("<svg><title>no</title><text>a</text><text>b</text></svg><img alt=no>", "a b"),
        ("<ruby>漢<rp>(</rp><rt>kan</rt></ruby>字", "漢字"),
        (
            '<?xml version="1.0"?><p>a<span hidden=""/> b<audio src="x"/>c <![CDATA[<d>]]>',
            "a b c d",
        ),
        ('<?xml version="1.0"?><script>//<![CDATA[\nno</script><p>yes', "yes"),
        ('<?xml version="1.0"?><html><head><script src="a"/></head><p>yes</p></html>', "yes"),
        ("<frameset><frame src=a></frameset>", ""),
    ],
)
def test_what_a_reader_sees(markup, words):
    assert bag(seen(markup)) == bag(words)


@pytest.mark.parametrize(
    ("markup", "words"),
    [
        ("treaty<sup>1</sup> held<sup>2, 3</sup> <sup>4</sup>Signed", "treaty held signed"),
        (
            'treaty<sup><a href="#n">[12]</a></sup> held<a href="#n"><sup>iv</sup></a>',
            "treaty held",
        ),
        ('treaty<a href="n.html#1">1</a> <p><a href="#r">1</a>Signed', "treaty signed"),
        (
            'treaty <a role="doc-noteref">b</a> win<i epub:type="pagebreak">7</i>dow',
            "treaty window",
        ),
        ('treaty<span style="vertical-align: super">1</span> Smith<sup>a</sup>', "treaty smith"),
        ("H<sub>2</sub>O 2<sup>nd</sup> M<sup>me</sup> XIX<sup>e</sup>", "H2O 2nd Mme XIXe"),
        ("10<sup>6</sup> 2<sup>32</sup> x<sup>4</sup> cm<sup>-1</sup>", "10⁶ 2³² x⁴ cm⁻¹"),
        ("in 2010<sup>6</sup>, 3.10<sup>7</sup> Ann's<sup>8</sup>", "in 2010 3.10 Ann's"),
        ('<p><a href="#sdfootnote1anc">1</a> Signed<p><a href="#s2">2</a> Scope', "signed 2 scope"),
        ("5 km<sup>2</sup> <sup>1</sup>/<sub>2</sub>", "5 km2 1/2"),
        ('see section <a href="#s2">2</a>, <a href="#s">2<sup>nd</sup></a>', "see section 2 2nd"),
    ],
)
def test_note_marks_are_left_out_and_other_raised_text_stays_in_its_word(markup, words):
    assert bag(seen(markup)) == bag(words)


@pytest.mark.parametrize(
    ("shadow", "light", "words"),
    [
        ("<style>no{}</style><p>a <template>no</template>b", "no", "a b"),
        ("a <slot>no</slot> c", "b", "a b c"),
        ("<slot name=x></slot> <slot name=y>b</slot>", "<i slot=z>no</i><i slot=x>a</i>", "a b"),
        (
            "<x-b><template shadowrootmode=closed>a <slot></slot></template><slot></slot>",
            "b",
            "a b",
        ),
    ],
)
def test_a_shadow_root_is_shown_with_its_slots_filled(shadow, light, words):
    page = f'<x-a><template shadowrootmode="open">{shadow}</template>{light}</x-a> end'
    assert seen(page).split() == [*words.split(), "end"]


PAGE = (
    "<title>name</title><style>no{}</style><nav>menu</nav>"
    "<main><p hidden>no<p>one<script>no</script><div class=a><b>x</b><b>y</b><div class=a>two"
)


@pytest.mark.parametrize(
    ("selector", "words"),
    [
        ("main", "one xy two"),
        (".a", "xy two"),
        ("b", "x y"),
        ("p, nav", "menu one"),
        ("p:nth-child(2)", "one"),
        ("title", "name"),
        ("html", "menu one xy two"),
    ],
)
def test_select_counts_what_is_shown_of_its_elements_once(selector, words):
    assert seen(PAGE, select=selector).split() == words.split()


def test_a_page_where_nothing_matches_says_so(tmp_path):
    document = read_one(tmp_path, "a.html", PAGE, select="article")
    assert (document.status, "matches the selector article" in document.reason) == ("skipped", True)


def test_a_crawl_is_told_a_pages_title_and_directions():
    page = (
        b"<title> The\n mill </title><link rel=Canonical href=/mill>"
        b"<meta name=robots content=noindex>"
        b"<meta http-equiv=refresh content='0; URL=/new'><svg><title>no</title></svg><a href=a#b>"
    )
    links = reader.read(Request("html", page, with_links=True)).links
    assert links == Links(["/new", "a"], None, False, "The mill", "/mill", "/new", noindex=True)


@pytest.mark.parametrize(
    ("data", "charset", "text"),
    [
        (b"<!-- <meta charset=iso-8859-1> --><meta charset=koi8-r>\xe4", None, "Д"),
        (b'<meta name=about content="charset=cp1251"><meta charset=koi8-r>\xe4', None, "Д"),
        (b"<meta charset=iso-8859-1>don\x92t", None, "don’t"),
        (b'<meta http-equiv=content-type content="text/html; charset=koi8-r">\xe4', None, "Д"),
        (b"<meta charset=koi8-r>\xe4", "windows-1251", "д"),
        (b"<meta charset=koi8-r>\xe4", "nonsense", "Д"),
        ("<meta charset=iso-8859-1>café".encode(), None, "café"),
        ("<meta charset=utf-8>café".encode("utf-16"), "iso-8859-1", "café"),
        (f"<p>{RUSSIAN}".encode("cp1251"), None, RUSSIAN),
    ],
)
def test_the_encoding_of_a_page(data, charset, text):
    assert seen(data, charset).strip() == text.strip()


def test_bytes_that_break_a_pages_declaration_are_counted(tmp_path):
    document = read_one(tmp_path, "a.html", b"<meta charset=utf-8>one \xff\xff two")
    assert (document.encoding, document.undecodable) == ("utf-8", 2)


@pytest.mark.parametrize(
    ("name", "data", "format"),
    [
        ("PAGE.HTM", "a<b>b</b>", "html"),
        ("page.txt", "\ufeff\n<!-- saved -->\n<!DOCTYPE html><p>a", "html"),
        ("report.doc", "<html><p>a".encode("utf-16"), "html"),
        ("missing.pdf", "<h1>Not found</h1>", "html"),
        ("README.md", '<p align="center">a</p>', "markdown"),
        ("notes.txt", "<p> starts a paragraph", "text"),
        ("chat.log", "<alice> hello </alice>", "text"),
    ],
)
def test_html_is_known_by_content_or_by_name(tmp_path, name, data, format):
    assert read_one(tmp_path, name, data).format == format


def test_as_text_counts_the_markup(tmp_path):
    document = read_one(tmp_path, "a.html", "<p class=x>a</p>", as_="text")
    assert bag(document.text) == bag("p class x a p")


def test_main_content_drops_menus_and_footers(tmp_path):
    page = (
        "<nav><a href=a>menu</a> <a href=b>shop</a></nav>"
        f"<main><h1>Mill</h1><p>{FRENCH}<p>re<b>d</b><i hidden>no</i><ol><li>item</ol></main>"
        "<footer>copyright</footer>"
    )
    document = read_one(tmp_path, "a.html", page, main_content=True)
    assert bag(document.text) == bag(f"Mill {FRENCH} red item")
    assert bag(read_one(tmp_path, "a.html", page).text)["copyright"] == 1


def test_a_page_of_menus_says_why_it_gave_no_words(tmp_path):
    document = read_one(tmp_path, "a.html", "<nav><a href=a>menu</a></nav>", main_content=True)
    assert (document.status, document.reason) == ("skipped", "It has no main content.")


def test_nesting_up_to_the_limit_is_read():
    assert seen("<div>" * 5000 + "deep" + "</div>" * 5000).split() == ["deep"]


@pytest.mark.parametrize("levels", [5001, 1_000_000])
def test_nesting_past_the_limit_is_refused_by_name(levels):
    with pytest.raises(UnreadableError, match="LEXMILL_MAX_HTML_DEPTH"):
        seen("<div>" * levels + "deep" + "</div>" * levels)


@pytest.mark.parametrize(
    "markup",
    [
        "<p>a" * 20_000,
        "<table>" + "<tr><td><font size=1>a" * 20_000,
        "<script>" + "'<div><\\/div>'," * 20_000 + "</script>" + "a " * 20_000,
        "<svg>" + "<path/>" * 20_000 + "</svg>" + "a " * 20_000,
    ],
    ids=len,
)
def test_tags_that_need_no_end_are_not_taken_for_nesting(markup):
    assert seen(markup).split() == ["a"] * 20_000


def test_nesting_inside_a_template_is_refused_before_the_slow_parse():
    with pytest.raises(UnreadableError, match="LEXMILL_MAX_HTML_DEPTH"):
        seen("<Template>" + "<div>" * 1_000_000)


GARBAGE = """
import gc, pickle, sys
from mapreduce.readers import html

request = pickle.load(sys.stdin.buffer)
html.read(request)  # Imports may leave cycles, once.
while gc.collect():
    pass
gc.disable()
html.read(request)
print(gc.collect())
"""


@pytest.mark.parametrize("choice", [{}, {"select": "p"}, {"main_content": True}], ids=str)
def test_a_page_leaves_nothing_for_the_garbage_collector(choice):
    markup = (
        "<title>a</title><div><template shadowrootmode=open><slot></slot></template>é</div>"
        "<p style='display: block'>red<a href='#a'>1</a><sup>2</sup><p hidden>fox"
    )
    request = Request("html", markup.encode("cp1252"), ReadOptions(**choice), charset="cp1252")
    # In this process, earlier tests' threads and finalizers may make garbage at any time.
    command, sent = [sys.executable, "-c", GARBAGE], pickle.dumps(request._replace(with_links=True))
    assert int(subprocess.check_output(command, input=sent)) == 0
