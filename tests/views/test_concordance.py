import math
from collections import Counter
from contextlib import ExitStack
from fnmatch import fnmatchcase

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mapreduce
from mapreduce import rules
from mapreduce.api import session
from mapreduce.context import Context
from mapreduce.documents import Text
from mapreduce.options import Options
from mapreduce.views.catalog import VIEWS
from mapreduce.views.concordance import Concordance
from mapreduce.views.lines import read_lines

PIECES = [
    *("cat", "Cat", "CAT,", "cat's", "cat’s", "c\xadat", "ﬁsh", "cafe\u0301", "café", "l'eau", "I"),
    *("😀", "👩‍👩‍👧", "北京大学", "学生", "ภาษาไทย", "שלום", "كتاب", "well-known", "1,000", "_x_"),
    *(" ", " ", " ", "\n", "\r\n", "\xa0", ".", "-", "—", "\u202f", "\u200b"),
]
OPTIONS = [
    {},
    {"keep_case": True, "split_hyphens": True},
    {"rule": "alnum"},
    {"rule": "whitespace"},
    {"language": "fr"},
    {"language": "tr"},
    {"pattern": r"[A-Z]\w*( \w+)?"},
    {"ngram": 2},
    {"ngram": 3, "language": "fr"},
]


@pytest.fixture
def count_kept():
    """Count a file, and keep its text until the test ends."""
    with ExitStack() as stack:
        yield lambda path, **options: stack.enter_context(session(options)).count([path])


def about_word(word, result, context, table="lines", **arguments):
    return VIEWS[table].build(Concordance(word, result, context), **arguments)


def lines(word, *texts, **options):
    found = mapreduce.concordance(word, [Text(text) for text in texts], **options)
    return [(row["left"], row["word"], row["right"]) for row in found]


def test_a_line_has_the_original_spelling_and_its_context():
    assert lines("Don't", "😀 I said:\r\n  DON’T,\tplease.") == [
        ("😀 I said: ", "DON’T", ", please.")
    ]
    assert lines("学生", "他是学生。") == [("他是", "学生", "。")]
    assert lines("white whale", "a White\nWhale!") == [("a ", "White Whale", "!")]


def test_context_is_cut_between_words_and_never_leaves_its_document():
    text = "alpha beta gamma X delta epsilon zeta"
    assert lines("x", text, width=12) == [("beta gamma ", "X", " delta")]
    assert lines("x", text, width=16) == [("beta gamma ", "X", " delta epsilon")]
    assert lines("x", "before", "x", "after") == [("", "x", "")]
    assert lines("a b", "a", "b") == []
    assert lines("x", "я" * 99 + " x " + "語" * 99, width=4) == [("яяя ", "x", " 語語語")]


@given(
    st.lists(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), min_size=1, max_size=3),
    st.sampled_from(OPTIONS),
)
def test_every_row_has_as_many_lines_as_its_count(texts, options):
    result = mapreduce.count([Text(text + ".") for text in texts], **options)
    for word, count in result.most_common(6):
        rows = list(about_word(word, result, Context()))
        assert len(rows) == count
        assert (
            sum(row["count"] for row in about_word(word, result, Context(), "positions")) == count
        )
        if not options:
            assert all(rules.words(row["word"], result.options.words) == [word] for row in rows)


@pytest.mark.outside
def test_lines_agree_with_the_count_in_every_script(shared, count_kept):
    for path in sorted((shared / "data" / "udhr").glob("*.txt")):
        result = count_kept(path)
        for word, count in result.most_common(2) + result.most_common()[-1:]:
            shown = [row["word"] for row in about_word(word, result, Context())]
            spelled = ["".join(rules.words(text, result.options.words)) for text in shown]
            assert spelled == [word] * count, path.name


def test_a_large_file_that_turns_out_not_to_be_utf8_is_searched_as_it_was_counted(tmp_path):
    french = "Le café est très agréable à côté de la rivière, où l'été dure.\n" * 40
    (tmp_path / "late.txt").write_bytes(b"plain text\n" * 900_000 + french.encode("cp1252"))
    assert len(list(mapreduce.concordance("café", tmp_path / "late.txt"))) == 40


@pytest.mark.parametrize("options", OPTIONS[:4])
def test_damaged_text_and_overlong_words_shift_no_line(tmp_path, count_kept, options):
    text = b"a\xffcat,b\xe2\x80 \xf0\x9f.cat\xc3 " + b"x" * 70_000 + "…cat cat".encode()
    (tmp_path / "damaged.txt").write_bytes(text)
    result = count_kept(tmp_path / "damaged.txt", encoding="utf-8", **options)
    assert result["cat"]
    for word, count in result.items():
        # The count marks each lost byte, and a line each lost character.
        shown = [row["word"].replace("\ufffd", "") for row in about_word(word, result, Context())]
        assert shown == [word.replace("\ufffd", "")] * count


def test_a_line_of_unpunctuated_chinese_is_read_from_a_bounded_stretch():
    result = mapreduce.count_text("我们学习中文他们工作" * 40_000)
    found = Concordance("中文", result, Context())
    places = np.concatenate(list(found.places(range(found.total))))
    assert (places[:, 2] - places[:, 1]).max() <= 1 << 20
    shown = Counter(row["word"] for row in about_word("中文", result, Context(), width=2))
    assert shown == {"中文": result["中文"]}


def test_a_phrase_that_straddles_a_forced_cut_has_its_line():
    result = mapreduce.count_text("我们学习中文他们工作" * 40_000)
    found = Concordance("* *", result, Context())
    places = np.concatenate(list(found.places(range(found.total))))
    assert len(places) == result.total_words - 1
    # Its place starts with the stretch before the cut, and ends with the one after it.
    [at] = np.flatnonzero((places[:, 1] == 0) & (places[:, 2] == places[-1, 2]))
    lines = read_lines(result, places[at - 1 : at + 2], 2, 2)
    words = ["我们", "学习", "中文", "他们", "工作"] * 2
    expected = [words[(at + i) % 5 :][:4] for i in (-2, -1, 0)]
    assert [line[:3] for line in lines] == [(a, b + c, d) for a, b, c, d in expected]


def test_any_page_is_a_slice_of_all_the_lines(tmp_path, count_kept):
    (path := tmp_path / "long.txt").write_text(
        "".join(f"x {i}{' pad' * 20}\n" for i in range(70_000))
    )
    table = about_word("x", count_kept(path), Context())
    for start in (0, 30_000, 69_998):
        numbers = [int(row["right"].split()[0]) for row in table[start : start + 3]]
        assert numbers == list(range(start, min(start + 3, 70_000)))
    assert [int(row["right"].split()[0]) for row in table] == list(range(70_000))


def test_sorting_by_neighbour_ignores_case_and_punctuation():
    texts = "zoo a X, Zebra", "b x (éclair)", "ant A x fig", "c x apple"
    assert [row[2] for row in lines("x", *texts, sort="right")] == [
        *(" apple", " (éclair)", " fig", ", Zebra")
    ]
    assert [row[0] for row in lines("x", *texts, sort="left")] == ["ant A ", "zoo a ", "b ", "c "]


def test_sorting_keeps_words_apart_that_differ_by_an_accent():
    texts = "x à b", "x a c", "x à d", "x a e"
    assert [row[2] for row in lines("x", *texts, sort="right")] == [" a c", " a e", " à b", " à d"]


def test_a_line_has_no_marks_that_embed_a_direction():
    assert lines("1948", "\u202bعام 1948 م\u202c") == [("عام ", "1948", " م")]


@given(
    st.lists(st.lists(st.sampled_from(["a", "ab", "b", "bab", "é"]), max_size=12), max_size=3),
    st.lists(st.sampled_from(["*", "a*", "?", "*b", "a|b", "?a?|é", "ab"]), min_size=1, max_size=3),
    st.integers(1, 2),
    st.integers(1, 5),
)
def test_every_view_of_a_query_agrees_with_a_plain_search(texts, terms, ngram, n):
    texts, query, length = [["z"], *texts], " ".join(terms), len(terms)
    expected, near = [], Counter()
    for text in texts:
        for at in range(len(text) - length + 1):
            pairs = zip(text[at:], terms, strict=False)
            if all(any(fnmatchcase(word, x) for x in term.split("|")) for word, term in pairs):
                expected.append(" ".join(text[at : at + length]))
                near.update(text[max(at - 2, 0) : at] + text[at + length :][:2])
    result = mapreduce.count([Text(" ".join(text) + ".") for text in texts], ngram=ngram)
    context = Context(Options.parse(n=n))

    def view(name, **arguments):
        return list(about_word(query, result, context, name, **arguments))

    assert [row["word"] for row in view("lines")] == expected
    assert {row["word"]: row["count"] for row in view("matches")} == Counter(expected)
    assert {row["word"]: row["together"] for row in view("neighbours", window=2)} == near
    for name in ("positions", "trend"):
        assert sum(row["count"] for row in view(name)) == len(expected)


@pytest.mark.parametrize("typed", ["x", "x x", "* x", "学生", "学生 *", "rare"])
def test_the_survey_leads_to_the_same_places_as_a_search_from_the_start(typed):
    text = "x x x y 学生是学生的学生 " * 25_000 + "rare"
    result = mapreduce.count([Text(text), Text("..."), Text("x 学生 x rare x")])
    found = Concordance(typed, result, Context(Options.parse(n=3)))
    every = np.concatenate(list(found.places(range(found.total))))
    for span in (range(found.total), range(1, 2), range(found.total // 2, found.total)):
        surveyed = np.concatenate(list(found.surveyed_places(span)))
        assert np.array_equal(surveyed, every[span.start : span.stop])


@given(st.lists(st.lists(st.sampled_from("abcd"), min_size=1, max_size=15), min_size=1, max_size=3))
def test_neighbours_are_ranked_by_log_dice(texts):
    alone, near = Counter(word for text in texts for word in text), Counter()
    for text in texts:
        for at in (at for at, word in enumerate(text) if word == "a"):
            near.update(text[max(at - 2, 0) : at] + text[at + 1 : at + 3])
    sources = [Text(" ".join(text)) for text in texts]
    rows = list(mapreduce.concordance("a", sources, table="neighbours", window=2))
    assert {row["word"]: row["together"] for row in rows} == near
    scores = [14 + math.log2(2 * near[x["word"]] / (alone["a"] + alone[x["word"]])) for x in rows]
    assert [row["log_dice"] for row in rows] == pytest.approx(scores)
    assert scores == sorted(scores, reverse=True)


@pytest.mark.parametrize("ngram", [1, 2])
def test_a_stop_list_hides_neighbours_and_makes_no_new_ones(ngram):
    options = {"table": "neighbours", "window": 1, "stopwords": "en", "ngram": ngram}
    rows = mapreduce.concordance("white whale", Text("sea the white whale dives, dives"), **options)
    assert [(row["word"], row["together"], row["count"]) for row in rows] == [("dives", 1, 2)]


def test_the_trend_agrees_with_the_count_by_document():
    sources = [Text("a b b b", "one"), Text("b", "two"), Text("a a b", "three")]
    trend = mapreduce.concordance("a", sources, table="trend")
    assert [(x["document"], x["count"], x["offset"]) for x in trend] == [
        *(("three", 2, 1), ("one", 1, 0), ("two", 0, 1))
    ]
    spread = list(mapreduce.count(sources, by_document=True).table("dispersion"))[1]
    assert (trend.about["range"], trend.about["dp"]) == (spread["range"], spread["dp"])


def test_a_trend_compares_several_queries():
    sources = [Text("war wars peace x", "one"), Text("peace peace", "two")]
    trend = mapreduce.concordance("war*", sources, table="trend", compare=["Peace"], sort="text")
    assert [(x["document"], x["word"], x["count"], x["per_million"]) for x in trend] == [
        *(("one", "war*", 2, 500_000), ("one", "peace", 1, 250_000)),
        *(("two", "war*", 0, 0), ("two", "peace", 2, 1_000_000)),
    ]


def test_no_place_names_a_document_that_lacks_the_word():
    sources = [Text("y " * 1001, "without"), Text("x" + " y" * 300, "with")]
    rows = mapreduce.concordance("x", sources, table="positions")
    assert {(row["document"], row["count"]) for row in rows} == {(None, 0), ("with", 1)}


def test_positions_say_where_in_the_text_it_falls():
    sources = [Text("x" + " y" * 499 + " ", "one"), Text("y " * 499 + "x ", "two")]
    rows = mapreduce.concordance("x", sources, table="positions")
    assert [tuple(row.values()) for row in rows if row["count"]] == [
        (0, "one", 1, 0),
        (99, "two", 1, 1),
    ]


@pytest.mark.parametrize("table", ["lines", "neighbours", "positions", "trend"])
@pytest.mark.parametrize("text", ["some text", "..."])
def test_an_absent_word_is_an_empty_answer(table, text):
    assert not sum(row["count"] for row in mapreduce.concordance("x", Text(text), table=table))


@pytest.mark.parametrize(
    ("word", "options", "message"),
    [
        ("?!", {}, "no word in '\\?!'"),
        ("a " * 21, {}, "at most 20 words"),
        ("a", {"sort": "up"}, "text, left, right"),
        ("a", {"width": 0}, "Width is 0"),
        ("a", {"table": "neighbours", "window": 99}, "Window is 99"),
        ("a", {"window": 3}, "takes no window"),
        ("a", {"table": "chairs"}, "lines, matches"),
    ],
)
def test_a_bad_question_is_refused_by_name(word, options, message):
    with pytest.raises(mapreduce.OptionError, match=message):
        lines(word, "a b", **options)
