"""Real workers and schedulers, each in a process of its own on a free port of loopback."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

PYTHON = (sys.executable, "-P")
LEXMILL = (*PYTHON, "-m", "mapreduce")
DASK = (*PYTHON, "-m", "dask")
ROOT = Path(__file__).parents[2]


def environment(**variables):
    return os.environ | {"PYTHONPATH": str(ROOT)} | variables


@contextmanager
def running(*command, stdout=subprocess.DEVNULL, cwd=None, **variables):
    with subprocess.Popen(
        command,
        stdout=stdout,
        stderr=subprocess.DEVNULL,
        cwd=cwd,
        env=environment(**variables),
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def until(condition, seconds=120):
    """Wait for the condition to give something true, and give that."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.05)
    return value


@contextmanager
def worker(launcher=LEXMILL, host="127.0.0.1", **variables):
    """Run `lexmill worker`, and give its URL."""
    command = (*launcher, "worker", "--host", host, "--port", "0")
    with running(*command, stdout=subprocess.PIPE, **variables) as process:
        yield process.stdout.readline().split()[-1]


@contextmanager
def dask_scheduler(folder, launcher=DASK, host="127.0.0.1"):
    """Run `dask scheduler`, and give its address."""
    card = folder / "scheduler.json"
    where = ("--host", host, "--port", "0", "--dashboard-address", f"{host}:0")
    with running(*launcher, "scheduler", *where, "--no-dashboard", "--scheduler-file", card):
        until(lambda: card.exists() and card.read_text().endswith("}"))
        yield json.loads(card.read_text())["address"]


def dask_worker(scheduler, folder, launcher=DASK, host="127.0.0.1"):
    where = ("--host", host, "--dashboard-address", f"{host}:0", "--local-directory", folder)
    how = ("--nthreads", "1", "--no-nanny", "--no-dashboard")
    return running(*launcher, "worker", scheduler, *where, *how, cwd=folder)


def dask_workers(client):
    return set(client.scheduler_info(n_workers=-1)["workers"])


@contextmanager
def dask_cluster(folder):
    """Run a scheduler and two workers, and give a client of theirs."""
    from distributed import Client

    with (
        dask_scheduler(folder) as address,
        dask_worker(address, folder),
        dask_worker(address, folder),
        Client(address, set_as_default=False) as client,
    ):
        until(lambda: len(dask_workers(client)) == 2)
        yield client
