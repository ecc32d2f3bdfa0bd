import json
import shutil
from pathlib import Path

import pytest

import mapreduce
import mapreduce.lemmas
from mapreduce.documents import Text


def count(*texts, lemmas="en", **options):
    return mapreduce.count(map(Text, texts), lemmas=lemmas, **options)


def test_words_are_counted_under_their_lemmas_with_the_forms_behind_each(stored):
    result = count("She went, he goes, they went; mice go. Xyzzq")
    assert result.most_common(1) == [("go", 4)]
    assert (result["mouse"], result["went"], result["xyzzq"], result.total_words) == (1, 0, 1, 9)
    for each in (result, stored(result)):
        first = json.loads(b"".join(each.table_for("json").chunks("json")))["words"][0]
        assert list(first["forms"].items()) == [("went", 2), ("go", 1), ("goes", 1)]
        assert each.filtered(sort="word", ignore=["go"]).table("forms")[1]["forms"] == {"mice": 1}
    assert "under their en lemmas" in result.methods
    assert "simplemma" in result.methods


def test_a_lemma_has_the_case_that_the_rule_gives_words():
    assert count("Häuser Haus HAUS Xyzzq hauste", lemmas="de-AT") == {
        "haus": 3,
        "xyzzq": 1,
        "hausen": 1,
    }
    assert count("Häuser Haus Xyzzq", lemmas="de", keep_case=True) == {"Haus": 2, "Xyzzq": 1}


def test_phrases_go_word_by_word():
    result = count("mice went", "mouse goes", "went mice", ngram=2)
    assert result == {"mouse go": 2, "go mouse": 1}
    assert result.table("forms")[0]["forms"] == {"mice went": 1, "mouse goes": 1}


def test_a_document_with_two_forms_counts_once_in_the_range():
    result = count("went goes", "go", "stay", by_document=True, range=True)
    assert list(count("went goes", "go", range=True).table().rows()) == [("go", 3, 2)]
    assert list(result.table().rows()) == [("go", 3, 2), ("stay", 1, 1)]
    assert [row[2] for row in result.table("terms").rows()] == [2, 1, 1]


def test_no_words_give_no_lemmas():
    assert count("...", by_document=True) == {}


def test_an_unknown_language_lists_those_that_exist():
    with pytest.raises(mapreduce.OptionError, match=r"no lemmas for 'xx'.* de, "):
        mapreduce.count_text("a", lemmas="xx")


def test_saved_lemmas_add_to_lemmas_and_not_to_forms(tmp_path):
    count("went", language="en").save(tmp_path / "out.parquet")
    loaded = mapreduce.load(tmp_path / "out.parquet")
    assert loaded + count("goes") == {"go": 2}
    with pytest.raises(mapreduce.InputError, match="different word rules"):
        loaded + mapreduce.count_text("go")


def test_the_range_of_lemmas_over_rows_is_refused(tmp_path):
    (path := tmp_path / "rows.jsonl").write_text('{"text": "went goes"}\n{"text": "go"}\n')
    with pytest.raises(mapreduce.OptionError, match="not over rows"):
        mapreduce.count(path, lemmas="en", range=True)
    archive = shutil.make_archive(str(tmp_path / "packed"), "zip", tmp_path, "rows.jsonl")
    with pytest.raises(mapreduce.OptionError, match="not over rows"):
        mapreduce.count(archive, lemmas="en", range=True)


@pytest.mark.parametrize("name", ["rows.jsonl.gz", "rows.jsonl.gzip"])
def test_that_refusal_comes_before_anything_is_read(tmp_path, name):
    (path := tmp_path / name).write_bytes(b"\x1f\x8b\x08 damaged")
    with pytest.raises(mapreduce.OptionError, match="not over rows"):
        mapreduce.count(path, lemmas="en", range=True)


def test_a_form_on_an_ignore_list_removes_its_lemma():
    assert count("went goes mice", ignore=["went"]) == {"mouse": 1}


def test_an_elided_article_is_a_word_of_its_own():
    result = mapreduce.count_text("L'homme et les hommes", lemmas="fr")
    assert (result["homme"], result.total_words) == (2, 5)


def lemmas_by_form(words, language="en", **options):
    rows = count(" ".join(words), lemmas=language, **options).table("forms")
    return {form: row["word"] for row in rows for form in row["forms"]}


def lines_of(path):
    if not Path(path).exists():
        pytest.skip(f"needs {path}")
    return Path(path).read_text("utf-8").splitlines()


def test_english_lemmas_are_todays_words():
    expected = {
        **{"gone": "go", "playing": "play", "growing": "grow", "developed": "develop"},
        **{"it's": "it's", "its": "its", "darcy's": "darcy", "children's": "child", "cf": "cf"},
        **{"hoping": "hope", "hopping": "hop", "singing": "sing", "unsigned": "unsigned"},
    }
    assert lemmas_by_form(expected) == expected


def test_no_common_english_form_gets_a_lemma_that_the_dictionary_lacks():
    common = [x for x in lines_of("/usr/share/dict/american-english-small") if x.islower()]
    known = {x.lower() for x in lines_of("/usr/share/dict/american-english-large")}
    assert len(common) > 50_000
    # These are words too, though the list has only their inflected forms or American spelling.
    known |= {"breakpoint", "oversample", "paralyse", "reprogramme"}
    assert set(lemmas_by_form(common).values()) - known == set()


def test_irregular_english_verbs_have_the_lemmas_of_wordnet():
    common = set(lines_of("/usr/share/dict/american-english-small"))
    rows = map(str.split, lines_of("/usr/share/wordnet/verb.exc"))
    irregular = {form: lemmas for form, *lemmas in rows if form in common}
    found = lemmas_by_form(irregular)
    # Most of the others, such as left and building, are also words in their own right.
    assert sum(found[form] in irregular[form] for form in irregular) > 0.93 * len(irregular) > 1000


@pytest.mark.parametrize("language", ["en", "de", "fr"])
@pytest.mark.parametrize("keep_case", [False, True])
def test_a_large_vocabulary_has_the_lemmas_of_a_small_one(language, keep_case, monkeypatch):
    text = """Xyzzq xyzzq Went MICE ran Häuser HÄUSER häuser ging Xyzzqungen XYZZQUNGEN Xyzzqikern
    xyzzqartigem umgexyzzqtes xyzzqendem Xyzzqerinnen XyzzqerInnen rumgingst Xyzzq-Häuser
    xyzzq_mice xyzzqisms xyzzqized xyzzqacies Darcy’s biggest ﬁshing İstanbul ΟΔΟΣ
    12 chevaux"""
    words = text.split()
    expected = lemmas_by_form(words, language, keep_case=keep_case)
    phrases = count(text, lemmas=language, ngram=2)
    monkeypatch.setattr(mapreduce.lemmas, "_REMEMBERED", 2)
    assert lemmas_by_form(words, language, keep_case=keep_case) == expected
    assert count(text, lemmas=language, ngram=2) == phrases


@pytest.mark.parametrize(
    ("language", "text", "lemmas"),
    [
        ("ru", "км млн шёл", "км млн идти"),
        ("it", "kg ecc è", "kg ecc essere"),
        ("fr", "cm m a", "cm m avoir"),
        ("es", "etc ml ha", "etc ml haber"),
    ],
)
def test_an_abbreviation_is_not_spelled_out(language, text, lemmas):
    assert set(count(text, lemmas=language)) == set(lemmas.split())
