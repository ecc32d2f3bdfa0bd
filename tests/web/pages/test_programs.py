"""Jobs in plain Python on the web: those that ship, the operator's, and the lessons."""

import os

import pytest

from tests.web.pages.reading import Page, number
from tests.web_support import User, job_id_in, until

LENGTHS = '''"""How many lines have each length."""
def mapper(name, line):
    yield len(line), 1

def reducer(length, ones):
    yield length, sum(ones)
'''
FILES = {"a.txt": "the mill\nthe wheel\n" * 50, "b.txt": "the <b>\n"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jobs")
    (folder / "lengths.py").write_text(LENGTHS)
    (folder / "wrong.py").write_text("import json\ndef mapper(name, line):\n    json.loads(line)\n")
    (folder / "years.py").write_text("def mapper(name, row):\n    yield str(row['year']), 1\n")
    (folder / "pairs.py").write_text("def mapper(name, line):\n    yield tuple(line.split()), 1\n")
    return folder


@pytest.fixture(scope="module")
def app(make_shared_app, folder):
    return make_shared_app(jobs=folder)


def test_the_form_offers_shipped_jobs_and_the_operators_and_counts_words_by_default(user):
    page = Page(user.get("/"))
    assert page.fields()["job"] == ""
    offered = page.texts("#job option")
    assert "lengths: How many lines have each length." in offered
    assert "inverted_index: Which documents have each word." in offered


def test_a_visitor_can_only_name_a_job_that_is_offered(user, folder):
    for name in (str(folder / "lengths.py"), "../jobs/lengths", "lengths.py", "__init__", LENGTHS):
        assert "must be one of" in Page(user.post("/", text="a", job=name), 400).text("#job-help")


def test_a_shipped_job_has_its_result_download_timing_and_working(user):
    address = user.post("/", FILES, job="inverted_index", n="2").location
    job = user.wait(job_id_in(address), "timing")
    page = Page(user.get(address))
    assert dict(page.rows("Pairs"))["the"].replace(" ", "") == '["a.txt","b.txt"]'
    with user.get(page.link("Download pairs.tsv")) as download:
        assert [line.split("\t") for line in download.text.splitlines()] == page.rows("Pairs")
    assert user.get(f"/api/jobs/{job.id}/pairs?offset=1&limit=1").json["pairs"][0]["key"] == "mill"

    timing = Page(user.get(f"/jobs/{job.id}/timing"))
    assert "Processes, N = 2" in timing.figures()
    assert job.timing.verdict() in timing.text()
    how = Page(user.get(f"/jobs/{job.id}/how"))
    assert sum(number(row[1]) for row in how.rows("Map tasks")) == 202


def test_follow_stays_with_the_job_and_its_own_splits(user):
    text = "".join(f"{'x' * n}\n" * (20 - n) for n in range(1, 20))
    job = user.count(text=text, job="lengths", n="2", reducers="3")
    first = Page(user.get(f"/jobs/{job}/how"))
    assert first.text(".code").startswith("def mapper")
    until(lambda: user.get(f"/jobs/{job}/how?follow=19").status_code != 202)
    page = Page(user.get(f"/jobs/{job}/how?follow=19"))
    assert "The mapper yields it 1 time" in page.text(".journey")
    assert [page.rows(x) for x in ("Splits", "The shuffle")] == [
        first.rows(x) for x in ("Splits", "The shuffle")
    ]
    assert user.get(f"/api/jobs/{job}/trace?follow=19").json["followed"] == {"19": 1}


def test_a_key_is_found_on_its_page(user):
    job = user.count(text="\n".join("x" * n for n in range(1, 121)), job="lengths")
    for key, found in (("1", "1"), ("77", "77"), ("120", "120"), ("999", "")):
        assert Page(user.get(f"/jobs/{job}/pairs?key={key}")).text("mark") == found


@pytest.mark.parametrize(
    ("job", "found"),
    [
        ("word_count", {"Alice": "alice", "don’t": "don't", "ALI": "alice", "!": ""}),
        ("pairs", {"Alice": '["Alice", "don’t"]', "al": '["al", "b"]', "b": ""}),
    ],
)
def test_find_takes_a_word_as_it_is_written_and_a_tuples_first_part(user, job, found):
    url = "/jobs/" + user.count(text="Alice don’t\nal b", job=job) + "/pairs"
    assert {x: Page(user.get(url, query_string={"key": x})).text("mark") for x in found} == found


def test_a_mapper_gets_a_tables_rows(user):
    job = user.wait(user.submit({"t.csv": "year,text\n1851,a whale\n1813,a ball\n"}, job="years"))
    assert job.error is None
    assert [pair.key for pair in job.pairs.page(0, 9)] == ["1813", "1851"]
    assert user.wait(job.id, "timing").work["timing"].error is None


def test_a_shipped_job_takes_the_chosen_column_of_a_table(user):
    table = {"t.csv": "title,text\nMoby,a whale\n"}
    job = user.job(user.count(table, job="inverted_index", field="title"))
    assert [pair.key for pair in job.pairs.page(0, 9)] == ["moby"]


def test_a_mistake_shows_its_line_but_no_folder_of_the_server(user):
    job = user.wait(user.submit(text="a", job="wrong"))
    page = Page(user.get(f"/jobs/{job.id}"))
    assert "json.loads(line)" in page.text(".traceback")
    assert "wrong.py" in job.error
    assert os.sep not in job.error


def test_an_option_that_a_job_cannot_honour_is_refused(user):
    refusal = user.post("/", text="a", job="lengths", top="1")
    assert "cannot take “Top”" in Page(refusal, 400).text("#top-help")
    refusal = user.post("/", text="a", job="lengths", backend="services")
    assert "only count words" in Page(refusal, 400).text("#backend-help")


def test_with_no_combiner_the_shuffle_grows_and_one_reducer_gets_the(user):
    first = user.count(FILES, n="1", stopwords="en")
    address = user.post(f"/jobs/{first}/timing/lessons/no-combiner").location
    assert user.wait(job_id_in(address)).error is None
    told = Page(user.get(address)).text(".notice, .skew")
    assert "202 pairs went through the shuffle" in told
    assert "“the” alone brought it 101" in told
    assert User(user.app).post(f"/jobs/{first}/timing/lessons/no-combiner").status_code == 403


def test_a_backup_task_overtakes_a_straggler(user):
    first = user.count(FILES, n="1")
    address = user.post(f"/jobs/{first}/timing/lessons/straggler").location
    assert dict(user.wait(job_id_in(address)).stored) == dict(user.job(first).stored)
    page = Page(user.get(address))
    assert page.texts(".box.backed-up b") == ["Map 1"]
    assert "lagged, so a backup task began" in page.text()
    assert "Overtaken" in [row[-1] for row in page.rows("This timeline as a table")]


def test_the_three_ways_to_count_stand_side_by_side(user):
    job = user.count(FILES | {"t.csv": "year,text\n1851,a whale\n"}, n="2", top="3", ngram="2")
    address = user.post(f"/jobs/{job}/timing/gil").location
    assert user.wait(job, "gil").work["gil"].error is None
    assert "larger text" not in Page(user.get(address)).text(".verdicts")
    ways = user.get(f"/api/jobs/{job}/gil").json["ways"]
    assert [way["on"] for way in ways.values()].count("processes") == 1
    rows = Page(user.get(address)).rows("Three ways to count")
    assert {row[0]: row[3] for row in rows} == {x: f"{ways[x]['speedup']:.2f}×" for x in ways}


@pytest.mark.parametrize("on", ["threads", "processes"])
@pytest.mark.thorough
def test_an_endless_job_is_stopped_and_the_next_count_runs(make_app, tmp_path, on):
    (tmp_path / "endless.py").write_text("def mapper(name, line):\n    while True: pass\n")
    user = User(make_app(jobs=tmp_path, job_seconds=1))
    job = user.wait(job_id_in(user.post("/", text="a", job="endless", on=on).location))
    assert (job.state, "time limit of 1 seconds" in job.error) == ("failed", True)
    assert user.count(text="a")


@pytest.mark.parametrize("option", [{"reducers": "0"}, {"as": "pairs"}], ids=str)
def test_a_count_refuses_what_only_a_program_can_take(user, option):
    assert "job of your own" in Page(user.post("/", text="a", **option), 400).text()


def test_a_download_keeps_the_type_of_its_keys(user):
    job = user.count(text="abc\nabc\n", job="lengths")
    with user.get(f"/jobs/{job}/pairs.jsonl") as download:
        assert download.text == '{"key": 3, "value": 2}\n'
