"""Views of a table: its rows, and the groups of one of its fields."""

import json
from io import BytesIO

import numpy as np
import pytest
from click.testing import CliRunner

import mapreduce
from mapreduce.api import session
from mapreduce.cli import lexmill
from mapreduce.views.concordance import Concordance
from tests.web.pages.reading import Page
from tests.web_support import until

TABLE = """year,party,text
2001,Whig,tariffs rise and war
999,Tory,peace and tariff
2001,Tory,war war
1000,Whig,peace at last
"""


@pytest.fixture
def table(tmp_path):
    (path := tmp_path / "speeches.csv").write_text(TABLE)
    return path


def test_a_line_names_its_row_and_never_leaves_it(table):
    rows = [(x["left"], x["right"], x["row"]) for x in mapreduce.concordance("peace", table)]
    assert rows == [("", " and tariff", 2), ("", " at last", 4)]
    assert not len(mapreduce.concordance("war peace", table))
    near = mapreduce.concordance("tariff", table, table="neighbours")
    assert {row["word"] for row in near} == {"peace", "and"}


def test_the_survey_finds_no_phrase_across_rows(tmp_path):
    (path := tmp_path / "rows.csv").write_text("id,text\n" + "1,b a b a\n" * 30_000)
    with session({}) as job:
        found = Concordance("a b", job.count([path]), job.context)
        every, surveyed = (
            np.concatenate(list(find(range(found.total))))
            for find in (found.places, found.surveyed_places)
        )
    assert every[:, 1].tolist() == surveyed[:, 1].tolist() == list(range(2, 8 * 30_000, 8))


def test_a_trend_by_a_field_is_in_that_fields_order(table):
    trend = mapreduce.concordance("tariff*", table, table="trend", group_by="year")
    assert [(x["document"], x["count"], x["words"], x["offset"]) for x in trend] == [
        *(("999", 1, 3, 1), ("1000", 0, 3, 0), ("2001", 1, 6, 0))
    ]


@pytest.mark.parametrize("flags", ["--where party=Tory", "--group-by party --group Tory"])
def test_keywords_of_some_rows_against_the_others(table, flags):
    done = CliRunner().invoke(lexmill, ["keywords", str(table), "--format=json", *flags.split()])
    answer = json.loads(done.stdout)
    counts = sides(answer["words"])
    assert (answer["total_words"], answer["reference_total_words"]) == (5, 7)
    assert (counts["war"], counts["last"], counts["tariff"]) == ((2, 1), (0, 1), (1, 0))


def sides(rows):
    return {row["word"]: (row["count"], row["reference_count"]) for row in rows}


def test_keywords_of_the_files_that_metadata_chooses(tmp_path):
    (folder := tmp_path / "texts").mkdir()
    for name, text in {"a.txt": "war war", "b.txt": "war peace"}.items():
        (folder / name).write_text(text)
    (fields := folder / "fields.csv").write_text("file,party\na.txt,Whig\nb.txt,Tory\n")
    for more in ({}, {"reference": folder / "b.txt"}):
        rows = mapreduce.keywords(folder, metadata=fields, where="party=Whig", **more)
        assert sides(rows) == {"war": (2, 1), "peace": (0, 1)}
    with pytest.raises(mapreduce.InputError, match="no words in “party=whig”"):
        mapreduce.keywords(folder, metadata=fields, where="party=whig")


def test_a_sum_keeps_the_fields_order_and_mixes_no_fields(table):
    whigs, tories = (
        mapreduce.count(table, group_by="year", where=f"party={x}") for x in ("Whig", "Tory")
    )
    assert [row[:2] for row in (whigs + tories).table("documents").rows()] == [
        *(("999", 3), ("1000", 3), ("2001", 6))
    ]
    mixed = whigs + mapreduce.count(table, group_by="party")
    assert (mixed.postings, mixed["war"]) == (None, 4)
    assert "different fields" in mixed.notes[-1]


def test_the_range_shows_on_the_page_and_in_the_api(user):
    job = user.count({"speeches.csv": TABLE}, range="on")
    [row] = Page(user.get(f"/jobs/{job}?q=war&sort=word")).rows("Word counts")
    assert row[1:4] == ["war", "3", "2"]
    words = user.get(f"/api/jobs/{job}/words?q=war").json["words"]
    assert words == [{"word": "war", "count": 3, "range": 2}]


def test_a_long_trend_has_even_labels_and_the_last(user):
    rows = "year,text\n" + "".join(f"FY{year},war\n" for year in range(1985, 2013))
    job = user.count({"years.csv": rows}, group_by="year")
    axis = Page(user.get(f"/jobs/{job}/trend?word=war")).chart("Trend by year")["layout"]["xaxis"]
    assert axis["tickvals"] == [*range(0, 25, 2), 27]


def answer_to(user, address):
    until(lambda: user.get(address).status_code != 202)
    return user.get(address)


@pytest.mark.parametrize(
    ("options", "query", "war"),
    [
        ({}, "where=party=Tory", (2, 1)),
        ({}, "where=party=Tory&where=year=999", (0, 3)),
        ({"group_by": "party"}, "where=party=Tory", (2, 1)),
        ({"group_by": "year"}, "where=party=Tory", (2, 1)),
        ({"where": "party=Tory"}, "", (2, 1)),
        ({"where": "party=Tory"}, "where=party=Whig", (1, 2)),
        ({"where": "party=Tory"}, "where=year=999", (0, 2)),
    ],
)
def test_the_api_compares_some_rows_with_the_others(user, options, query, war):
    job = user.count({"speeches.csv": TABLE}, **options)
    answer = answer_to(user, f"/api/jobs/{job}/keywords?{query}").json
    assert sides(answer["words"])["war"] == war


def test_the_page_compares_the_files_that_metadata_chooses(user):
    fields = BytesIO(b"file,year,party\na.txt,1,Whig\nb.txt,1,Tory\n"), "fields.csv"
    job = user.count({"a.txt": "war war", "b.txt": "war peace"}, metadata=fields, group_by="year")
    page = Page(answer_to(user, f"/jobs/{job}/keywords?where=party=Whig"))
    assert page.rows("Typical of the source")[0][:3] == ["war", "2", "1"]
    assert "year, party" in answer_to(user, f"/jobs/{job}/keywords?where=side=Whig").text


def test_the_pages_go_by_the_groups(user):
    job = f"/jobs/{user.count({'speeches.csv': TABLE}, group_by='year')}"
    trend = Page(user.get(f"{job}/trend?word=war&compare=peace"))
    assert trend.chart("Trend by year")["data"][0]["x"] == [999, 1000, 2001]
    lines = Page(user.get(f"{job}/concordance?word=last"))
    assert lines.texts(".lines th > *") == ["1000", "row 4"]
    keywords = Page(user.get(f"{job}/keywords?group=2001&against=999"))
    assert keywords.rows("Typical of the source")[0][:3] == ["war", "3", "0"]
    assert Page(user.get(f"{job}/dispersion")).rows("Each word's spread")[0][3] == "1"


def test_files_are_grouped_by_their_metadata_and_one_may_lack_the_field(tmp_path):
    (folder := tmp_path / "texts").mkdir()
    for name, text in {"a.txt": "war war", "b.txt": "war", "c.txt": "war and peace"}.items():
        (folder / name).write_text(text)
    (fields := tmp_path / "fields.csv").write_text("file,year\na.txt,1999\nb.txt,1999\nc.txt,\n")
    trend = mapreduce.concordance("war", folder, table="trend", metadata=fields, group_by="year")
    assert [(row["count"], row["words"]) for row in trend] == [(3, 3), (1, 3)]
