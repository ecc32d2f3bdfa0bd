"""On Dask only silence ends a task, Cancel reaches the workers, and workers may come and go."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest
from distributed import Client, LocalCluster

import mapreduce
from mapreduce.progress import Progress
from mapreduce.userjobs.chain import Commands
from tests.backends import processes

pytestmark = [
    pytest.mark.thorough,
    pytest.mark.skipif(sys.platform == "win32", reason="its commands are for a POSIX shell"),
]
SLOW_REDUCER = """
import time

def mapper(name, line):
    yield line, 1

def reducer(key, values):
    time.sleep(1)
    yield key, sum(values)
"""
GREEDY = """
import os, time

def mapper(name, line, context):
    if not os.path.exists(context.params["fed"]):
        open(context.params["fed"], "w").close()
        held = b"x" * 700_000_000
        time.sleep(600)
    yield "lines", 1
"""
SLOW_MAPPER = """
import os, time

def mapper(name, line, context):
    with open(context.params["log"], "a") as log:
        print(os.getpid(), file=log)
    if not os.path.exists(context.params["log"] + ".hurry"):
        time.sleep(0.2)
    yield "lines", 1

def reducer(key, values):
    yield key, sum(values)
"""


@pytest.fixture
def run(tmp_path):
    def run(job, address, lines=6, **options):
        (text := tmp_path / "a.txt").write_text("".join(f"{i:099}\n" for i in range(lines)))
        if isinstance(job, str):
            (tmp_path / "job.py").write_text(job)
            job = tmp_path / "job.py"
        return mapreduce.run(job, text, dask=address, **options)

    return run


@pytest.fixture
def address(dask_client):
    return dask_client.scheduler.address


@pytest.mark.parametrize(
    "job",
    [
        SLOW_REDUCER,
        Commands("cat", "while read line; do sleep 1; echo $line; done"),
        Commands("for i in 1 2 3 4 5 6; do sleep 1; echo reporter:status:up >&2; done; cat"),
    ],
    ids=["reducer", "writes", "reports"],
)
def test_a_slow_task_that_shows_life_is_left_alone(run, address, job, monkeypatch):
    monkeypatch.setenv("LEXMILL_TASK_SECONDS", "4")
    result = run(job, address, n=1, reducers=1)
    assert len(list(result)) == 6
    assert [each.error for each in result.traces[0].attempts if each.error] == []


def test_a_silent_command_is_given_up_and_killed(run, address, tmp_path, monkeypatch):
    monkeypatch.setenv("LEXMILL_TASK_SECONDS", "1.5")
    with pytest.raises(mapreduce.LexmillError, match="no sign of life"):
        run(Commands(f"echo $$ >> {tmp_path}/pids; exec sleep 600"), address, n=1)
    pids = list(map(int, (tmp_path / "pids").read_text().split()))
    processes.until(lambda: not any(map(psutil.pid_exists, pids)), 30)


def test_cancel_stops_the_mappers(run, address, dask_client, tmp_path):
    progress, log = Progress(), tmp_path / "log"
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(
            run, SLOW_MAPPER, address, 1000, n=2, params={"log": str(log)}, progress=progress
        )
        processes.until(lambda: log.exists() or job.done())
        progress.cancelled.set()
        with pytest.raises(mapreduce.CancelledError):
            job.result()
    before = len(log.read_text().split())

    def running(dask_worker):
        return dask_worker.state.executing_count

    processes.until(lambda: not any(dask_client.run(running).values()))
    assert len(log.read_text().split()) - before < 20


def test_a_late_worker_gets_work(run, tmp_path):
    log = tmp_path / "log"
    with ThreadPoolExecutor(1) as pool, ExitStack() as stack:
        address = stack.enter_context(processes.dask_scheduler(tmp_path))
        stack.enter_context(processes.dask_worker(address, tmp_path))
        stack.enter_context(client := Client(address, set_as_default=False))
        client.wait_for_workers(1)
        job = pool.submit(run, SLOW_MAPPER, address, 2000, params={"log": str(log)})
        processes.until(lambda: log.exists() or job.done())
        late = stack.enter_context(processes.dask_worker(address, tmp_path))
        processes.until(lambda: str(late.pid) in log.read_text().split())
        log.with_suffix(".hurry").touch()
        assert list(job.result()) == [("lines", 2000)]
    assert len(job.result().traces[0].maps) == max(4, mapreduce.options.usable_cores())


def test_a_worker_that_runs_out_of_memory_is_replaced_and_the_record_says_why(run, tmp_path):
    how = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": "500MB"}
    where = {"scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}, "local_directory": tmp_path}
    with LocalCluster(n_workers=2, threads_per_worker=1, **how, **where) as cluster:
        params = {"fed": str(tmp_path / "fed")}
        result = run(GREEDY, cluster.scheduler_address, n=1, params=params)
    [error] = [each.error for each in result.traces[0].attempts if each.error]
    assert "memory limit of 476.8 MiB" in error
    assert len(list(result)) == 6
