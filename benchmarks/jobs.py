"""A job in plain Python, beside other engines that run the same file."""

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
ENGINES = {"dask": "dask.bag", "spark": "PySpark", "mrjob": "mrjob"}


def rows(bench: Bench) -> Iterator[Row]:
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
