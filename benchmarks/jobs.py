"""A job in plain Python, beside other engines that run the same file."""

import random
import sys
from collections.abc import Iterator

from benchmarks.harness import LEXMILL, Bench, Row, command, race

FILES = 40
JOBS = {
    "Inverted index": """
def mapper(name, line):
    for word in line.split():
        yield word, name

def reducer(word, names):
    yield word, sorted(set(names))
""",
    "Mean line length by word": """
def mapper(name, line):
    for word in line.lower().split():
        yield (word[0], word), (len(line), 1)

def reducer(key, parts):
    sums, counts = zip(*parts)
    yield key, sum(sums) / sum(counts)
""",
}
PAGES, LINKS = 100_000, 10
ROUNDS = """
class Start:
    def mapper(self, name, line):
        page, *links = map(int, line.split())
        yield page, (1.0, links)

class Round:
    def mapper(self, page, state):
        rank, links = state
        yield page, links
        for link in links:
            yield link, rank / len(links)

    def reducer(self, page, values):
        rank = 0.15
        for value in values:
            if isinstance(value, list):
                links = value
            else:
                rank += 0.85 * value
        yield page, (rank, links)
"""
ON_LEXMILL = """
import sys, mapreduce

pages = mapreduce.run(Start, sys.argv[1], n=2)
for _ in range(10):
    pages = mapreduce.run(Round, pages, n=2)
open(sys.argv[2], "w").write(f"{sum(page * rank for page, (rank, _) in pages):.6e}")
"""
ON_SPARK = """
import sys
from operator import add
from pyspark import SparkConf, SparkContext

conf = SparkConf().setMaster("local[2]").setAppName("peer").set("spark.ui.enabled", "false")
conf.set("spark.driver.host", "127.0.0.1").set("spark.driver.bindAddress", "127.0.0.1")
spark = SparkContext(conf=conf)
pages = spark.textFile(sys.argv[1], 2).flatMap(lambda line: Start().mapper("", line))
"""
SAME_JOB = """
job = Round()
for _ in range(10):
    groups = pages.flatMap(lambda pair: job.mapper(*pair)).groupByKey(2)
    pages = groups.flatMap(lambda group: job.reducer(*group))
open(sys.argv[2], "w").write(f"{sum(page * rank for page, (rank, _) in pages.collect()):.6e}")
"""
# As Spark's guides have it: the links are partitioned once and cached, so only ranks are shuffled.
CACHED_LINKS = """
def shares(joined):
    page, (links, rank) = joined
    yield page, 0.0
    for link in links:
        yield link, rank / len(links)

links = pages.mapValues(lambda state: state[1]).partitionBy(2).cache()
ranks = links.mapValues(lambda _: 1.0)
for _ in range(10):
    sums = links.join(ranks, 2).flatMap(shares).reduceByKey(add, 2)
    ranks = sums.mapValues(lambda total: 0.15 + 0.85 * total)
open(sys.argv[2], "w").write(f"{sum(page * rank for page, rank in ranks.collect()):.6e}")
"""
ENGINES = {"dask": "dask.bag", "spark": "PySpark", "mrjob": "mrjob"}


def rows(bench: Bench) -> Iterator[Row]:
    yield from one_pass(bench)
    yield from pagerank(bench)


def pagerank(bench: Bench) -> Iterator[Row]:
    chance, graph = random.Random(1), bench.scratch / "links.txt"
    pages = ([page, *chance.sample(range(PAGES), LINKS)] for page in range(PAGES))
    graph.write_text("".join(" ".join(map(str, numbers)) + "\n" for numbers in pages))
    seconds, checksums = [], set()
    for source in (ON_LEXMILL, ON_SPARK + SAME_JOB, ON_SPARK + CACHED_LINKS):
        (script := bench.scratch / "pagerank.py").write_text(ROUNDS + source)
        checksum = bench.scratch / "checksum.txt"
        seconds += race(command(sys.executable, script, graph, checksum), rounds=1, warm_up=False)
        checksums.add(checksum.read_text())
    assert len(checksums) == 1, f"The ranks differ: {checksums}"
    input = f"{PAGES:,} pages with {LINKS} links each"
    ours = "Ten rounds of PageRank", "Python", input, seconds[0]
    yield Row(*ours, "PySpark", seconds[1], at_least=3)
    yield Row(*ours, "PySpark, rewritten to cache the links", seconds[2])


def one_pass(bench: Bench) -> Iterator[Row]:
    (folder := bench.scratch / "gcide").mkdir()
    lines = bench.text("gcide").read_bytes().splitlines(keepends=True)
    for number in range(FILES):
        share = lines[number * len(lines) // FILES : (number + 1) * len(lines) // FILES]
        (folder / f"{number:02}.txt").write_bytes(b"".join(share))
    input, job = f"{bench.label('gcide')}, in {FILES} files", bench.scratch / "job.py"

    def peer(engine: str):
        return command(sys.executable, bench.shared / "peers/jobs.py", engine, job, folder)

    for measure, source in JOBS.items():
        job.write_text(source)
        ours, loop = race(command(*LEXMILL, "run", job, folder, "-n", "2"), peer("loop"), rounds=2)
        is_target = measure == "Inverted index"
        yield Row(measure, "command", input, ours, "a plain loop", loop, 2 if is_target else None)
        for engine, name in ENGINES.items() if is_target else ():
            [theirs] = race(peer(engine), rounds=1, warm_up=False)
            yield Row(measure, "command", input, ours, name, theirs, at_least=4)
