"""Where Dask's data goes: who reads the text, and which way map output travels."""

import gzip
import json
import os
import random
import subprocess
from contextlib import ExitStack

import pytest

import mapreduce
from mapreduce.backends import dask, dask_tasks
from mapreduce.documents import File
from mapreduce.engine import namenode
from mapreduce.engine.job import Resources
from mapreduce.engine.tasktracker import MapTask
from mapreduce.sources.splits import Split
from tests.backends import processes


@pytest.fixture
def book(tmp_path):
    """A file that is large enough to be read where it lies. Each eighth has the same words."""
    draw = random.Random(0)
    words = " ".join(f"w{draw.getrandbits(40):x}" for _ in range(100_000))
    (tmp_path / "texts").mkdir()
    path = tmp_path / "texts/book.txt"
    path.write_text(f"{words}\n" * 8)
    return path


def test_workers_that_see_the_file_read_it_themselves(dask_client, book, monkeypatch):
    monkeypatch.delattr(dask, "_messages")
    monkeypatch.chdir(book.parent)
    result = mapreduce.count(book.name, dask=dask_client.scheduler.address)
    assert result.counts == mapreduce.count(book).counts


def test_a_file_that_the_workers_see_is_never_read_ahead(dask_client, tmp_path, monkeypatch):
    (path := tmp_path / "book.gz").write_bytes(gzip.compress(b"the mill\n" * 1000))
    monkeypatch.delattr(namenode, "read_inputs")
    assert mapreduce.count(path, dask=dask_client.scheduler.address, n=4)["mill"] == 1000


def test_another_file_at_the_same_path_is_not_taken_for_ours(tmp_path):
    path = tmp_path / "book.txt"
    path.write_text("our words")
    ours = [File("book.txt", str(path), 9, modified := path.stat().st_mtime_ns)]
    stamp = dask_tasks.stamp_of(ours)
    task = MapTask(None, Split(0, 10, 0, ours), Resources(10))
    path.write_text("not ours!")
    os.utime(path, ns=(modified, modified))
    with pytest.raises(dask_tasks.NotSharedError):
        dask_tasks.map_shared(task, stamp, None)


def test_a_finished_job_leaves_nothing_on_the_cluster(dask_client):
    mapreduce.count_text("a b c", dask=dask_client.scheduler.address)
    processes.until(lambda: not any(dask_client.has_what().values()), 30)


@pytest.fixture
def machines():
    """Four network namespaces on a bridge in the first. None has a way to anywhere else."""
    if not hasattr(os, "geteuid") or os.geteuid():
        pytest.skip("needs root to make network namespaces")
    names = [f"lexmill-test-{os.getpid()}-{number}" for number in range(4)]

    def ip(words):
        subprocess.run(["ip", *words.split()], check=True)

    with ExitStack() as stack:
        for name in names:
            if subprocess.run(["ip", "netns", "add", name]).returncode:
                pytest.skip("needs the right to make network namespaces")
            stack.callback(ip, f"netns delete {name}")
            ip(f"-n {name} link set lo up")
        hub = names[0]
        ip(f"-n {hub} link add eth0 type bridge")
        for number, name in enumerate(names):
            if name != hub:
                ip(f"-n {hub} link add port{number} type veth peer name eth0 netns {name}")
                ip(f"-n {hub} link set port{number} master eth0 up")
            ip(f"-n {name} address add 192.0.2.{number + 1}/24 dev eth0")
            ip(f"-n {name} link set eth0 up")
        yield [(("ip", "netns", "exec", name), f"192.0.2.{i + 1}") for i, name in enumerate(names)]


def bytes_through(machine, direction):
    command = (*machine[0], "cat", f"/sys/class/net/eth0/statistics/{direction}_bytes")
    return int(subprocess.check_output(command))


@pytest.mark.needs("ip", "unshare")
@pytest.mark.thorough
def test_across_machines_text_is_sent_and_map_output_goes_from_worker_to_worker(
    machines, book, tmp_path
):
    hub, coordinator, *workers = machines
    without_book = ("unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"')

    def count(*options, **variables):
        command = (*coordinator[0], *processes.LEXMILL, "count", book, "--format", "json", *options)
        return json.loads(subprocess.check_output(command, env=processes.environment(**variables)))

    with ExitStack() as stack:
        launcher = (*hub[0], *processes.DASK)
        scheduler = stack.enter_context(processes.dask_scheduler(tmp_path, launcher, hub[1]))
        for inside, host in workers:
            launcher = (*inside, *without_book, book.parent, *processes.DASK)
            stack.enter_context(processes.dask_worker(scheduler, tmp_path, launcher, host))
        wait = f"import distributed; distributed.Client({scheduler!r}).wait_for_workers(2, 120)"
        subprocess.run([*hub[0], *processes.PYTHON, "-c", wait], check=True)
        by_dask = count("--dask", scheduler, "-n", "8", "--reducers", "2")

        shuffled = by_dask["counters"]["reduce_shuffle_bytes"]
        assert bytes_through(coordinator, "tx") > book.stat().st_size
        assert bytes_through(coordinator, "rx") < shuffled / 4
        # The scheduler passes on the text and the result, and sees nothing of the shuffle.
        assert bytes_through(hub, "rx") < book.stat().st_size + shuffled / 4
        assert sum(bytes_through(worker, "tx") for worker in workers) > shuffled / 2

        token = {"LEXMILL_WORKER_TOKEN": "sesame"}
        inside, host = workers[0]
        url = stack.enter_context(processes.worker((*inside, *processes.LEXMILL), host, **token))
        by_rest = count("--workers", url, **token)

    expected = [{"word": word, "count": n} for word, n in mapreduce.count(book).counts]
    assert by_dask["words"] == by_rest["words"] == expected
