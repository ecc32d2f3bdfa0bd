"""What was stored stays: across releases, until its owner or the operator deletes it."""

import json
import shutil
import sqlite3
import subprocess
import sys
import tarfile
import time
from contextlib import closing

import pytest

from mapreduce.queue.database import VERSION
from mapreduce.queue.lane import Lane
from mapreduce.queue.table import JobTable
from mapreduce.results.store import FORMAT_VERSION
from mapreduce.settings import Settings
from tests.queue.make_stored_data import FIXTURES, KEY
from tests.web.pages.reading import Page
from tests.web_support import User, until

RELEASED = FIXTURES / "table-1-result-1.tar.gz"


def unpacked(archive, folder):
    with tarfile.open(archive) as packed:
        packed.extractall(folder, filter="data")
    return folder


@pytest.fixture
def data(tmp_path):
    return unpacked(RELEASED, tmp_path / "data")


def by_name(data, **settings):
    return {job.name: job for job in JobTable(Settings(data_dir=data, **settings)).newest()}


def lexmill(*arguments):
    command = [sys.executable, "-m", "mapreduce", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=240)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("archive", sorted(FIXTURES.iterdir()), ids=lambda path: path.name)
def test_a_data_folder_of_any_release_opens(make_app, tmp_path, archive):
    user = User(make_app(data_dir=unpacked(archive, tmp_path)))
    jobs = {job["name"]: job for job in user.get("/api/jobs", headers=KEY).json["jobs"]}
    files, crawl = (f"/jobs/{jobs[name]['id']}" for name in ("files", "crawl"))

    assert user.get(f"{files}/FileForOutput.txt").text.endswith("\nthe\t2\nwhale\t2\nкит\t2\n")
    documents = user.get(f"/api{files}/documents").json["documents"]
    assert [(row["name"], row["words"]) for row in documents] == [
        ("книга.txt", 5),
        ("page.html", 2),
        ("cut.pdf", 0),
    ]
    assert user.get(f"/api{files}/concordance?word=кит").json["total"] == 2
    assert user.get(f"/api{files}/timing").json["counts_equal"]
    assert len(user.get(f"/api{files}/curve").json["points"]) == 2
    assert user.get(f"/api{crawl}/crawl").json["keywords"] == {"whale": 2}
    for page in (files, f"{files}/timing", f"{files}/how", f"{files}/documents", f"{crawl}/crawl"):
        assert user.get(page).status_code == 200, page

    assert "cut.pdf" in jobs["failed"]["error"]
    assert jobs["cancelled"]["state"] == "cancelled"
    assert dict(user.wait(jobs["queued"]["id"]).stored) == {"Still": 2, "waiting": 1}
    again = user.client.post(f"/api{files}/rerun?keep_case=1", headers=KEY).json
    assert user.wait(again["id"]).stored["Кит"] == 1


@pytest.mark.parametrize("name", ["rows", "described"])
def test_a_job_without_its_fields_keeps_its_groups_and_offers_a_recount(make_app, tmp_path, name):
    """Result format 2 has a table here, and files with metadata. Both are grouped by year."""
    data = unpacked(FIXTURES.with_name("fields-in-result-2.tar.gz"), tmp_path)
    user, job = User(make_app(data_dir=data)), f"/jobs/{by_name(data)[name].id}"
    user.client.environ_base["HTTP_X_LEXMILL_KEY"] = KEY["X-Lexmill-Key"]

    def wars(job, **part):
        return user.get(f"/api{job}/concordance", query_string={"word": "war"} | part).json

    assert [line["year"] for line in wars(job)["lines"]][:2] == ["2001", "2001"]
    assert wars(job)["total"] == wars(job, group_by="")["total"] == 3
    assert wars(job, where="year=999")["total"] == (name == "described")
    assert "Recount" in wars(job, where="party=Tory")["message"]
    until(lambda: user.get(f"/api{job}/keywords?where=party=Tory").status_code == 200)

    for address, status in (job, 200), (f"{job}?where=party=Tory", 400):
        assert "A recount lets you" in Page(user.get(address), status).text()
    again = user.client.post(f"/api{job}/rerun").json["id"]
    assert wars(f"/jobs/{user.wait(again).id}", where="party=Tory")["total"] == 2


def test_work_that_a_version_1_table_had_under_way_goes_on_in_the_same_order(data):
    with closing(sqlite3.connect(data / "jobs.sqlite")) as table, table:
        table.execute("UPDATE tasks SET state = 'queued' WHERE kind = 'curve'")
        table.execute("UPDATE tasks SET state = 'running', lane = 'crawl-1' WHERE queue = 'crawl'")
        before = table.execute("SELECT job, kind, state FROM tasks").fetchall()
    jobs = by_name(data)
    after = [(job.id, name, work.state) for job in jobs.values() for name, work in job.work.items()]
    assert sorted(after) == sorted(before)
    assert (jobs["queued"].count.place, jobs["files"].work["curve"].place) == (1, 2)
    assert (jobs["files"].count.kind, jobs["crawl"].count.kind) == ("count", "crawl")
    Lane(JobTable(Settings(data_dir=data)), "crawl-1").recover(crashed=True)
    assert by_name(data)["crawl"].state == "queued"


@pytest.mark.parametrize("command", [["serve", "--port=0"], ["jobs", "list"]])
def test_a_table_from_a_newer_release_is_refused_untouched(data, command):
    with closing(sqlite3.connect(data / "jobs.sqlite")) as table:
        table.execute(f"PRAGMA user_version = {VERSION + 1}")
    before = contents(data)
    refusal = lexmill(*command, "--data-dir", data)
    assert refusal.returncode == 1
    assert "newer release" in refusal.stderr
    assert "Traceback" not in refusal.stderr
    assert contents(data) == before


def test_a_result_from_a_newer_release_is_refused_untouched(make_app, data):
    job = by_name(data)["files"]
    summary = job.folder / "result" / "summary.json"
    newer = json.loads(summary.read_text()) | {"format_version": FORMAT_VERSION + 1}
    summary.write_text(json.dumps(newer))
    before = contents(job.folder)
    user = User(make_app(data_dir=data))
    for path in (f"/jobs/{job.id}", f"/api/jobs/{job.id}/words"):
        assert "newer Lexmill" in user.get(path).text
    assert contents(job.folder) == before


def test_a_damaged_table_is_named_and_not_replaced(data):
    (data / "jobs.sqlite").write_bytes(b"not a database" * 100)
    assert "jobs.sqlite cannot be opened" in lexmill("jobs", "list", "--data-dir", data).stderr
    assert (data / "jobs.sqlite").read_bytes() == b"not a database" * 100


def test_a_job_whose_files_are_gone_says_so_and_can_be_deleted(make_app, data):
    job = by_name(data)["files"]
    shutil.rmtree(job.folder)
    user = User(make_app(data_dir=data))
    assert "files are gone" in user.get(f"/api/jobs/{job.id}/words").json["message"]
    assert user.client.delete(f"/api/jobs/{job.id}", headers=KEY).status_code == 204


def test_only_a_retention_time_deletes_old_jobs_and_never_a_waiting_one(data):
    jobs = by_name(data)
    with closing(sqlite3.connect(data / "jobs.sqlite")) as table, table:
        table.execute("UPDATE jobs SET created = 0")
        table.execute("UPDATE work SET finished = 1 WHERE finished")
        table.execute("UPDATE work SET finished = ? WHERE kind = 'curve'", [time.time() - 86_400])

    for days, kept in ((None, set(jobs)), (1.5, {"files", "queued"}), (0.5, {"queued"})):
        JobTable(Settings(data_dir=data, retention_days=days)).sweep()
        assert set(by_name(data)) == kept
        assert set((data / "jobs").iterdir()) == {jobs[name].folder for name in kept}


def test_a_table_restored_from_an_older_backup_costs_no_result(data):
    job = by_name(data)["files"]
    with closing(sqlite3.connect(data / "jobs.sqlite")) as table, table:
        table.execute("DELETE FROM jobs")
    JobTable(Settings(data_dir=data)).sweep()
    assert (job.folder / "result").is_dir()


def test_a_folder_shared_with_other_things_keeps_them(tmp_path):
    (theirs := tmp_path / "incoming" / "letters").mkdir(parents=True)
    JobTable(Settings(data_dir=tmp_path)).sweep()
    assert theirs.is_dir()


def test_the_operator_lists_and_deletes_jobs(data):
    jobs = by_name(data)
    JobTable(Settings(data_dir=data)).rename(jobs["crawl"], "\x1b[2Jкит")
    rows = lexmill("jobs", "list", "--data-dir", data).stdout.splitlines()
    assert [row.split()[1] for row in rows[1:]] == ["queued", "cancelled", "failed", "done", "done"]
    assert rows[4].endswith("  \\x1b[2Jкит")

    mistyped = lexmill("jobs", "delete", jobs["files"].id, "nope", "--data-dir", data)
    assert (mistyped.returncode, jobs["files"].folder.exists()) == (1, True)
    assert lexmill("jobs", "delete", jobs["files"].id, "--data-dir", data).returncode == 0
    assert not jobs["files"].folder.exists()
    left = json.loads(lexmill("jobs", "list", "--format=json", "--data-dir", data).stdout)
    assert {job["id"] for job in left} == {job.id for job in jobs.values()} - {jobs["files"].id}


def test_listing_a_mistyped_folder_does_not_create_it(tmp_path):
    assert lexmill("jobs", "list", "--data-dir", tmp_path / "typo").returncode == 1
    assert not (tmp_path / "typo").exists()
