"""Worker processes: they may die or lag, and they end with whoever started them."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from types import SimpleNamespace

import psutil
import pytest

import mapreduce
from mapreduce.documents import Text
from mapreduce.engine import jobtracker
from mapreduce.progress import Progress

TEXT = Text("a\nb\nc\nd\n")
ONES = [(letter, 1) for letter in "abcd"]


def once_on_d(action, mark):
    """A job that does this the first time that it meets the last line."""

    def mapper(name, line):
        if line == "d" and not mark.exists():
            mark.write_text(str(os.getpid()))
            action()
        yield line, 1

    return SimpleNamespace(mapper=mapper)


def test_the_task_of_a_process_that_dies_is_tried_again(tmp_path):
    job = once_on_d(lambda: os._exit(1), tmp_path / "mark")
    result = mapreduce.run(job, TEXT, n=2, no_backups=True)
    assert list(result) == ONES
    assert result.counters["failed_map_tasks"] == 1


def test_a_task_that_always_kills_its_process_ends_the_job():
    with pytest.raises(mapreduce.LexmillError, match=r"failed 4 times.*It died"):
        mapreduce.run(SimpleNamespace(mapper=lambda *_: os._exit(1)), TEXT, n=1)


def test_a_task_that_hangs_is_overtaken_and_killed(tmp_path):
    result = mapreduce.run(once_on_d(lambda: time.sleep(600), tmp_path / "mark"), TEXT, n=2)
    assert list(result) == ONES
    assert (result.counters["map_output_records"], result.counters["killed_map_tasks"]) == (4, 1)
    assert not psutil.pid_exists(int((tmp_path / "mark").read_text()))


@pytest.mark.parametrize("place", [{}, {"on": "processes"}, {"workers": "local"}], ids=str)
def test_a_count_has_a_straggler_and_a_backup_too(place):
    result = mapreduce.count(TEXT, n=2, slow_one_map=True, **place)
    assert sorted(result.counts) == ONES
    tries = [(x.backup, x.killed) for x in result.trace.attempts if (x.phase, x.task) == ("map", 1)]
    assert sorted(tries) == [(False, True), (True, False)]


def test_without_backups_the_job_waits(monkeypatch):
    monkeypatch.setattr(jobtracker, "_DELAY_SECONDS", 1.3)
    trace = mapreduce.count(TEXT, n=2, slow_one_map=True, no_backups=True).trace
    assert trace.counters["launched_map_tasks"] == 2
    assert trace.phase_seconds["map"] >= 1.3


def test_cancelling_kills_a_mapper_that_never_returns(tmp_path):
    progress, mark = Progress(), tmp_path / "mark"

    def cancel():
        while not (mark.exists() and mark.read_text()):
            time.sleep(0.02)
        progress.cancelled.set()

    threading.Thread(target=cancel, daemon=True).start()
    with pytest.raises(mapreduce.CancelledError):
        mapreduce.run(once_on_d(lambda: time.sleep(600), mark), TEXT, n=1, progress=progress)
    assert not psutil.pid_exists(int(mark.read_text()))


@pytest.mark.parametrize(
    "job", [["run", "spin.py"], ["stream", "--mapper", "echo >began; sleep 600"]]
)
@pytest.mark.posix("signals")
@pytest.mark.parametrize("ending", ["SIGKILL", "SIGTERM", "SIGINT"])
def test_nothing_outlives_the_command(tmp_path, ending, job):
    (temporary := tmp_path / "tmp").mkdir()
    (tmp_path / "in.txt").write_text("a\nb\n")
    (tmp_path / "spin.py").write_text(
        "def mapper(*_):\n    open('began', 'w')\n    while True: pass"
    )
    with subprocess.Popen(
        [sys.executable, "-m", "mapreduce", *job, "in.txt", "-n", "2"],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(temporary)},
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        while not (tmp_path / "began").exists():
            time.sleep(0.02)
        children = psutil.Process(command.pid).children(recursive=True)
        command.send_signal(signal.Signals[ending])
        said = command.stderr.read()  # It ends once every process that has the pipe is gone.
    for child in children:
        with suppress(psutil.NoSuchProcess):
            while child.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.02)
    assert not list(temporary.iterdir())
    assert b"Traceback" not in said
