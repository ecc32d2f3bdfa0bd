import pytest

import mapreduce
from mapreduce.views.query import parse_query


def parsed(typed, text="some text", **options):
    result = mapreduce.count_text(text, **options)
    return [term.text for term in parse_query(typed, result.counts, result.options).terms]


@pytest.mark.parametrize(
    ("typed", "options", "terms"),
    [
        ("Mr. Darcy", {}, ["mr", "darcy"]),
        ("“Work*,”", {}, ["work*"]),
        ("Work*", {"keep_case": True}, ["Work*"]),
        ("War | Peace|", {}, ["war|peace"]),
        ("the * of", {}, ["the", "*", "of"]),
        ("*-*", {}, ["*-*"]),
        ("well-*", {"split_hyphens": True}, ["well", "*"]),
        ("L’hom*", {"language": "fr"}, ["l'", "hom*"]),
        ("中*", {}, ["中*"]),
        ("(a)*", {"rule": "whitespace"}, ["(a)*"]),
    ],
)
def test_a_query_is_cut_and_spelled_by_the_rule(typed, options, terms):
    assert parsed(typed, **options) == terms


def test_a_word_of_the_count_stands_as_it_is():
    assert parsed("de l' homme", "de l'homme", language="fr") == ["de", "l'", "homme"]
    result = mapreduce.count_text("what? whats", rule="whitespace")
    assert not parse_query("what?", result.counts, result.options).wild


@pytest.mark.parametrize("ngram", [1, 2])
def test_letters_that_icu_cuts_differently_alone_are_cut_as_in_the_text(ngram):
    assert parsed("คนมี", "ทุกคนมีสิทธิในการศึกษา", ngram=ngram) == ["คน", "มี"]


@pytest.mark.parametrize(
    ("typed", "message"),
    [("?!", "no word"), ("|", "no word"), ("a " * 21, "20 words"), ("a|b/c", "“b c” is 2")],
)
def test_what_is_no_query_is_refused(typed, message):
    with pytest.raises(mapreduce.OptionError, match=message):
        parsed(typed)
