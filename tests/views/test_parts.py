"""Any view of any part or grouping of one job is that view of a job that counted only that."""

import csv
import json
import pickle
import random
from io import BytesIO, StringIO
from urllib.parse import urlencode

import pyarrow as pa
import pyarrow.parquet
import pytest

import mapreduce
from tests.web.pages.reading import Page
from tests.web_support import job_id_in, until

WORDS = ["war", "peace", "mexico", "the", "of", "Went", "goes", "кит"]


def speeches(count):
    chance = random.Random(count)
    for _ in range(count):
        yield {
            "party": chance.choice(["Whig", "Tory", "Free Soil", ""]),
            "date": f"{chance.choice([1848, 1850, 1901])}-0{chance.randint(1, 9)}-11",
            "speech": " ".join(chance.choices(WORDS, k=chance.randint(1, 12))),
        }


def as_csv(rows):
    writer = csv.DictWriter(text := StringIO(), list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


ROWS = list(speeches(120))
PARTS = [
    {"where": ["party=Whig"]},
    {"where": ["PARTY!=Whig", "party!=(none)"], "group_by": "date.year"},
    {"where": ["party=Whig", "party=", "date.year=1850"]},
    {"group_by": "party"},
]
OF_A_WORD = {"lines": "concordance", **{x: x for x in ("trend", "neighbours", "positions")}}


def views(word_view, count_view):
    found = {name: list(word_view(name)) for name in OF_A_WORD}
    return found | {name: list(count_view(name)) for name in ("words", "terms", "summary")}


def counted_anew(path, **options):
    return views(
        lambda name: mapreduce.concordance("war", path, table=name, **options),
        mapreduce.count(path, by_document=True, **options).table,
    )


@pytest.fixture(params=["csv", "jsonl", "parquet"])
def table(request, tmp_path):
    path = tmp_path / f"speeches.{request.param}"
    if request.param == "parquet":
        pyarrow.parquet.write_table(pa.Table.from_pylist(ROWS), path, row_group_size=50)
    else:
        lines = "\n".join(json.dumps({x: row[x] for x in row if row[x]}) for row in ROWS)
        path.write_text(as_csv(ROWS) if request.param == "csv" else lines, encoding="utf-8")
    return path


@pytest.mark.parametrize("part", PARTS, ids=str)
def test_a_part_of_a_result_is_what_a_new_count_gives(table, part):
    result = mapreduce.count(table, n=3)
    assert counted_anew(table, **part) == views(
        lambda name: mapreduce.concordance("war", result, table=name, **part),
        lambda name: result.table(name, **part),
    )


@pytest.mark.parametrize("options", [{"lemmas": "en"}, {"ngram": 2}, {"range": True, "top": 3}])
def test_a_part_keeps_the_counts_options(tmp_path, options):
    (path := tmp_path / "speeches.csv").write_text(as_csv(ROWS), encoding="utf-8")
    part = mapreduce.count(path, group_by="party", **options).part(**PARTS[1])
    anew = mapreduce.count(path, **options, **PARTS[1])
    assert list(part.table("dispersion")) == list(anew.table("dispersion")) != []


def test_a_part_of_a_data_frame_has_the_words_of_its_rows():
    result = mapreduce.count_text(pa.Table.from_pylist(ROWS), field="speech")
    whigs = result.part("party=Whig")
    said = [row for row in ROWS if row["party"] == "Whig"]
    assert whigs["mexico"] == sum(row["speech"].split().count("mexico") for row in said)
    assert result.part("party=Whig").counted is whigs.counted
    assert dict(pickle.loads(pickle.dumps(result))) == dict(result)
    for line in mapreduce.concordance("war", whigs, group_by="date.year", show="party"):
        row = ROWS[line["row"] - 1]
        assert (line["party"], line["date.year"]) == (row["party"], row["date"][:4])
    keywords = mapreduce.keywords(result, where="party=Whig")
    assert keywords.about["total_words"] == whigs.total_words
    assert keywords.about["reference_total_words"] == result.total_words - whigs.total_words


def test_a_mistake_in_a_part_is_named(table):
    result = mapreduce.count(table)
    with pytest.raises(mapreduce.OptionError, match=r"no field called 'side'.*date\.year"):
        result.part(group_by="side")
    nothing = result.part("party=Wig", "date")
    assert "Free Soil, Tory, Whig" in nothing.notes[0]
    found = views(lambda name: mapreduce.concordance("war", nothing, table=name), nothing.table)
    assert found["lines"] == found["words"] == found["terms"] == found["trend"] == []


def answer(user, address, **arguments):
    address += f"?{urlencode(arguments, doseq=True)}" if arguments else ""
    until(lambda: user.get(address).status_code != 202)
    return user.get(address)


@pytest.mark.parametrize("small_bytes", [10**9, 0], ids=["in the request", "in the queue"])
def test_every_view_of_the_api_takes_a_part(user, tmp_path, monkeypatch, small_bytes):
    monkeypatch.setattr("mapreduce.web.parts.SMALL_BYTES", small_bytes)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "speeches.csv").write_text(as_csv(ROWS), encoding="utf-8", newline="")
    job, part = user.count({"speeches.csv": as_csv(ROWS)}), PARTS[1]

    def rows(name, **more):
        body = answer(user, f"/api/jobs/{job}/{name}", limit=1000, **part, **more).json
        keys = ("lines", "documents", "neighbours", "positions", "words", "terms", "summary")
        return next(body[key] for key in keys if key in body)

    found = views(lambda name: rows(OF_A_WORD[name], word="war"), rows)
    assert found == counted_anew("speeches.csv", **part)
    assert answer(user, f"/api/jobs/{job}/words", where="side=1").status_code == 400
    assert job == user.app.extensions["jobs"].newest()[0].id


@pytest.mark.parametrize(
    "asked",
    [
        {"where": "party=Whig"},
        {"group_by": "party", "group": "Whig", "where": "date.year=1850"},
        {"group_by": "party", "group": "(none)", "against": "Tory"},
    ],
)
def test_each_side_of_keywords_names_the_part_that_has_its_lines(user, asked):
    job = f"/api/jobs/{user.count({'speeches.csv': as_csv(ROWS)})}"
    keywords = user.get(f"{job}/keywords", query_string=asked).json
    [row] = [row for row in keywords["words"] if row["word"] == "mexico"]
    for side, column in ("source", "count"), ("reference", "reference_count"):
        lines = answer(user, f"{job}/concordance", word="mexico", where=keywords["parts"][side])
        assert lines.json["total"] == row[column] > 0


def test_a_grouped_job_of_files_keeps_its_documents_and_its_other_fields(user):
    sheet = (
        BytesIO(b"file,Author,born\na,Poe,19 January 1809\nb,Poe,\nc,Eliot,1819-11-22\n"),
        "s.csv",
    )
    files = {"a.txt": "war war", "b.txt": "war", "c.txt": "war and peace"}
    job = f"/api/jobs/{user.count(files, metadata=sheet, group_by='author')}"

    def trend(**part):
        rows = answer(user, f"{job}/trend", word="war", order="text", **part).json["documents"]
        return {row["document"]: row["count"] for row in rows}

    assert trend() == {"Eliot": 1, "Poe": 3}
    assert trend(group_by="") == {"a.txt": 2, "b.txt": 1, "c.txt": 1}
    for grouping, names in ("", [*files]), ("?group_by=author", ["Eliot", "Poe"]):
        listed = user.get(f"{job}/by-document{grouping}").json["documents"]
        page = Page(user.get(f"{job.removeprefix('/api')}/by-document{grouping}"))
        assert [row["document"] for row in listed] == page.texts("tbody th") == names
    assert trend(group_by="born.year") == {"1809": 2, "1819": 1, "(none)": 1}
    assert trend(where="document=b.txt") == {"Poe": 1}
    fields = {x["name"]: x["values"] for x in user.get(f"{job}/fields").json["fields"]}
    assert (fields["Author"], fields["born.year"]) == (["Eliot", "Poe"], ["1809", "1819"])
    lines = answer(user, f"{job}/concordance", word="peace", show="born", format="csv").text
    assert lines.splitlines()[1] == "c.txt,war and ,peace,,Eliot,1819-11-22"


def test_a_dropped_sheet_is_metadata_until_that_is_undone(user):
    files = {"10.txt": "war", "2.txt": "war war", "s.csv": "file,author\n2,Poe\n1O,Poe\n"}
    job = user.count(files)
    page = Page(user.get(f"/jobs/{job}?group_by=author"))
    assert [row[:2] for row in page.rows("Groups")] == [["Poe", "2"], ["(none)", "1"]]
    assert all(name in page.text(".notice") for name in ("s.csv", "10.txt", "1O"))
    assert [document.name for document in user.job(job).stored.documents][:2] == ["2.txt", "10.txt"]
    undo = page.tree.css_first(".notice form")
    sent = {x.attributes["name"]: x.attributes["value"] or "" for x in undo.css("input")}
    again = user.client.post(undo.attributes["action"], data=sent)
    assert user.wait(job_id_in(again.location)).stored["poe"] == 2


def test_a_part_is_chosen_from_lists_and_kept_from_link_to_link(user):
    job = f"/jobs/{user.count({'speeches.csv': as_csv(ROWS)})}"
    offered = [x.attributes["value"] for x in Page(user.get(job)).tree.css(".part option")]
    assert {"party=Whig", "date.year=1850", "party", "date.year"} <= {*offered}
    page = Page(user.get(f"{job}?where=party=Whig&where=&group_by=date.year"))
    for link in ("1850", "Timing", "Documents", "Explore", "Counts", "mexico"):
        page = Page(user.get(page.link(link)))
    said = [x["speech"] for x in ROWS if x["party"] == "Whig" and x["date"].startswith("1850")]
    assert f"occurs {' '.join(said).count('mexico')} times" in page.text()
    assert all("1850" in name for name in page.texts(".lines th"))
    assert "Show the whole job" in Page(user.get(f"{job}?group_by=side"), 400).text(".notice")


def test_each_of_many_groups_links_to_its_own_lines(user):
    rows = "year,text\n" + "".join(f"{1500 + n % 400},war n{n % 400}\n" for n in range(800))
    job = f"/jobs/{user.count({'years.csv': rows})}"
    trend = Page(user.get(f"{job}/trend?word=war&group_by=year&page=14"))
    lines = Page(user.get(trend.link("1833")))
    assert [line.split()[-1] for line in lines.texts(".line")] == ["n333", "n333"]
