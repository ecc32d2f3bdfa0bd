"""What crosses the coordinator's link: the job and its record, but neither input nor output."""

import gzip
import json

import numpy as np
import pytest

from tests.backends import processes
from tests.cluster.corpus import ALL_LINES, COPY, lines_in

pytestmark = pytest.mark.thorough
MOST_BYTES = 2_000_000
LENGTHS = """
def mapper(name, line):
    yield len(line), 1

def reducer(length, ones):
    yield length, sum(ones)
"""
SWAP = """
def mapper(number, text):
    yield text, number
"""


def test_the_top_of_ten_million_words_on_three_workers_of_500_mb(cluster, tmp_path):
    with open(path := tmp_path / "words.txt", "wb") as file:
        for start in range(0, 10_000_000, 1_000_000):
            numbers = np.arange(start, start + 1_000_000)[:, None] * 7919 % 26**7
            letters = (numbers // 26 ** np.arange(8) % 26 + ord("a")).astype(np.uint8)
            letters[:, -1] = ord("\n")
            file.write(letters.tobytes() + b"".join(b"w%d " % i * i for i in range(1, 13)))
    before = cluster.head.traffic()
    done, traffic = cluster.lexmill("count", path, "--top", "10", "--format", "json")
    result = json.loads(done.stdout)
    assert result["words"] == [{"word": f"w{i}", "count": 10 * i} for i in range(12, 2, -1)]
    assert (result["total_words"], result["distinct_words"]) == (10_000_780, 10_000_012)
    counters = result["counters"]
    assert (counters["failed_map_tasks"], counters["failed_reduce_tasks"]) == (0, 0)
    assert traffic < MOST_BYTES
    assert cluster.head.traffic() - before < counters["reduce_shuffle_bytes"] / 50


@pytest.mark.parametrize("place", ["folder", "s3"])
def test_workers_unpack_gzip_shards(cluster, shards, tmp_path, place):
    (job := tmp_path / "job.py").write_text(LENGTHS)
    source = shards if place == "folder" else "s3://mill/shards/"
    done, traffic = cluster.lexmill("run", job, source, "-n", "8")
    assert done.stdout == f"{len(ALL_LINES[0])}\t{len(ALL_LINES)}\n"
    assert "coordinator" not in done.stderr
    assert traffic < MOST_BYTES / 2


@pytest.mark.parametrize("place", ["folder", "s3"])
def test_tasks_write_an_output_as_large_as_the_input(cluster, shards, tmp_path, place):
    (job := tmp_path / "job.py").write_text(COPY)
    output = f"{tmp_path}/out/" if place == "folder" else "s3://mill/out/"
    _, traffic = cluster.lexmill("run", job, shards, "-o", output)
    if place == "s3":
        cluster.store.get("out", tmp_path / "out")
    assert lines_in(tmp_path / "out") == ALL_LINES
    assert traffic < MOST_BYTES


def test_a_chain_keeps_its_pairs_on_the_workers(cluster, shards, tmp_path):
    steps = [tmp_path / f"{name}.py" for name in ("copy_lines", "swap", "swap_back")]
    for path, text in zip(steps, (COPY, SWAP, SWAP), strict=True):
        path.write_text(text)
    then = ("--then", steps[1], "--then", steps[2])
    _, traffic = cluster.lexmill("run", steps[0], shards, *then, "-o", f"{tmp_path}/out/")
    assert lines_in(tmp_path / "out") == ALL_LINES
    assert traffic < MOST_BYTES


@pytest.mark.parametrize("name", ["own.txt", "own.gz"])
def test_a_file_that_only_the_coordinator_has_is_sent_with_a_note(cluster, name):
    text = b"the mill\n" * 400_000
    (cluster.coordinator.disk / name).write_bytes(gzip.compress(text) if "gz" in name else text)
    done, traffic = cluster.lexmill("count", name)
    assert done.stdout.split()[-4:] == ["mill", "400000", "the", "400000"]
    assert f"cannot read {name} themselves" in done.stderr
    assert traffic > len(text)


def test_a_rest_worker_on_another_host_is_sent_the_text(cluster):
    (cluster.coordinator.disk / "rest.txt").write_text("the mill the\n")
    host, token = cluster.workers[0], {"LEXMILL_WORKER_TOKEN": "sesame"}
    with processes.worker((*host.launcher, *processes.LEXMILL), host.address, **token) as url:
        count = (*processes.LEXMILL, "count", "rest.txt", "--workers", url)
        assert cluster.coordinator.run(*count, **token).stdout == "the\t2\nmill\t1\n"
