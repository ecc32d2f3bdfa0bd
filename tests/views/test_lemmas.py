import json

import pytest

import mapreduce
from mapreduce.documents import Text
from tests.web.pages.reading import Page

TEXT = "Mice went home. A mouse goes out, and mice go on."


def view(word, table="lines", **options):
    return mapreduce.concordance(word, Text(TEXT), table=table, lemmas="en", **options)


@pytest.mark.parametrize("typed", ["go", "Went", "g?", "went|flew"])
def test_a_lemma_finds_the_lines_of_all_its_forms(typed):
    assert [row["word"] for row in view(typed)] == ["went", "goes", "go"]


def test_phrases_matches_and_neighbours_go_by_lemmas():
    assert [row["word"] for row in view("mouse go")] == ["Mice went", "mouse goes", "mice go"]
    assert list(view("mouse", "matches").rows()) == [("mice", 2), ("mouse", 1)]
    nearest = next(iter(view("go", "neighbours", window=1)))
    assert (nearest["word"], nearest["together"], nearest["count"]) == ("mouse", 3, 3)
    assert "lemma" in view("go", "neighbours").methods


def test_keywords_sum_a_frequency_list_under_its_lemmas(tmp_path):
    (listed := tmp_path / "list.txt").write_text("Went\t5\ngoes\t2\ncat\t9\n")
    rows = mapreduce.keywords(Text(TEXT), reference=listed, lemmas="en")
    assert [(x["count"], x["reference_count"]) for x in rows if x["word"] == "go"] == [(3, 7)]


def test_the_pages_show_the_forms_behind_a_lemma(user):
    counts = Page(user.get(f"/jobs/{user.count(text=TEXT, lemmas='en')}"))
    assert "mice, mouse" in counts.texts(".forms")
    lines = Page(user.get(counts.link("mouse")))
    assert Page(user.get(lines.link("Forms"))).rows("Matches") == [["mice", "2"], ["mouse", "1"]]


def test_a_lemma_is_shown_after_its_elided_article():
    text = Text("L'homme et les hommes")
    for sort in ("text", "left"):
        rows = mapreduce.concordance("homme", text, lemmas="fr", sort=sort)
        assert [(row["left"], row["word"]) for row in rows] == [
            ("L'", "homme"),
            ("L'homme et les ", "hommes"),
        ]


FOUND = "They found it, and found more. We find that he founded it. She went, and goes on."


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("found", ["found", "found", "find", "founded"]),
        ('"found"', ["found", "found"]),
        ("[found]", ["founded"]),
        ("“Went”", ["went"]),
        ('and "go*"', ["and goes"]),
    ],
)
def test_a_query_can_mean_a_form_a_lemma_or_both(typed, words):
    assert [row["word"] for row in mapreduce.concordance(typed, Text(FOUND), lemmas="en")] == words


def test_each_link_opens_as_many_lines_as_its_count(user):
    counts = Page(user.get(f"/jobs/{user.count(text=FOUND, lemmas='en')}"))
    assert "A lemma comes from the word alone" in counts.text()
    assert Page(user.get(counts.link("found"))).texts(".line mark") == ["founded"]
    lines = Page(user.get(counts.link("go")))
    for page in (lines, Page(user.get(lines.link("Forms")))):
        assert Page(user.get(page.link("went"))).texts(".line mark") == ["went"]


def test_a_job_with_the_old_english_lemmas_offers_a_recount(user):
    job = user.count(text=FOUND, lemmas="en")
    assert not Page(user.get(f"/jobs/{job}")).link("Count it again")
    summary = user.job(job).folder / "result" / "summary.json"
    stored = json.loads(summary.read_text())
    del stored["versions"]["lemminflect"]
    summary.write_text(json.dumps(stored))
    assert Page(user.get(f"/jobs/{job}")).link("Count it again")
