from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mapreduce
from mapreduce.results.wordlists import fitting_stop_list, stop_list_codes


def test_list_entries_go_through_the_word_rule(count):
    result = count("we’ll dig a well", ignore="We'll\na")
    assert result == {"dig": 1, "well": 1}
    assert (result["a"], "a" in result, result.get("a")) == (0, False, None)


@pytest.mark.parametrize("rule", ["words", "alnum", "whitespace"])
@pytest.mark.parametrize(
    "listed",
    [
        "\ufeffthe\r\nand\r\n12\r\n7\r\n",
        "the, and, 12, 7",
        "THE,And,12,7",
        "the;and;12;7;",
        "the、and，12；7",
        "the and\t12  7",
        '"the","and","12","7"',
        "the\rand\r12\r7",
        "the,\nand,\n12,\n7",
        '"the"\n"and"\n"12"\n"7"',
    ],
)
def test_every_entry_of_a_list_applies_however_it_is_laid_out(count, listed, rule):
    assert count("the cat and 12 or 7", ignore=listed, rule=rule) == {"cat": 1, "or": 1}


def test_a_number_with_a_comma_is_one_entry(count):
    assert count("1,000 1 000", ignore="1,000") == {"1": 1, "000": 1}


def test_a_word_copied_from_the_result_is_always_ignored(count):
    assert count("said, said", ignore="said,", rule="whitespace") == {"said": 1}
    assert count("l'homme", ignore="L’", language="fr") == {"homme": 1}
    assert count("ABC DE", ignore="abc", pattern="[A-Z]+") == {"de": 1}


def test_an_ignore_list_keeps_case_when_the_count_does(count):
    assert count("Bill bill", ignore="bill", keep_case=True) == {"Bill": 1}


def test_the_english_list_has_only_function_words(count):
    result = count("The computer isn't in the world, and it won’t work", stopwords="en")
    assert set(result) == {"computer", "world", "work"}


@pytest.mark.usefixtures("either_way")
def test_a_stop_list_follows_the_word_options(count):
    assert count("The US and I", stopwords="en", keep_case=True) == {"US": 1}
    assert count("don't go", stopwords="en", rule="alnum") == {"go": 1}
    assert count("l'homme et qu'il", stopwords="fr", language="fr") == {"homme": 1}
    assert count("der Hund", stopwords="de-AT") == {"hund": 1}


def test_the_html_list_joins_a_language(count):
    page = '<div class="x"><a href="y">the whale</a></div>'
    assert set(count(page, stopwords="html,en")) == {"x", "y", "whale"}


def test_an_unknown_stop_list_is_refused_with_the_choices():
    with pytest.raises(mapreduce.OptionError, match=r"no stop list called 'klingon'.* de, "):
        mapreduce.count_text("a", stopwords="klingon")


def test_lists_drop_phrases_by_their_ends_and_make_no_false_neighbours(count):
    text = "state of art of war"
    assert count(text, ngram=3, stopwords="en") == {"state of art": 1, "art of war": 1}
    assert count(text, ngram=2, stopwords="en") == {}


def test_top_is_taken_after_the_lists_and_before_the_order(count):
    result = count("the the the the z z z b b a", stopwords="en", top=2, sort="word")
    assert list(result.items()) == [("b", 2), ("z", 3)]
    assert result.most_common() == [("z", 3), ("b", 2)]
    assert (result.total_words, result.distinct_words, result.removed) == (10, 4, (5, 2))
    assert result.removed_note == "The filters removed 5 of 10 words (2 of 4 distinct)."


@pytest.mark.usefixtures("either_way")
def test_dictionary_order(count):
    result = count("zoo École fable ecole ebb Straße strat øl ol pa", sort="word", keep_case=True)
    assert " ".join(result) == "ebb ecole École fable ol øl pa Straße strat zoo"
    assert list(count("öl zoo ost", sort="word", language="sv")) == ["ost", "zoo", "öl"]
    assert list(count("öl zoo ost", sort="word", language="xx")) == ["öl", "ost", "zoo"]
    long_keys = ["ﷺ" * 40, "𠀀𠀁", "𠀀", "ж"]
    assert list(count(" ".join(long_keys), sort="word", rule="whitespace")) == [
        long_keys[i] for i in (3, 0, 2, 1)
    ]


def test_filters_change_without_a_recount_and_leave_the_original(count):
    result = count("a a b", min_count=2)
    assert result.filtered(min_count=None, ignore=["a"]) == {"b": 1}
    assert result == {"a": 2}
    with pytest.raises(mapreduce.OptionError, match="needs a new count"):
        result.filtered(ngram=2)


@given(
    words=st.lists(st.text("abc", min_size=1, max_size=2), max_size=40),
    ignore=st.lists(st.text("abc", min_size=1, max_size=2), max_size=4),
    min_count=st.integers(0, 4),
    top=st.none() | st.integers(1, 6),
    sort=st.sampled_from(["count", "word"]),
)
@pytest.mark.usefixtures("either_way")
def test_filters_equal_a_plain_statement_of_them(words, ignore, min_count, top, sort):
    ranked = sorted(Counter(words).items(), key=lambda row: (-row[1], row[0]))
    kept = [(word, n) for word, n in ranked if word not in ignore and n >= min_count][:top]
    filters = {"ignore": ignore, "min_count": min_count, "top": top, "sort": sort}
    result = mapreduce.count_text(" ".join(words), **filters)
    assert list(result.table().rows()) == (sorted(kept) if sort == "word" else kept)
    assert result.removed == (len(words) - sum(n for _, n in kept), len(ranked) - len(kept))


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("It was the best of times and it was the worst", "en"),
        ("Es war einmal ein König, der hatte eine Tochter und die war schön", "de"),
        ("xqz vvk 1234", None),
    ],
)
def test_the_stop_list_that_fits_a_text_is_found(text, code):
    assert fitting_stop_list(mapreduce.count_text(text).counts) == code
    assert code is None or code in stop_list_codes()


def test_filtered_takes_the_path_of_a_list_as_a_count_does(tmp_path):
    (path := tmp_path / "list.txt").write_text("a\nb\n", "utf-16")
    result = mapreduce.count_text("a b c")
    for ignore in (path, str(path), [path], {"a", "b"}):
        assert result.filtered(ignore=ignore) == {"c": 1}
    with pytest.raises(mapreduce.InputError, match="gone"):
        result.filtered(ignore=str(tmp_path / "gone"))
