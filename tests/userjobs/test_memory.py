"""`--memory` holds for jobs whose pairs are far larger than their input."""

import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

LARGE_THEN_SMALL = """
def mapper(name, line):
    yield line, line.ljust(200_000)
    yield line, ""

def reducer(key, values):
    yield key, sum(map(len, values))
"""
MANY_FOR_EACH_KEY = """
def mapper(name, line):
    yield line, 1

def reducer(key, values):
    for number in range(40_000):
        yield key, number
"""


def peak_bytes(command):
    """The most that the command and its workers held together, with shared pages counted once."""
    peak = 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_full_info().pss for each in family))
            time.sleep(0.05)
    assert process.returncode == 0
    return peak


@pytest.mark.thorough
@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux apportions shared memory.")
@pytest.mark.parametrize(
    ("source", "keys", "values"),
    [(LARGE_THEN_SMALL, 4000, [200_000]), (MANY_FOR_EACH_KEY, 100, range(40_000))],
    ids=["a large value and then a small one", "40,000 pairs for each key"],
)
def test_a_job_keeps_to_its_memory(tmp_path, source, keys, values):
    job, text, output = (tmp_path / name for name in ("job.py", "lines.txt", "pairs.tsv"))
    lines = [f"line {number:04}" for number in range(keys)]
    job.write_text(source)
    text.write_text("\n".join(lines))
    run = [sys.executable, "-m", "mapreduce", "run", job, text, "-o", output]
    assert 0 < peak_bytes([*run, "-n", "2", "--memory", "400MB"]) < 400e6
    expected = (f"{line}\t{value}\n" for line in lines for value in values)
    with output.open() as written:
        assert all(a == b for a, b in zip(written, expected, strict=True))
