"""Workers that Lexmill starts by itself, and the comparison of the back ends."""

import json
import subprocess
import urllib.error
import urllib.request

import psutil
import pytest

import mapreduce
from mapreduce import api, backends
from mapreduce.timings.timer import Timer
from tests.backends import processes
from tests.backends.texts import prose, ranked, save

PARENT = """
import json, mapreduce, time
for options in ({"workers": "local"}, {"dask": "local"}):
    result = mapreduce.count_text("b a b", n=2, **options)
    places = sorted({each.worker for each in result.trace.attempts if each.phase == "map"})
    print(json.dumps([dict(result), places]), flush=True)
time.sleep(600)
"""


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_local_workers_are_private_and_end_with_their_parent(tmp_path):
    (tmp_path / "mapreduce.py").write_text("raise SystemExit('a student file')")
    command = (*processes.PYTHON, "-c", PARENT)
    with processes.running(*command, stdout=subprocess.PIPE, cwd=tmp_path) as parent:
        (by_rest, urls), (by_dask, addresses) = (json.loads(parent.stdout.readline()) for _ in "12")
        assert by_rest == by_dask == {"b": 2, "a": 1}
        assert len(urls) == len(addresses) == 2
        assert all(address.startswith("tls://") for address in addresses)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with pytest.raises(urllib.error.HTTPError, match="401"):
            direct.open(f"{urls[0]}/map", b"a")
        family = psutil.Process(parent.pid).children(recursive=True)
        sockets = [each for process in family for each in process.net_connections()]
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
    processes.until(lambda: all(map(has_ended, family)), 60)


def test_the_back_ends_are_compared_on_the_same_tasks(workers, dask_client, tmp_path, monkeypatch):
    monkeypatch.setenv("LEXMILL_WORKERS", ",".join(workers))
    monkeypatch.setenv("LEXMILL_DASK", dask_client.scheduler.address)
    with api.session({"n": 3, "fail_one_map": True}) as job:
        documents = job.gather(save(tmp_path, [prose(2000)]), keep_text=True).documents
        traces = Timer(documents, job.context).backends()
    assert tuple(trace.backend for trace in traces) == backends.available()
    assert traces[0].counters == traces[1].counters == traces[2].counters
    assert not any(each.transfer_seconds for each in traces[0].attempts)
    for trace in traces[1:]:
        remote = [each for each in trace.attempts if each.phase in ("map", "reduce")]
        assert all(0 < each.transfer_seconds < each.end - each.start for each in remote)
    assert {each.worker for each in traces[1].attempts if each.phase == "map"} == set(workers)


def test_the_command_takes_a_list_of_workers(workers, tmp_path):
    text = prose(500)
    command = (*processes.LEXMILL, "count", *save(tmp_path, [text]), "--workers", ",".join(workers))
    output = subprocess.check_output(command, env=processes.environment()).decode()
    assert output == "".join(f"{word}\t{count}\n" for word, count in ranked([text]))


def test_without_dask_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(backends, "find_spec", lambda _: None)
    assert backends.available() == ("threads", "services")
    with pytest.raises(mapreduce.LexmillError, match=r"pip install 'lexmill\[dask\]'"):
        mapreduce.count_text("a", dask="local")


def test_a_count_on_threads_loads_nothing_for_clusters():
    script = "import mapreduce, sys; mapreduce.count_text('a'); print(*sys.modules)"
    loaded = subprocess.check_output([*processes.PYTHON, "-c", script], env=processes.environment())
    assert b"mapreduce.engine.run" in loaded
    assert not {b"mapreduce.backends.roster", b"pycurl", b"distributed", b"psutil"} & set(
        loaded.split()
    )


def test_a_job_may_print_more_than_a_pipe_holds_on_local_dask():
    class Noisy:
        def mapper(self, key, value):
            print("x" * 200_000, flush=True)
            yield key, value

    assert list(mapreduce.run(Noisy, pairs=[("a", 1)], dask="local", n=1)) == [("a", 1)]
