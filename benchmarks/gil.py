"""The share of a count's work that holds the GIL, and the ceiling that it predicts for threads."""

import json
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from benchmarks import datasets
from benchmarks.harness import Bench

HEADING = (
    "| Work | Input | Holds the GIL | Target | With N = 16 | Predicted on 16 cores"
    " | Predicted ceiling |\n|---|---|--:|---|--:|--:|--:|"
)
LOOP = """
import json, os, sys, mapreduce

os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
while True:
    mapreduce.count(sys.argv[1], **json.loads(sys.argv[2]))
    print(flush=True)
"""
SECONDS, RATE = 10, 400


def rows(bench: Bench) -> Iterator[str]:
    data, by_year = datasets.folder(bench), {"group_by": "year"}
    for work, source, options, target in (
        ("Prose", bench.text("kjv100"), {}, 0.03),
        ("Prose", bench.text("german"), {}, 0.03),
        ("Parquet", data / "parquet", {}, 0.06),
        ("Parquet, `--group-by year`", data / "parquet", by_year, 0.06),
        ("Gzipped JSON lines", data / "gz", {}, 0.06),
        ("One CSV", data / "rows.csv", {}, 0.06),
        ("Chinese", bench.text("chinese"), {}, 0.15),
        ("Japanese", bench.text("japanese"), {}, 0.15),
    ):
        share, split = (held_share(source, options | {"n": n}, bench.scratch) for n in (1, 16))
        name = datasets.ROWS if source.parent == data else bench.label(source.stem)
        on_sixteen, ceiling = 1 / (split + (1 - split) / 16), 1 / split
        verdict = f"at most {target:.0%}{', **missed**' if share > target else ''}"
        predicted = f"{on_sixteen:.0f}× | {ceiling:.0f}×"
        yield f"| {work} | {name} | {share:.1%} | {verdict} | {split:.1%} | {predicted} |"


def held_share(source: Path, options: dict[str, object], scratch: Path) -> float:
    """Sample a loop of counts on one core, once for the GIL's holder and once for any work."""
    spy = Path(sysconfig.get_path("scripts"), "py-spy")
    command = [sys.executable, "-P", "-c", LOOP, source, json.dumps(options)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as loop:
        try:
            loop.stdout.readline()  # The first count loads the libraries.
            record = f"record -p {loop.pid} -d {SECONDS} -r {RATE} -f raw --nonblocking".split()
            spies = [
                subprocess.Popen([spy, *record, *more], stdout=subprocess.DEVNULL)
                for more in (["--gil", "-o", scratch / "held"], ["-o", scratch / "busy"])
            ]
            if any([each.wait() for each in spies]):  # noqa: C419
                raise RuntimeError("py-spy could not sample the count. It may need root.")
        finally:
            loop.kill()
    return _samples(scratch / "held") / _samples(scratch / "busy")


def _samples(path: Path) -> int:
    return sum(int(line.rpartition(" ")[2]) for line in path.read_text("utf-8").splitlines())
