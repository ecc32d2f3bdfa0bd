"""Nothing accepted is lost: real processes, killed for real."""

import gzip
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import httpx
import psutil
import pytest

from mapreduce.settings import MIB
from tests.web_support import Server, User, until

REPEATS = 400_000
BOOK = {"book.txt": "call me ishmael me\n" * REPEATS}
REPORT = f"Total words: {4 * REPEATS}\nDistinct words: 3\n\n"
REPORT += f"me\t{2 * REPEATS}\ncall\t{REPEATS}\nishmael\t{REPEATS}\n"


def workers(server):
    return psutil.Process(server.process.pid).children()


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def stop_between_writes(runner, table):
    """Suspend a runner, but not inside a write to the table, which needs no GIL to end."""
    with closing(sqlite3.connect(table, timeout=60)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        runner.suspend()
        until(lambda: runner.status() == psutil.STATUS_STOPPED)


def state_of(server, job_id):
    return server.http.get(f"/api/jobs/{job_id}").json()


@pytest.mark.thorough
def test_fifty_kills_at_random_moments_lose_no_job_and_show_no_half_result(start_server):
    chance = random.Random(6)
    server = start_server()
    accepted = [server.wait(server.submit(BOOK)["id"])["id"]]

    def use(server):
        with suppress(httpx.TransportError):  # The server may die under us.
            accepted.append(server.submit(BOOK)["id"])
            for job_id in accepted[-4:]:
                download = server.http.get(f"/api/jobs/{job_id}/download")
                seen.add(download.text if download.status_code == 200 else download.status_code)

    seen, visitor = set(), ThreadPoolExecutor(1)
    for turn in range(50):
        # A new runner takes a while to load, so some kills have to wait for it to be at work.
        if aimed := turn % 4 == 0:
            accepted.append(server.submit(BOOK)["id"])
            server.wait(accepted[-1], ["running", "done"])
        visit = visitor.submit(use, server)
        time.sleep(chance.uniform(0, 0.03 if aimed else 0.25))
        victim = chance.choices(["runner", "worker", "everything"], [3, 0 if aimed else 4, 1])[0]
        if victim == "everything":
            kill(server.processes())
        elif victim == "runner":
            kill(server.runners())
        else:
            kill(workers(server)[turn % 2 :][:1])
        visit.result()
        if victim == "everything":
            server.close()
            server = start_server()

    ends = [server.wait(job_id) for job_id in accepted]
    for job in ends:
        if job["state"] == "done":
            assert server.http.get(f"/api/jobs/{job['id']}/download").text == REPORT
        else:
            assert "died 3 times" in job["error"]
    assert server.wait(server.submit(BOOK)["id"])["state"] == "done"
    assert seen <= {REPORT, 409}


@pytest.mark.thorough
def test_a_job_that_kills_its_runner_fails_after_three_tries_and_the_queue_moves_on(start_server):
    server = start_server()
    deadly, next_in_line = server.submit(sample="1GiB")["id"], server.submit(text="a b")["id"]
    starts = set()

    def new_try():
        job = state_of(server, deadly)
        return job if job["state"] == "running" and job["started"] not in starts else None

    for _ in range(3):
        starts.add(until(new_try)["started"])
        kill(server.runners())
    failed = server.wait(deadly)
    assert (failed["state"], failed["started"]) == ("failed", max(starts))
    assert "died 3 times" in failed["error"]
    assert not (server.data_dir / "jobs" / deadly / "text").exists()
    assert server.wait(next_in_line)["total_words"] == 2


@pytest.mark.thorough
def test_cancel_ends_even_work_that_hangs(start_server):
    server = start_server()
    job = server.submit(text="a b")
    path, key = f"/api/jobs/{job['id']}", {"X-Lexmill-Key": job["key"]}
    until(lambda: server.http.get(f"{path}/timing").status_code == 200)
    # Opening a pipe that nobody writes to blocks for ever, as a dead network disk would.
    inputs = server.data_dir / "jobs" / job["id"] / "inputs.json"
    inputs.unlink()
    os.mkfifo(inputs)
    server.http.post(f"{path}/curve", headers=key)
    until(lambda: server.http.get(f"{path}/curve").json()["state"] == "running")
    server.http.post(f"{path}/cancel", headers=key)
    until(lambda: server.http.get(f"{path}/curve").json()["state"] == "cancelled")
    assert server.wait(server.submit(text="next")["id"])["state"] == "done"


@pytest.mark.thorough
def test_cancel_ends_work_whose_runner_can_run_no_python(start_server):
    server = start_server()
    job = server.submit(sample="1GiB")
    server.wait(job["id"], ["running"])
    # To the runner's own threads, a held GIL is the same as this.
    until(lambda: state_of(server, job["id"])["progress"]["done"])
    stop_between_writes(server.runner(), server.data_dir / "jobs.sqlite")
    server.http.post(f"/api/jobs/{job['id']}/cancel", headers={"X-Lexmill-Key": job["key"]})
    assert server.wait(job["id"])["state"] == "cancelled"
    assert server.wait(server.submit(text="next")["id"])["state"] == "done"


@pytest.mark.thorough
def test_several_workers_start_on_an_empty_folder_and_share_one_secret(start_server):
    server = start_server(workers=6)
    until(lambda: server.log.read_text().count("Booting worker") == 6)
    page = server.http.get("/").text
    token = page.partition('name="csrf_token"')[2].partition('value="')[2].partition('"')[0]
    answers = [server.http.post("/", data={"csrf_token": token, "text": "a"}) for _ in range(20)]
    assert {answer.status_code for answer in answers} == {303}
    assert server.wait(answers[-1].headers["Location"].rpartition("/")[2])["state"] == "done"
    assert server.log.read_text().count("Booting worker") == 6
    assert "Traceback" not in server.log.read_text()
    assert server.runner()


@pytest.mark.parametrize("how", ["Ctrl-C", "SIGTERM"])
@pytest.mark.thorough
def test_stopping_serve_leaves_nothing_behind_and_the_job_goes_on_later(
    start_server, tmp_path, how
):
    (temporary := tmp_path / "tmp").mkdir()
    server = start_server(serve=True, env={"TMPDIR": str(temporary)})
    server.wait(server.submit({"page.rtf": r"{\rtf1 parsed by a child process}"})["id"])
    job = server.submit(sample="1GiB")
    server.wait(job["id"], ["running"])
    if how == "Ctrl-C":
        os.killpg(server.process.pid, signal.SIGINT)
    else:
        server.process.terminate()
    assert server.process.wait(60) == 0
    assert server.processes() == []
    assert "Traceback" not in server.log.read_text()
    assert [*temporary.iterdir(), *(server.data_dir / "incoming").iterdir()] == []
    assert not (server.data_dir / "jobs" / job["id"] / "text").exists()
    assert start_server(serve=True).wait(job["id"], ["running", "done"])["error"] is None


def test_serve_says_when_its_port_is_taken(start_server, tmp_path):
    port = start_server(serve=True).port
    command = [sys.executable, "-m", "mapreduce", "serve", f"--port={port}"]
    second = subprocess.run([*command, f"--data-dir={tmp_path / 'other'}"], capture_output=True)
    assert second.returncode == 1
    assert f"Cannot listen on 127.0.0.1 port {port}".encode() in second.stderr


@pytest.mark.thorough
def test_stopping_gunicorn_stops_its_runner(start_server):
    server = start_server()
    server.wait(server.submit(sample="1GiB")["id"], ["running"])
    server.http.close()
    server.process.terminate()
    server.process.wait(60)
    until(lambda: not server.processes(), "the runner to go")


@pytest.mark.thorough
def test_an_upload_whose_worker_died_is_cleared_away(start_server):
    server = start_server()

    def body():
        yield b'--x\r\nContent-Disposition: form-data; name="files"; filename="a"\r\n\r\n'
        yield bytes(8 * MIB)
        until(lambda: list(server.data_dir.glob("incoming/*/input/1")))
        kill(workers(server))

    kind = {"Content-Type": "multipart/form-data; boundary=x"}
    with pytest.raises(httpx.TransportError):
        server.http.post("/api/jobs", content=body(), headers=kind)
    until(lambda: not list(server.data_dir.glob("incoming/*")), "the sweep")


def test_an_upload_that_a_power_cut_shortened_fails_instead_of_miscounting(
    idle_app, make_app, tmp_path
):
    app = idle_app()
    job = app.extensions["jobs"].get(app.test_client().post("/api/jobs?text=a b c").json["id"])
    os.truncate(job.folder / "input" / "1", 2)
    shutil.copytree(tmp_path / "idle", tmp_path / "rebooted")
    failed = User(make_app(data_dir=tmp_path / "rebooted")).wait(job.id)
    assert (failed.state, "incomplete" in failed.error) == ("failed", True)


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", disk]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.needs("mount")
def test_a_full_disk_refuses_or_fails_new_work_and_keeps_the_old(small_disk):
    with closing(Server(small_disk)) as server:
        old = server.submit(text="kept")
        server.wait(old["id"])

        refusal = server.http.post("/api/jobs", files={"files": ("a.txt", bytes(9 * MIB))})
        assert (refusal.status_code, "disk is full" in refusal.text) == (507, True)

        swelling = server.submit({"a.txt.gz": gzip.compress(b"word " * 4 * MIB)})
        assert "disk is full" in server.wait(swelling["id"])["error"]
        # This one fits, and is counted. Its result is several times as large.
        distinct = server.submit({"a.txt": " ".join(f"w{number}" for number in range(400_000))})
        assert "disk is full" in server.wait(distinct["id"])["error"]
        server.http.delete(
            f"/api/jobs/{distinct['id']}", headers={"X-Lexmill-Key": distinct["key"]}
        )
        last = server.wait(server.submit(text="room again")["id"])
        assert last["total_words"] == 2

        # Now something else takes every last byte, while a job is waiting.
        until(lambda: server.http.get(f"/api/jobs/{last['id']}/timing").status_code == 200)
        (runner := server.runner()).suspend()
        waiting = server.submit(text="no room for my result")
        with suppress(OSError), open(small_disk / "filler", "wb", buffering=0) as filler:
            for _ in range(2 * MIB):
                filler.write(bytes(4096))
        assert server.http.post("/api/jobs?text=more").status_code == 507
        runner.resume()
        assert server.wait(waiting["id"])["state"] in ("done", "failed")
        assert server.http.get(f"/api/jobs/{old['id']}/words").json()["words"][0]["word"] == "kept"
        deleted = server.http.delete(
            f"/api/jobs/{old['id']}", headers={"X-Lexmill-Key": old["key"]}
        )
        assert deleted.status_code == 204

        (small_disk / "filler").unlink()
        assert server.wait(server.submit(text="all is well")["id"])["total_words"] == 3
