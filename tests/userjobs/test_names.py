"""A job is functions or a class. A name that was meant for a hook is never ignored."""

from importlib.util import find_spec

import pytest

import mapreduce

MAPPER = "def mapper(name, line):\n    yield line.partition(',')[0], 1\n"
METHODS = """
    def mapper(self, key, line):
        yield line.partition(',')[0], 1
    def reducer(self, key, counts):
        yield key, sum(counts)
"""
MRJOB = "from mrjob.job import MRJob\nclass Count(MRJob):" + METHODS
needs_mrjob = pytest.mark.skipif(not find_spec("mrjob"), reason="mrjob is not installed")


@pytest.fixture
def run(tmp_path):
    def run(source, input="in.txt"):
        (tmp_path / "job.py").write_text(source)
        (tmp_path / input).write_text("a,x\nb,y\na,z\n")
        return mapreduce.run(tmp_path / "job.py", tmp_path / input, on="threads")

    return run


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("reduce", "reducer"),
        ("Reducer", "reducer"),
        ("reduser", "reducer"),
        ("combine", "combiner"),
        ("partition", "partitioner"),
        ("getPartition", "partitioner"),
        ("setup", "mapper_init or reducer_init"),
        ("cleanup", "mapper_final or reducer_final"),
        ("map_init", "mapper_init"),
        ("final_reducer", "reducer_final"),
    ],
)
def test_a_near_miss_is_refused_with_the_right_name(run, name, meant):
    for source in (
        f"{MAPPER}def {name}(*_): pass",
        f"class Job:\n def mapper(s, n, line): line.partition(',')\n def {name}(*_): pass",
    ):
        with pytest.raises(mapreduce.LexmillError, match=f"It has {name}, .* Call it {meant}\\."):
            run(source)


@pytest.mark.parametrize("name", ["SORT_VALUES", "sort_value", "sorted_values"])
def test_so_is_a_misspelt_switch(run, name):
    with pytest.raises(mapreduce.LexmillError, match="Call it sort_values"):
        run(f"{MAPPER}{name} = True")


@pytest.mark.parametrize(
    "more",
    [
        "from functools import reduce",
        "def tokenize(line): pass\ndef main(): pass\ndef map_word(word): pass",
        "def setup(): pass\nsetup()",
        "def partition(x): pass\ndef mapper_init(): partition(1)",
        "class Helper:\n    def reducer(self): pass",
    ],
)
def test_a_helper_is_fine(run, more):
    assert len(run(MAPPER + more)) == 3


@pytest.mark.parametrize(
    "source",
    [
        f"class Count:{METHODS}",
        f"class Base:{METHODS}class Count(Base):\n def setup(self): pass\n"
        " def __init__(self): self.setup()",
        pytest.param(f"{MRJOB}if __name__ == '__main__':\n    Count.run()", marks=needs_mrjob),
    ],
)
def test_a_file_may_have_one_class(run, source):
    assert dict(run(source)) == {"a": 2, "b": 1}


def test_two_classes_are_refused(run):
    with pytest.raises(mapreduce.LexmillError, match="the classes A and B"):
        run(f"class A:{METHODS}class B:{METHODS}")


@needs_mrjob
def test_an_mrjob_class_gets_what_mrjob_gives_it(run):
    more = "    SORT_VALUES = True\n    def mapper(self, key, line):\n"
    more += "        self.increment_counter('in', 'lines')\n        yield key, line\n"
    result = run(
        MRJOB + more + "    def reducer(self, key, lines):\n        yield key, list(lines)",
        "in.csv",
    )
    assert list(result) == [(None, ["a,x", "a,z", "b,y"])]
    assert result.counters["in.lines"] == 3


@pytest.mark.parametrize(
    "source",
    [
        f"{MRJOB}    def steps(self): pass",
        f"{MRJOB}    def configure_args(self): pass",
        f"{MRJOB}    def combiner_init(self): pass",
        f"{MRJOB}    OUTPUT_PROTOCOL = None",
        f"{MRJOB}    FILES = ['stop.txt']",
        "from mrjob.job import MRJob\nclass Two(MRJob):\n    def steps(self): pass",
        f"class Count:{METHODS}    def steps(self): pass",
    ],
)
def test_what_only_mrjob_can_run_is_refused_with_a_pointer(run, source):
    with pytest.raises(mapreduce.LexmillError, match="From mrjob and Hadoop"):
        run(source)
