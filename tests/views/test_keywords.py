import math
from collections import Counter

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mapreduce
from mapreduce.documents import Text

WORDS = st.lists(st.sampled_from("abcdefg"), min_size=1, max_size=30)


def keywords(source, reference, **options):
    rows = mapreduce.keywords(Text(source), reference=Text(reference), **options)
    return {row["word"]: row for row in rows}


def test_three_of_26_against_none_of_16():
    row = keywords("a " * 3 + "b " * 23, "b " * 16)["a"]
    assert (row["count"], row["reference_count"], row["typical_of"]) == (3, 0, "source")
    assert row["log_likelihood"] == pytest.approx(2.877438, abs=1e-6)
    assert row["log_ratio"] == pytest.approx(1.884523, abs=1e-6)


@given(WORDS, WORDS)
def test_both_directions_follow_the_formulas(source, reference):
    rows = keywords(" ".join(source), " ".join(reference))
    here, there, c, d = Counter(source), Counter(reference), len(source), len(reference)
    assert rows.keys() == here.keys() | there.keys()
    for word, row in rows.items():
        a, b = here[word], there[word]
        terms = (n * math.log(n / (size * (a + b) / (c + d))) for n, size in ((a, c), (b, d)) if n)
        assert (row["count"], row["reference_count"]) == (a, b)
        assert row["log_likelihood"] == pytest.approx(2 * sum(terms), abs=1e-9)
        assert row["log_ratio"] == pytest.approx(math.log2(((a or 0.5) / c) / ((b or 0.5) / d)))
        assert row["typical_of"] == ("source" if a * d >= b * c else "reference")
    scores = [row["log_likelihood"] for row in rows.values()]
    assert scores == sorted(scores, reverse=True)


def test_filters_hide_rows_and_change_no_score():
    texts = "the the the the cat cat cat dog dog ant", "fox fox fox owl owl bee"
    whole = keywords(*texts)
    assert keywords(*texts, stopwords="en", top=1) == {x: whole[x] for x in ("cat", "fox")}
    assert list(keywords(*texts, side="reference", min_count=2)) == ["fox", "owl"]


@pytest.mark.parametrize("other", [{"keep_case": True}, {"ngram": 2}, {"language": "fr"}])
def test_results_of_different_rules_are_refused(other):
    with pytest.raises(mapreduce.InputError, match="different rules"):
        mapreduce.keywords(
            mapreduce.count_text("a b"), reference=mapreduce.count_text("a b", **other)
        )


def test_a_language_that_changes_no_word_is_the_same_rule():
    english = mapreduce.count_text("a b", language="en-GB")
    assert len(mapreduce.keywords(english, reference=mapreduce.count_text("a c"))) == 3


@pytest.mark.parametrize(("against", "reference"), [((), "b c c c d"), (["three"], "c d")])
def test_a_group_is_compared_with_the_rest_or_with_another(against, reference):
    texts = Text("a a b", "one"), Text("b c c", "two"), Text("c d", "three")
    rows = mapreduce.keywords(*texts, group="one", against=against)
    assert (rows.about["source"], rows.about["reference"]) == ("one", (*against, "the rest")[0])
    unnamed = {"typical_of_name": None}
    expected = {word: row | unnamed for word, row in keywords("a a b", reference).items()}
    assert {row["word"]: row | unnamed for row in rows} == expected


def test_an_unknown_group_lists_those_that_exist():
    with pytest.raises(mapreduce.OptionError, match="one, two"):
        mapreduce.keywords(Text("a", "one"), Text("b", "two"), group="three")


def test_no_table_is_saved_over_the_text_that_it_came_from(tmp_path):
    (path := tmp_path / "a.txt").write_text("a b")
    for table in mapreduce.concordance("a", path), mapreduce.keywords(Text("a"), reference=path):
        with pytest.raises(mapreduce.LexmillError):
            table.save(path, "tsv")
    assert path.read_text() == "a b"


def test_a_text_with_no_words_is_refused():
    with pytest.raises(mapreduce.InputError, match="no words"):
        keywords("a", "...")


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"group": "one"}, "'one' is on both sides"),
        ({"reference": Text("c", "c")}, "no `reference`"),
    ],
)
def test_a_comparison_that_cannot_be_made_says_why(asked, cause):
    texts = Text("a b", "one"), Text("b c", "two")
    with pytest.raises(mapreduce.OptionError, match=cause):
        mapreduce.keywords(*texts, against="one", by_document=True, **asked)


@pytest.mark.parametrize(
    "content",
    [
        "the 1234\nmill 5\n",
        "the,1234\r\nmill,5\r\n",
        "   1234 the\n     77 \n      5 mill\n",
        "1\tthe\t1234\n2\tmill\t5\n",
        "#Word Types: 2\n#Word Tokens: 1239\n#Search Hits: 0\n1\t1234\tthe\t\n2\t5\tmill\t\n",
        "rank\tword\tfreq\n1\tthe\t1234\n2\tmill\t5\n",
        "word, count\n the , 1234\nmill , 5\n",
        "Lemma;PoS;Frequency\nthe;a;1234\nmill;n;4\nmill;v;1\n",
        "Type,POS,Headword,Rank,Freq,Range\nthe,,,1,1234,9\nmill,,,2,5,1\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_another_programs_frequency_list_is_read_as_counts(tmp_path, content, encoding):
    (path := tmp_path / "list.txt").write_bytes(content.encode(encoding))
    rows = mapreduce.keywords(Text("the mill"), reference=path)
    assert {row["word"]: row["reference_count"] for row in rows} == {"the": 1234, "mill": 5}


@pytest.mark.parametrize(
    ("name", "content", "total"),
    [
        ("book.txt", "".join(f"Chapter {n}\n" for n in range(1, 61)) + "It began here.\n", 123),
        ("verses.txt", "1 In the beginning\n2 And the earth\n", 8),
        ("faults.csv", "type,frequency\nworn wheel,40\n", 2),
        ("posts.csv", "lemma,freq,text\nspring,40,the old mill\n", 3),
    ],
)
def test_a_text_with_numbers_is_no_frequency_list(tmp_path, name, content, total):
    (path := tmp_path / name).write_text(content)
    assert mapreduce.keywords(Text("mill"), reference=path).about["reference_total_words"] == total


def test_a_list_that_cannot_be_read_as_one_is_not_taken_for_a_text(tmp_path):
    pd.DataFrame({"Word": ["the"], "Freq": [1234]}).to_excel(sheet := tmp_path / "list.xlsx")
    with pytest.raises(mapreduce.InputError, match="Save it as CSV"):
        mapreduce.keywords(Text("the mill"), reference=sheet)
    (long := tmp_path / "list.txt").write_text("mill 5\n" * 50_000 + "The end\n")
    with pytest.raises(mapreduce.InputError, match="'The end'"):
        mapreduce.keywords(Text("the mill"), reference=long)
