"""A PDF gives whole words, and nothing that only its pages added."""

import random
from functools import partial

import pytest
from fpdf import FPDF

from mapreduce.readers import pdf as reader
from mapreduce.readers.parsed import Request
from mapreduce.readers.pdf.mending import Mended
from tests.readers.making import PNG, bag, pdf, read, read_one, saved
from tests.readers.saving import FONTS, printer


def parsed(data):
    return reader.read(Request("pdf", data))


def words_of(data):
    return bag(parsed(data).text.decode())


def drawn(*pages):
    """Each page lists (x, y, text) or (x, y, text, size), in points, in the order of drawing."""
    document = FPDF(unit="pt")
    for page in pages:
        document.add_page()
        for x, y, text, *size in page:
            document.set_font("times", size=size[0] if size else 12)
            document.text(x, y, text)
    return bytes(document.output())


@pytest.fixture(scope="module")
def browser():
    with printer() as print_page:
        yield print_page


@pytest.fixture(params=FONTS)
def printed(browser, request):
    return partial(browser, font=request.param)


@pytest.mark.parametrize("pages", [["open the win-\ndow now"], ["open the win-", "dow now"]])
def test_a_pdf_word_broken_over_a_line_is_rejoined(tmp_path, pages):
    assert bag(read_one(tmp_path, "a.pdf", pdf(*pages)).text) == bag("open the window now")


@pytest.mark.parametrize(
    ("text", "mended"),
    [
        ("well-known, well\ufffe\nknown", "well-known, well-known"),
        ("Anglo\ufffe\nSaxon WIN\ufffe\nDOW", "Anglo-Saxon WINDOW"),
        ("tea time, tea\ufffe\ntime", "tea time, tea-time"),
        ("with out without with\ufffe\nout", "with out without without"),
        ("in\ufffe\nter-\nnal", "internal"),
        ("win\u2010\ndow, well-\nbeing", "window, well-being"),
        ("well-\nbeing" + "\nline" * 50, "well-being" + "\nline" * 50),
        ("co\x0bee \x1door, \x0bx", "coffee floor, \x0bx"),
        ("Ein-\nund Ausgang", "Ein- und Ausgang"),
        (
            "그들은 우리 학교\n에서 함께 공부를\n하고 PDF 를 읽는다",
            "그들은 우리 학교에서 함께 공부를\n하고 PDF를 읽는다",
        ),
        ("1914-\n1918 a -\nb", "1914-\n1918 a -\nb"),
        ("序言\n" + "人" * 20 + "自\n由", "序言\n" + "人" * 20 + "自由"),
    ],
)
def test_a_hyphen_that_belongs_to_the_word_stays(text, mended):
    assert Mended(text).text == mended


def test_the_accents_that_tex_draws_apart_are_put_on_their_letters(tmp_path):
    line = "M¨oller ´etait pr`es `option' don´t"
    by_tex = read_one(tmp_path, "a.pdf", pdf(line, creator="LaTeX"))
    assert by_tex.text == "Möller était près `option' don´t"
    assert read_one(tmp_path, "a.pdf", pdf(line)).text == line


def test_scanned_pages_among_text_are_named_and_blank_ones_are_not(tmp_path):
    counted, lost = read(saved(tmp_path, "a.pdf", pdf("red", PNG, PNG, "", "fox", PNG)))
    assert counted.text.split() == ["red", "fox"]
    assert (lost.status, lost.name.endswith("a.pdf (pages 2-3, 6)")) == ("failed", True)


def test_a_pdf_that_opens_without_a_password_is_read(tmp_path):
    assert read_one(tmp_path, "a.pdf", pdf("red", password="")).text == "red"


def test_a_short_caption_on_a_full_page_picture_is_counted(tmp_path):
    counted, lost = read(saved(tmp_path, "a.pdf", pdf("red", (PNG, "Thank you"))))
    assert counted.text.split() == ["red", "Thank", "you"]
    assert lost.name.endswith("(page 2)")


def test_columns_that_are_drawn_row_by_row_are_read_one_after_the_other():
    page = [
        (60, 99, "past the moun-"),
        (320, 99, "to the vil-"),
        (60, 113, "tain"),
        (320, 113, "lage"),
    ]
    assert parsed(drawn(page)).text.split() == b"past the mountain to the village".split()


def test_words_that_are_struck_twice_count_once_and_repeated_words_twice():
    text = "so very very good it was to see"
    words = [(60 + 50 * n, 99, word) for n, word in enumerate(text.split())]
    again = [(x + 0.3, y, word) for x, y, word in words]
    assert words_of(drawn(words + again)) == bag(text)


def test_texts_that_are_drawn_over_each_other_are_not_shuffled_together():
    page = [(60, 99, "overflowing"), (62, 99, "neighbour"), (109, 95, "1", 8)]
    assert words_of(drawn(page)) == bag("overflowing neighbour")


def test_a_footnotes_own_number_is_left_out_with_its_mark():
    body = [(60, 99, "treaty"), (87, 95, "1", 8), (60, 113, "1 day")]
    assert words_of(drawn([*body, (60, 700, "1 Signed", 10)])) == bag("treaty 1 day signed")


BODIES = ["red fox", "grey owl", "brown hare", "black crow", "white swan"]


def book(top=None, foot=None, size=10):
    return drawn(
        *(
            [
                *([(60, 40, top(n), size)] if top else []),
                (60, 90, body),
                (60, 104, body.upper()),
                *([(60, 800, foot(n), size)] if foot else []),
            ]
            for n, body in enumerate(BODIES, 1)
        ),
    )


@pytest.mark.parametrize(
    ("margins", "left_out"),
    [
        ({"top": lambda n: "River Bulletin"}, 10),
        ({"top": lambda n: ["Ann Author", "Tides"][n % 2], "foot": str}, 12),
        ({"top": lambda n: f"{'ABCDE'[n - 1]} {n + 40}"}, 10),
        ({"foot": lambda n: f"Page {n} of 5"}, 20),
        ({"foot": lambda n: ["i", "ii", "iii", "iv", "v"][n - 1]}, 5),
    ],
)
def test_running_heads_and_page_numbers_are_left_out_and_counted(margins, left_out):
    found = parsed(book(**margins))
    assert bag(found.text.decode()) == bag(" ".join(BODIES * 2))
    assert f"left out: {left_out} words" in found.note


@pytest.mark.parametrize(
    "margins",
    [
        {"top": lambda n: f"Chapter {n}", "size": 20},
        {"top": lambda n: BODIES[-n]},
        {"foot": lambda n: f"{n} See the {BODIES[-n]}."},
    ],
    ids=["headings", "first lines", "footnotes"],
)
def test_what_only_stands_where_they_do_is_kept(margins):
    assert parsed(book(**margins)).note is None


def test_copies_of_one_page_have_no_running_heads():
    page = [(60, 40, "Dear reader"), (60, 90, "hello")]
    assert words_of(drawn(page, page, page)) == bag("Dear reader hello " * 3)


def test_a_page_that_comes_twice_loses_its_head_both_times():
    pages = [[(60, 40, "Bulletin"), (60, 90, body)] for body in ("red", "fox", "red")]
    assert words_of(drawn(*pages)) == bag("red fox red")


def with_letters_renamed(text, names):
    """A page whose font gives these codes other characters, and draws fi and fl for 1 and 2."""
    pairs = "".join(f"<{code:02x}> <{name:04x}>\n" for code, name in names.items())
    streams = [
        f"BT /F 12 Tf 60 700 Td ({text}) Tj ET",
        f"begincmap\n{len(names)} beginbfchar\n{pairs}endbfchar\nendcmap",
    ]
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 5 0 R"
        "/Resources<</Font<</F 4 0 R>>>>>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/ToUnicode 6 0 R"
        "/Encoding<</Differences[1/fi/fl]>>>>",
        *(f"<</Length {len(stream)}>>stream\n{stream}\nendstream" for stream in streams),
    ]
    body = "".join(f"{n} 0 obj\n{item}\nendobj\n" for n, item in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>".encode()


def test_a_ligature_with_no_name_is_taken_from_the_same_word_elsewhere_or_guessed():
    found = parsed(with_letters_renamed("\1ve \2oors, \2eld, field", {1: 0, 2: 0}))
    assert found.text == b"five floors, field, field"
    assert "2 ligatures" in found.note


def test_hindi_that_is_beyond_repair_makes_the_result_partial():
    found = parsed(with_letters_renamed("ab ab ba", {ord("a"): 0x93F, ord("b"): 0x915}))
    assert found.lost[0] == "page 1"
    assert "misspelt" in found.lost[1]


def test_a_portfolios_files_are_documents_but_a_pdfs_own_source_is_not(tmp_path):
    cover = FPDF()
    cover.add_page()
    cover.embed_file(bytes=pdf("red fox"), basename="inner.pdf")
    cover.embed_file(bytes=b"no", basename="source.txt", associated_file_relationship="Source")
    documents = read(saved(tmp_path, "a.pdf", bytes(cover.output())))
    counted = [(d.name.rpartition("/")[2], d.text) for d in documents if d.status == "counted"]
    assert counted == [("inner.pdf", "red fox")]
    assert "left out: source.txt" in parsed(bytes(cover.output())).note


FILLER = " The hills were dark and the road was wet." * 5
DROP_CAPS = "<style>p::first-letter {float: left; font-size: 3.6em; line-height: .9}</style>"


@pytest.mark.needs("chromium")
@pytest.mark.parametrize(
    ("page", "words"),
    [
        ("treaty<sup>1</sup> held.<sup>2,3</sup> So<p><sup>1</sup>Signed", "treaty held so signed"),
        ("H<sub>2</sub>O on the 2<sup>nd</sup> day, 5 km<sup>2</sup>", "H2O on the 2nd day 5 km2"),
        (
            f"{DROP_CAPS}<p>Once{FILLER}<p>A long, long way{FILLER}<p>Вечер{FILLER}",
            f"Once A long long way Вечер {FILLER * 3}",
        ),
        *(
            (
                f'<h1 style="letter-spacing: {em}em">WATER AND A WAVY line</h1>',
                "water and a wavy line",
            )
            for em in (0.1, 0.2, 0.5)
        ),
        (
            'sehr <i style="letter-spacing: .3em">wichtige Worte</i> hier',
            "sehr wichtige Worte hier",
        ),
        ("THE AREA AT A TAVERN, ΤΑ ΑΝΘΡΩΠΙΝΑ ΔΙΚΑΙΩΜΑΤΑ",) * 2,
        ("10<sup>6</sup>", "10⁶"),
        ("in 1984<sup>12</sup> the war<sup>a</sup> of 2<sup>10</sup>.", "in 1984 the war of 2¹⁰"),
        ("of 10<sup>6</sup> cells, 3 cm<sup>-1</sup>", "of 10⁶ cells 3 cm⁻¹"),
        ("<p dir=rtl>خانه\u200cها می\u200cروم", "خانه\u200cها می\u200cروم"),
        ("<table><tr><td>शिक्षा<td>मेनू बार<br>मात्रा तथा</table>", "शिक्षा मेनू बार मात्रा तथा"),
        ('<div style="height: 4px; overflow: hidden">किसे</div>शिक्षा', "शिक्षा"),
        ("grades A B C D, and x y z w, I a m e", "grades A B C D and x y z w I a m e"),
        ('<h1 style="text-shadow: 1px 1px grey">Annual garden report</h1>', "Annual garden report"),
        ('<p style="letter-spacing: .4em">経済政策の問題', "経済政策の問題"),
        ('<p style="width: 7em">' + "政府と経済。" * 6, "政府と経済。" * 6),
        (
            '<p style="writing-mode: vertical-rl; height: 7em">' + "政府と経済。" * 6,
            "政府と経済。" * 6,
        ),
        ("今日は<ruby>学<rt>がっ</rt>校<rt>こう</rt></ruby>へ行く", "今日は学校へ行く"),
        ('<p style="width: 4em">well-known moun&shy;taineer', "well-known mountaineer"),
        ("আমার মাতৃভাষা தமிழ் மொழி शिक्षा स्कूलों", "আমার মাতৃভাষা தமிழ் மொழி शिक्षा स्कूलों"),
    ],
    ids=lambda value: value[-24:],
)
def test_what_a_browser_prints(printed, page, words):
    assert words_of(printed(page)) == bag(words)


@pytest.mark.needs("chromium")
@pytest.mark.parametrize(
    "style", ["initial-letter: 3", "float: left; font-size: 4.6em; line-height: .75"]
)
def test_a_drop_cap_three_lines_high_joins_its_own_line(printed, style):
    paragraphs = [start + FILLER * 2 for start in ("Winter came", "Once", "In time", "Вечер")]
    page = f"<style>p::first-letter {{{style}}}</style>It went on<p>" + "<p>".join(paragraphs)
    assert words_of(printed(page)) == bag(" ".join(["It went on", *paragraphs]))


@pytest.mark.needs("chromium")
@pytest.mark.parametrize("heads", [False, True])
@pytest.mark.parametrize("choices", [("Yes", "No", "Not sure about it"), "12345"], ids=len)
def test_short_answers_that_begin_several_pages_are_no_running_heads(printed, choices, heads):
    answers = random.Random(1).choices(choices, k=300)
    assert words_of(printed("<p>" + "<p>".join(answers), heads=heads)) == bag(" ".join(answers))


@pytest.mark.needs("chromium")
def test_text_from_right_to_left_comes_in_the_order_in_which_it_is_read(printed):
    lines = ["שָׁלוֹם עוֹלָם Hello World 2024 שלום", "He said مرحبا بالعالم to me"]
    found = parsed(printed(f"<p dir=rtl>{lines[0]}<p>{lines[1]}"))
    assert found.text.decode().splitlines() == lines


@pytest.mark.needs("chromium")
def test_a_browsers_own_head_and_foot_are_left_out_of_a_single_page(printed):
    assert words_of(printed("<title>Name</title>red fox", heads=True)) == bag("red fox")


@pytest.mark.outside
def test_a_latin_word_stays_whole_where_its_first_letter_is_named_with_an_arabic_word(shared):
    assert words_of((shared / "data/documents/py-pdf/habibi.pdf").read_bytes())["habibi"] == 1
