"""The job list, progress, and what an owner can do to a job."""

import gc
import re

import psutil
import pytest

from mapreduce.queue.job import Step, Work
from mapreduce.settings import Settings
from mapreduce.web import create_app
from mapreduce.web.pages import form
from mapreduce.web.pages.wording import ProgressBar, status_of
from tests.web.pages.reading import Page
from tests.web_support import User


def stop_running_jobs(user):
    """From now on, whatever is asked for stays in the queue."""
    user.app.extensions["supervisor"].stop()


def test_a_count_that_ends_soon_enough_opens_on_its_result(user, monkeypatch):
    monkeypatch.setattr(form, "PATIENCE", {"queued": 600, "running": 600})
    assert user.job(user.submit(text="a b a")).state == "done"


def test_the_list_shows_only_this_browsers_jobs_newest_first(user):
    User(user.app).count(text="other", name="Theirs")
    assert "no jobs" in Page(user.get("/jobs")).text()
    user.count({"one.txt": "a b c"})
    second = user.count(text="a", name="Second")
    page = Page(user.get("/jobs"))
    assert [row[:3] for row in page.rows("Jobs")] == [
        ["Second “a”", "Done", "1"],
        ["one.txt", "Done", "3"],
    ]
    assert page.link("Second") == f"/jobs/{second}"


def test_a_waiting_job_shows_its_place_and_moves_up_when_another_is_cancelled(tmp_path):
    user = User(create_app(Settings(data_dir=tmp_path)))
    stop_running_jobs(user)
    first, second = user.submit(text="a"), user.submit(text="b")
    for view in ("", "/timing", "/how", "/documents"):
        page = Page(user.get(f"/jobs/{second}{view}"))
        assert "Place 2 in the queue" in page.text(".working")
        assert page.tree.css("noscript meta[http-equiv=refresh]")
    assert "(place 2)" in Page(user.get("/jobs")).rows("Jobs")[0][1]

    cancelled = Page(user.get(user.post(f"/jobs/{first}/cancel").location))
    assert "cancelled" in cancelled.text(".notice")
    assert not cancelled.tree.css("meta[http-equiv=refresh]")
    assert user.get(f"/jobs/{first}/progress/count").status_code == 204
    assert user.get(f"/jobs/{second}/progress/count").json["detail"] == "Place 1 in the queue"


def test_cancelling_a_measurement_keeps_the_counts(tmp_path):
    user = User(create_app(Settings(data_dir=tmp_path)))
    try:
        url = f"/jobs/{user.wait(user.submit(text='a'), 'timing').id}"
    finally:
        stop_running_jobs(user)
    assert "Place 1" in Page(user.get(user.post(f"{url}/timing/curve").location)).text(".working")
    page = Page(user.get(user.post(f"{url}/cancel", kind="curve").location))
    assert "The measurement was cancelled" in page.text()
    assert "Speed-up" in page.figures()
    assert Page(user.get(url)).words() == [("a", 1)]


@pytest.mark.parametrize(
    ("step", "status"),
    [
        (Step("Counting", 512, 2048, "bytes"), ProgressBar("Counting", "512 bytes of 2 KiB", 0.25)),
        (
            Step("Crawling", 1200, None, "pages", "a\x1b"),
            ProgressBar("Crawling", r"1,200 pages · a\x1b"),
        ),
        (Step("Saving"), ProgressBar("Saving")),
    ],
)
def test_progress_is_put_in_words(step, status):
    assert status_of(Work("count", "running", None, step, None, False, 0.0, None)) == status


def test_a_job_can_be_renamed_and_deleted(user):
    url = f"/jobs/{user.count(text='a')}"
    assert "1 to 200 characters" in Page(user.post(f"{url}/manage", name=" "), 400).text(".help")
    assert (
        Page(user.get(user.post(f"{url}/manage", name="Ünï <b>").location)).text("h1") == "Ünï <b>"
    )
    assert "no jobs" in Page(user.get(user.post(f"{url}/delete").location)).text()
    assert "no such job" in Page(user.get(url), 404).text()


@pytest.mark.skipif(not hasattr(psutil.Process, "memory_maps"), reason="cannot list mapped files")
def test_no_page_keeps_a_deleted_jobs_words_on_the_disk(user):
    job = user.wait(user.count({"a.txt": "the old mill", "b.txt": "the new mill"}), "timing")
    pages = [f"/jobs/{job.id}"]
    gc.disable()
    try:
        for page in pages:
            links = re.findall(f'href="({pages[0]}/[^"?#.]*)"', user.get(page).text)
            pages += set(links) - set(pages)
        user.post(f"{pages[0]}/delete")
        assert not [file.path for file in psutil.Process().memory_maps() if job.id in file.path]
    finally:
        gc.enable()
    assert len(pages) > 8
    assert not job.folder.exists()


def test_a_rerun_starts_from_the_jobs_options_and_leaves_the_job_as_it_was(user):
    job = user.count(
        {"a.txt": "The the mill"}, keep_case="y", ignore="mill", n="3", **{"as": "text"}
    )
    address = Page(user.get(f"/jobs/{job}")).link("Rerun")
    form = Page(user.get(address))
    assert form.texts("[open] summary") == ["Words and phrases", "Filters", "Reading files"]
    fields = form.fields()
    assert "Rerun a.txt" in Page(user.post(address, **fields | {"n": "0"}), 400).text("h1")

    del fields["keep_case"]
    again = user.wait(user.post(address, **fields).location.rpartition("/")[2])
    assert again.options.chosen() == {"n": 3, "ignore": ("mill",), "as_": "text"}
    assert Page(user.get(f"/jobs/{again.id}")).words() == [("the", 2)]
    assert Page(user.get(f"/jobs/{job}")).words() == [("The", 1), ("the", 1)]


@pytest.mark.parametrize("action", ["cancel", "manage", "delete", "rerun", "timing/curve"])
def test_whoever_has_the_link_can_read_but_not_change(user, action):
    url, visitor = f"/jobs/{user.count(text='a')}", User(user.app)
    assert "its own browser" in Page(visitor.post(f"{url}/{action}", name="x"), 403).text()
    page = Page(visitor.get(url))
    assert page.words() == [("a", 1)]
    assert not page.tree.css(".job-actions")


def test_an_unknown_address_gets_a_page_with_a_way_on(user):
    assert Page(user.get("/nowhere"), 404).link("Start a new count") == "/"


def test_pastes_and_reruns_can_be_told_apart_in_the_list(user):
    first = user.count(text="Call me Ishmael.")
    user.count(text="It is a truth")
    user.post(f"/jobs/{first}/rerun", ngram="2", keep_case="y")
    assert Page(user.get("/jobs")).texts(".jobs th .quiet") == [
        "Rerun · “Call me Ishmael.” · Keep case · Phrase length: 2",
        "“It is a truth”",
        "“Call me Ishmael.”",
    ]


def test_a_double_click_on_delete_ends_at_the_list(user):
    url = f"/jobs/{user.count(text='a')}/delete"
    assert [user.post(url).location for _ in range(2)] == ["/jobs", "/jobs"]
