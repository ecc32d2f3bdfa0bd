"""The word rules and their options, through the whole count."""

import unicodedata
from collections import Counter
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mapreduce
from mapreduce import rules
from mapreduce.options import WordOptions
from mapreduce.rules.cuts import WordCuts
from mapreduce.rules.segmentation import segmented
from tests.engine.texts import any_text, ranked, word_options


@pytest.mark.parametrize(
    ("text", "options", "counts"),
    [
        ("The cat, the hat.", {}, {"the": 2, "cat": 1, "hat": 1}),
        ("it’s it's sun-dried 10-12", {}, {"it's": 2, "sun-dried": 1, "10": 1, "12": 1}),
        ("don´t don‘t donʼt", {}, {"don't": 3}),
        ("ＤＶＤ２ Ｅ\u0301 ｶﾞｽ", {}, {"dvd2": 1, "é": 1, "ガス": 1}),
        ("كتـــاب ـــ", {}, {"كتاب": 1}),
        ("a\u200c a\u200d_ न\u094d\u200c\u200c", {}, {"a": 2, "न\u094d\u200c": 1}),
        ("late.The été:Été", {}, {"late": 1, "the": 1, "été": 2}),
        ("Ph.D. AB.Éa Lehrer:innen", {}, {"ph.d": 1, "ab.éa": 1, "lehrer:innen": 1}),
        ("late.The ＤＶＤ", {"rule": "whitespace"}, {"late.the": 1, "ｄｖｄ": 1}),
        ("The the", {"keep_case": True}, {"The": 1, "the": 1}),
        ("well-known", {"split_hyphens": True}, {"well": 1, "known": 1}),
        ("don't a_b ❤\ufe0f", {"rule": "alnum"}, {"don": 1, "t": 1, "a_b": 1}),
        ("cafe\u0301 café", {"rule": "alnum"}, {"café": 2}),
        ("北京大学 学生 学生", {"rule": "whitespace"}, {"学生": 2, "北京大学": 1}),
        ("a\xa0b\x0bc", {"rule": "whitespace"}, {"a\xa0b\x0bc": 1}),
        ("A,\ta\f\x00\rA,", {"rule": "whitespace", "keep_case": True}, {"A,": 2, "a": 1, "\0": 1}),
        ("KAPI kapı İZ iz", {"language": "tr"}, {"iz": 2, "kapı": 2}),
        ("L’homme aujourd'hui", {"language": "fr-CA"}, {"l'": 1, "homme": 1, "aujourd'hui": 1}),
        ("dell'arte", {"language": "it"}, {"dell'": 1, "arte": 1}),
        ("l'home", {"language": "ca"}, {"l'": 1, "home": 1}),
        ("C++ and c++ #Tag", {"pattern": r"(?i)c\+\+|#(\w+)"}, {"c++": 2, "#tag": 1}),
        ("New York, New\nYork", {"pattern": r"New\sYork"}, {"new york": 1}),
    ],
)
def test_options_give_the_documented_words(text, options, counts):
    assert dict(mapreduce.count_text(text, **options).items()) == counts


@pytest.mark.parametrize("pattern", [r"\w+", r"(?i)c\+\+|#(\w+)", r"\b\p{L}{2,}", r"[^\s,.]+"])
def test_text_is_cut_at_spaces_for_a_pattern_that_cannot_see_past_them(pattern):
    assert rules.ends_at_spaces(pattern)


@pytest.mark.parametrize(
    "pattern",
    [
        *["a b", "a.b", r"\W", r"\P{L}", "[^,]+", r"[\x00-~]", r"a\tb", r"a\x20b", r"a\ b"],
        *["^a", "a$", r"a\Z", r"(?<=a)b", r"a(?!b)", "[[:space:]]", "(?:ab){e<=1}", "(?x)a"],
        "[^][a]",
    ],
)
def test_text_is_cut_only_at_line_ends_for_any_other_pattern(pattern):
    assert not rules.ends_at_spaces(pattern)


@settings(max_examples=1000)
@given(text=any_text, options=word_options, n=st.integers(1, 9))
def test_the_kernel_agrees_with_the_rule_under_every_option(text, options, n):
    expected = ranked(Counter(rules.words(text, WordOptions(**options))))
    assert mapreduce.count_text("\n" + text, n=n, **options).most_common() == expected


@settings(max_examples=500)
@given(text=any_text, options=word_options)
def test_the_short_cut_for_plain_words_changes_none(text, options):
    assert rules.words(text, WordOptions(**options)) == segmented(text, WordOptions(**options))


@pytest.mark.parametrize("options", [WordOptions(), WordOptions(language="it", keep_case=True)])
def test_the_short_cut_is_right_for_every_european_letter_and_sign(options):
    characters = map(chr, [*range(0x530), *range(0x2010, 0x2030)])
    text = " ".join("* *a* a*B -*' *a a*".replace("*", character) for character in characters)
    assert rules.words(text, options) == segmented(text, options)


@pytest.mark.parametrize(
    ("unit", "options"),
    [
        ("我们学习中文", {}),
        ("ภาษาไทย", {}),
        ("ｶﾞｲﾄﾞと", {}),
        ("well-known\0l'eau\0", {"language": "fr"}),
        ("e\u0301" * 3000 + "\0", {"rule": "alnum"}),
        ("ACGT", {"pattern": "[ACGT]{3}"}),
    ],
    ids=["Chinese", "Thai", "half-width", "NUL", "long words", "codons"],
)
def test_a_forced_cut_changes_no_word(unit, options):
    text, options = (unit * (30_000 // len(unit))).encode(), WordOptions(**options)
    cut, in_word = WordCuts(options).forced(text)
    left, right = (rules.words(part.decode(), options) for part in (text[:cut], text[cut:]))
    assert left
    assert right
    assert (left + right, in_word) == (rules.words(text.decode(), options), False)


@pytest.mark.parametrize(
    ("unit", "in_word"), [(b"ACGT", True), (b"____", False), (b"\xff" * 4, False)]
)
def test_a_forced_cut_halves_what_has_no_word_to_count(unit, in_word):
    assert WordCuts(WordOptions()).forced(unit * 5000) == (10_000, in_word)


def test_no_cut_is_forced_on_a_pattern_that_looks_around():
    assert WordCuts(WordOptions(pattern="^A")).forced(b"ACGT" * 5000) == (0, False)


def test_the_kernel_sees_the_case_of_every_letter_around_a_stop():
    letters = [
        "a",
        "B",
        "é",
        "É",
        "ａ",
        "1",
        "e\u0301",
        "E\u0301",
        "\xada",
        "\xadB",
        "a\xad",
        "B\xad",
    ]
    text = " ".join(map("".join, product(letters, letters, ".:'", letters)))
    assert dict(mapreduce.count_text(text).items()) == Counter(rules.words(text, WordOptions()))


@given(st.lists(st.text("\u0301\u0316\u0323\u0344\u0f73\u093e─", min_size=30), max_size=3))
def test_long_rows_of_marks_get_unicodes_nfc(rows):
    text = "ậ".join(["", *rows])
    assert rules.nfc(text) == unicodedata.normalize("NFC", text)


def test_a_million_unordered_marks_are_put_in_order():
    # Sorting these by insertion, as unicodedata does, would take a quarter of an hour.
    expected = "á" + "\u0316" * 500_000 + "\u0301" * 499_999
    assert rules.normalize("a" + "\u0301\u0316" * 500_000, WordOptions()) == expected


def test_only_hadoops_rule_is_as_it_was_in_the_first_version():
    assert rules.changed_since(1, WordOptions())
    assert not rules.changed_since(1, WordOptions(rule="whitespace"))
    assert not rules.changed_since(rules.VERSION, WordOptions())


@settings(max_examples=500)
@given(text=any_text, options=word_options)
def test_spans_list_the_same_words_in_order(text, options):
    spans = rules.spans(text, WordOptions(**options))
    assert [word for _, _, word in spans] == rules.words(text, WordOptions(**options))
    assert all(0 <= start < end <= len(text) for start, end, _ in spans)


def test_spans_point_at_the_original_spelling():
    text = "😀 Cre\u0300me, _ﬂow\xader_ L’eau"
    spans = rules.spans(text, WordOptions(language="fr"))
    assert [text[start:end] for start, end, _ in spans] == ["Cre\u0300me", "ﬂow\xader", "L’", "eau"]


@pytest.mark.parametrize("first", ["cafe\xad\u0301", "\u1100\u200e\u1161"])
def test_spans_stay_in_step_after_a_mark_that_an_invisible_character_held_off(first):
    text = f"{first},next"
    assert [text[a:b] for a, b, _ in rules.spans(text, WordOptions())] == [first, "next"]


@pytest.mark.parametrize("options", [{}, {"rule": "whitespace"}, {"ngram": 1, "by_document": True}])
def test_a_word_over_64_kib_is_left_out_and_reported(options):
    longest, too_long = "a" * 65536, "é" * 32769
    result = mapreduce.count_text(f"x {longest} {too_long} {too_long} x", n=3, **options)
    assert dict(result.items()) == {"x": 2, longest: 1}
    assert result.notes == ["2 words were left out for being over 64 KiB long."]
