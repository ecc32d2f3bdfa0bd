"""HTML gives the text that a reader sees."""

import pytest

from mapreduce.options import ReadOptions
from mapreduce.readers import html as reader
from mapreduce.readers.parsed import Request, UnreadableError
from tests.files.making import FRENCH, RUSSIAN, bag, read_one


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
        ("<ruby>漢<rp>(</rp><rt>kan</rt></ruby>字", "漢字 kan"),
        ('<?xml version="1.0"?><html><head><script src="a"/></head><p>yes</p></html>', "yes"),
        ("<frameset><frame src=a></frameset>", ""),
    ],
)
def test_what_a_reader_sees(markup, words):
    assert bag(seen(markup)) == bag(words)


@pytest.mark.parametrize(
    ("data", "charset", "text"),
    [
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
