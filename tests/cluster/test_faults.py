"""Hosts that die, lose their link or have the wrong key. The answer stays exact."""

import json
import subprocess

import pytest

from tests.backends import processes
from tests.cluster.corpus import ALL_LINES, COPY, lines_in

pytestmark = pytest.mark.thorough
WAITING = """
import os, time

def reducer_init(context):
    while not os.path.exists(context.params["go"]):
        open(context.params["waiting"], "w").close()
        context.count("waits")
        time.sleep(0.05)

def reducer(number, texts):
    yield number, *texts
"""
# A part takes milliseconds to write, so the first to be written is held halfway.
STALLING = """
import distributed, os, time
from mapreduce.exports.folder import Folder

def reducer_init(context):
    def halfway(chunks):
        data = b"".join(chunks)
        yield data[: len(data) // 2]
        open(os.path.join(context.params["held"], address), "w").close()
        time.sleep(600)

    try:
        os.mkdir(context.params["held"])
    except FileExistsError:
        return
    address, draft = distributed.get_worker().ip, Folder.draft
    Folder.draft = lambda folder, chunks: draft(folder, halfway(chunks))

def reducer(number, texts):
    yield number, *texts
"""


def started(cluster, *arguments, **variables):
    command = (*cluster.coordinator.launcher, *cluster.command(*arguments))
    variables = processes.environment(**cluster.store.variables, **variables)
    return subprocess.Popen(command, env=variables, stderr=subprocess.PIPE, text=True)


def test_a_host_that_dies_while_it_writes_a_part_leaves_nothing_of_it(cluster, shards, tmp_path):
    (job := tmp_path / "job.py").write_text(COPY + STALLING)
    output, held = tmp_path / "out", tmp_path / "held"
    run = ("run", job, shards, "--param", f"held={held}", "--reducers", "3", "--format", "tsv")
    with started(cluster, *run, "-o", f"{output}/") as coordinator:
        processes.until(lambda: list(held.glob("*")) or coordinator.poll() is not None)
        [writer] = [host for host in cluster.workers if (held / host.address).exists()]
        with cluster.losing(writer):
            writer.kill_all()
            assert any(draft.stat().st_size for draft in output.glob("_temporary/*"))
            assert not (output / "_SUCCESS").exists()
            assert coordinator.wait() == 0, coordinator.stderr.read()
    assert lines_in(output) == ALL_LINES


def test_map_output_behind_a_cut_link_is_made_again(cluster, shards, tmp_path):
    (job := tmp_path / "job.py").write_text(COPY + WAITING)
    go, waiting = tmp_path / "go", tmp_path / "waiting"
    marks = ("--param", f"go={go}", "--param", f"waiting={waiting}")
    run = ("run", job, shards, *marks, "--reducers", "6", "-o", "s3://mill/cut/")
    with started(cluster, *run, LEXMILL_TASK_SECONDS="6") as coordinator:
        processes.until(lambda: waiting.exists() or coordinator.poll() is not None)
        with cluster.losing(cluster.workers[0]) as host, host.unplugged():
            go.touch()
            assert coordinator.wait() == 0, coordinator.stderr.read()
    assert lines_in(cluster.store.get("cut", tmp_path / "out")) == ALL_LINES


def test_a_worker_with_a_bad_key_is_named_and_loses_no_object(cluster, shards):
    with cluster.losing(cluster.workers[0]) as host:
        host.kill_all()
        cluster.wait_for(2)
        cluster.start_worker(host, AWS_SECRET_ACCESS_KEY="not-the-secret")
        cluster.wait_for(3)
        done, _ = cluster.lexmill("count", "s3://mill/shards/", "--top", "1", "--format", "json")
    result = json.loads(done.stdout)
    assert (result["total_words"], result["partial"]) == (2 * len(ALL_LINES), False)
    [note] = result["notes"]
    assert f"S3 refused access to the worker at tcp://{host.address}:" in note
