"""What a visitor and a program see while a view waits for a runner's pass over the text."""

import pytest

from mapreduce.progress import Progress
from mapreduce.queue import work
from mapreduce.queue.lane import Lane
from mapreduce.web.context import find_job
from mapreduce.web.scans import kept_answer
from tests.queue.test_lane import take
from tests.web.pages.reading import Page
from tests.web_support import User


@pytest.fixture
def jobs(visitor):
    return visitor.app.extensions["jobs"]


@pytest.fixture
def visitor(idle_app):
    """Somebody who has a job's link but does not own it, on an app with a view that scans."""
    app = idle_app()

    @app.get("/jobs/<job_id>/lines")
    @app.get("/api/jobs/<job_id>/lines")
    def lines(job_id):
        return (kept_answer(find_job(job_id), {"word": "a"}) / "lines").read_text()

    return User(app)


@pytest.fixture
def job(visitor, jobs):
    job_id, lane = User(visitor.app).submit(text="a"), Lane(jobs, "count")
    claim, job = take(jobs, lane), jobs.get(job_id)
    words = work.count(job, claim, work.context_for(job, jobs.settings, Progress()))
    lane.finish(claim, "done", total_words=words)
    return jobs.get(job_id)


def press(user, page, selector):
    form = page.tree.css_first(selector)
    fields = {x.attributes["name"]: x.attributes["value"] for x in form.css("input")}
    return user.client.post(form.attributes["action"], data=fields).location


def test_a_visitor_waits_cancels_tries_again_and_gets_the_answer(visitor, jobs, job):
    address = f"/jobs/{job.id}/lines?page=2"
    waiting = Page(visitor.get(address), 202)
    assert "Place 1 in the queue" in waiting.text(".working")
    assert press(visitor, waiting, ".working form") == address
    assert jobs.get(job.id).work["timing"].state == "queued"

    for _ in range(2):  # Looking again does not start it again.
        cancelled = Page(visitor.get(address), 409)
    assert press(visitor, cancelled, "main form") == address
    assert visitor.get(address).status_code == 202

    claim = take(jobs, lane := Lane(jobs, "count"))
    (job.folder / claim.name).mkdir()
    (job.folder / claim.name / "lines").write_text("found")
    lane.finish(claim, "done")
    assert visitor.get(address).text == "found"


def test_a_program_is_told_of_a_failure_once(visitor, jobs, job):
    address = f"/api/jobs/{job.id}/lines"
    assert visitor.get(address).json["state"] == "queued"
    lane = Lane(jobs, "count")
    lane.finish(take(jobs, lane), "failed", "It went wrong.")
    failed = visitor.get(address)
    assert (failed.status_code, failed.json["message"]) == (409, "It went wrong.")
    assert visitor.get(address).status_code == 202


def test_without_the_key_only_ones_own_scan_can_be_cancelled(visitor, job):
    name = visitor.get(f"/api/jobs/{job.id}/lines").json["work"]

    def cancel(which, address="127.0.0.1"):
        path = f"/api/jobs/{job.id}/cancel?work={which}"
        return visitor.client.post(path, environ_base={"REMOTE_ADDR": address}).status_code

    refused = [cancel(name, "127.0.0.2"), cancel("timing"), cancel(""), cancel("nothing")]
    assert refused == [403, 403, 403, 404]
    assert cancel(name) == 200
    assert visitor.job(job.id).work[name].state == "cancelled"
