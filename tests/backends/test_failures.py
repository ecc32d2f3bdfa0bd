"""Workers that die, stall or talk nonsense."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial

import psutil
import pytest

import mapreduce
from mapreduce.progress import Progress
from tests.backends import processes
from tests.backends.texts import failures, prose, ranked

TEXT = prose(3000)
EXPECTED = ranked([TEXT])


def faulty_in(folder):
    return (*processes.PYTHON, "-m", "tests.backends.faulty", folder / "struck")


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    from distributed import Client

    with (
        processes.dask_scheduler(tmp_path_factory.mktemp("dask")) as address,
        Client(address, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(params=["services", "dask"])
def with_a_fault(request, tmp_path):
    """Starts two workers, of which the first to do a task of a phase has the fault."""

    @contextmanager
    def start(phase, fault):
        faulty = faulty_in(tmp_path)
        with ExitStack() as stack:
            if request.param == "services":
                launch = partial(processes.worker, (*faulty, "mapreduce", phase, fault))
                yield {"workers": [stack.enter_context(launch()) for _ in range(2)]}
                return
            client = request.getfixturevalue("scheduler")
            processes.until(lambda: not processes.dask_workers(client))
            for _ in range(2):
                launcher = (*faulty, "dask", phase, fault)
                stack.enter_context(
                    processes.dask_worker(client.scheduler.address, tmp_path, launcher)
                )
            processes.until(lambda: len(processes.dask_workers(client)) == 2)
            yield {"dask": client.scheduler.address}

    return start


@pytest.mark.parametrize("phase", ["map", "reduce"])
@pytest.mark.parametrize("fault", ["kill", "stall", "garbage"])
@pytest.mark.thorough
def test_a_faulty_workers_task_is_done_by_another(with_a_fault, phase, fault, monkeypatch):
    if fault == "stall":
        monkeypatch.setenv("LEXMILL_TASK_SECONDS", "4")
    with with_a_fault(phase, fault) as options:
        result = mapreduce.count_text(TEXT, n=2, reducers=2, no_backups=True, **options)
    assert list(result.counts) == EXPECTED
    failed = next(each for each in failures(result) if each.phase == phase)
    *_, last = (x for x in result.trace.attempts if (x.phase, x.task) == (phase, failed.task))
    assert "://" in failed.worker
    assert (last.error, last.worker == failed.worker) == (None, False)
    assert result.trace.counters[f"failed_{phase}_tasks"] >= 1


@pytest.mark.parametrize(
    "garbage",
    [b"", b"<h1>Welcome</h1>", b'{"counts": {"a": -1}}', b'{"counts": {"a": 1.5}}', b"[]"],
)
def test_garbage_in_the_plain_form_is_not_counted(workers, stranger, garbage):
    url = stranger(lambda _, text: b'{"counts": {"hello": 1}}' if text == b"hello" else garbage)
    result = mapreduce.count_text(TEXT, n=2, workers=[url, workers[0]])
    assert list(result.counts) == EXPECTED
    assert [(each.phase, each.worker) for each in failures(result)] == [("map", url)]


def test_one_live_worker_is_found_among_more_dead_ones_than_a_task_has_tries(workers, dead_address):
    addresses = [dead_address() for _ in range(6)] + workers[:1]
    assert list(mapreduce.count_text(TEXT, n=1, workers=addresses).counts) == EXPECTED


def test_with_no_worker_left_the_job_names_those_it_tried(dead_address):
    addresses = [dead_address(), dead_address()]
    with pytest.raises(mapreduce.LexmillError, match="failed 4 times") as error:
        mapreduce.count_text(TEXT, n=1, workers=addresses)
    assert all(address in str(error.value) for address in addresses)


def test_a_task_is_tried_four_times_and_no_more(stranger):
    requests = []
    url = stranger(lambda path, _: requests.append(path))
    with pytest.raises(mapreduce.LexmillError, match="It answered 404"):
        mapreduce.count_text(TEXT, n=1, workers=url)
    assert requests == ["/map"] * 4


def test_a_dask_cluster_that_loses_its_last_worker_names_it(tmp_path, monkeypatch):
    from distributed import Client

    monkeypatch.setenv("LEXMILL_TASK_SECONDS", "2")
    faulty = (*faulty_in(tmp_path), "dask", "map", "kill")
    with (
        processes.dask_scheduler(tmp_path) as scheduler,
        processes.dask_worker(scheduler, tmp_path, faulty),
        Client(scheduler, set_as_default=False) as client,
    ):
        [address] = processes.until(lambda: processes.dask_workers(client))
        with pytest.raises(mapreduce.LexmillError, match=f"has no worker. It had {address}"):
            mapreduce.count_text(TEXT, n=1, dask=scheduler)


@pytest.mark.thorough
def test_a_job_that_loses_its_dask_scheduler_says_so(tmp_path):
    from distributed import Client

    faulty = (*faulty_in(tmp_path), "dask", "map", "stall")
    with ThreadPoolExecutor(1) as pool, ExitStack() as later:
        with processes.dask_scheduler(tmp_path) as scheduler:
            stalling = later.enter_context(processes.dask_worker(scheduler, tmp_path, faulty))
            with Client(scheduler, set_as_default=False) as client:
                processes.until(lambda: processes.dask_workers(client))
            job = pool.submit(mapreduce.count_text, TEXT, n=1, dask=scheduler)
            processes.until(lambda: psutil.Process(stalling.pid).status() == psutil.STATUS_STOPPED)
        with pytest.raises(mapreduce.LexmillError, match=f"{scheduler} is gone"):
            job.result()


def test_cancel_does_not_wait_for_a_stalled_worker(stranger):
    progress, released = Progress(), threading.Event()

    def stall(*_):
        progress.cancelled.set()
        released.wait()

    try:
        with pytest.raises(mapreduce.CancelledError):
            mapreduce.count_text(TEXT, n=1, workers=stranger(stall), progress=progress)
    finally:
        released.set()
