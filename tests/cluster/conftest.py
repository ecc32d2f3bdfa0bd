"""A cluster of test hosts, with Dask and a real S3 store. Mark the tests that use it `thorough`."""

import gzip
import shutil
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import pytest

from tests.backends import processes
from tests.cluster.corpus import ALL_LINES
from tests.cluster.hosts import Host, network, why_no_hosts
from tests.cluster.store import Store, seaweed

_WAIT = """
import sys, time, distributed
with distributed.Client(sys.argv[1]) as client:
    while len(client.nthreads()) != int(sys.argv[2]):
        time.sleep(0.1)
"""


@dataclass
class Cluster:
    coordinator: Host
    head: Host
    """The scheduler's host."""
    workers: list[Host]
    store: Store
    scheduler: str
    stack: ExitStack

    def command(self, *arguments):
        """`lexmill ARGUMENTS --dask SCHEDULER`, for the coordinator to run."""
        return (*processes.LEXMILL, *arguments, "--dask", self.scheduler)

    def lexmill(self, *arguments, status=0, **variables):
        """Run it, and give the finished process with the bytes that crossed its link."""
        before, variables = self.coordinator.traffic(), self.store.variables | variables
        done = self.coordinator.run(*self.command(*arguments), status=status, **variables)
        traffic = self.coordinator.traffic() - before
        print(f"{traffic:,} bytes crossed the coordinator's link.")
        return done, traffic

    def start_worker(self, host, *flags, **variables):
        """It has one thread, and a nanny that replaces it if it outgrows its 500 MB."""
        where = ("--host", host.address, "--dashboard-address", f"{host.address}:0")
        how = ("--nthreads", "1", "--memory-limit", "500MB", "--no-dashboard", *flags)
        command = (*host.launcher, *processes.DASK, "worker", self.scheduler, *where, *how)
        self.stack.enter_context(processes.running(*command, **self.store.variables | variables))

    def wait_for(self, workers):
        self.head.run(*processes.PYTHON, "-c", _WAIT, self.scheduler, str(workers))

    @contextmanager
    def losing(self, host):
        """Let a test harm this worker, and start it anew afterwards."""
        try:
            yield host
        finally:
            host.kill_all()
            self.wait_for(len(self.workers) - 1)
            self.start_worker(host)
            self.wait_for(len(self.workers))


@pytest.fixture(scope="package")
def cluster(tmp_path_factory):
    """Six hosts: a coordinator, a scheduler, a store and three workers.

    They share `tmp_path`. What is put on one host's `disk`, no other sees.
    """
    if reason := why_no_hosts():
        pytest.skip(reason)
    if not shutil.which("weed"):
        pytest.skip("needs SeaweedFS's weed on the PATH")
    folder, names = tmp_path_factory.mktemp, ("coordinator", "head", "store", "w1", "w2", "w3")
    with network(folder("hosts"), names) as hosts, ExitStack() as stack:
        coordinator, head, storage, *workers = hosts.values()
        store = stack.enter_context(seaweed(folder("store"), storage.launcher, storage.address))
        launcher = (*head.launcher, *processes.DASK)
        address = stack.enter_context(
            processes.dask_scheduler(folder("head"), launcher, head.address)
        )
        cluster = Cluster(coordinator, head, workers, store, address, stack)
        for host in workers:
            cluster.start_worker(host)
        cluster.wait_for(len(workers))
        yield cluster


@pytest.fixture(scope="package")
def shards(cluster, tmp_path_factory):
    """A shared folder of 16 gzip files. They are also at s3://mill/shards/."""
    folder = tmp_path_factory.mktemp("shards")
    for number in range(16):
        text = "".join(f"{line}\n" for line in ALL_LINES[number::16])
        (folder / f"{number:02}.txt.gz").write_bytes(gzip.compress(text.encode(), 1))
    cluster.store.put(folder, "shards")
    return folder
