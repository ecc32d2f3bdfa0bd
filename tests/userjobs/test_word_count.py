"""Word count in plain Python gives what the kernel gives."""

import pytest

import mapreduce
from mapreduce.context import Context
from mapreduce.documents import Text
from mapreduce.engine.run import run
from mapreduce.options import Options
from mapreduce.pipeline import gather
from mapreduce.userjobs.job import FunctionJob
from mapreduce.userjobs.program import Program

TEXTS = [
    "The cat’s well-known hat, the CAT's 3.14\r\nl'homme İstanbul ISPARTA\rnai\u0308ve naïve\n\n"
    * 40,
    "",
    "我们在北京学习。 Привет, мир! co\xadoperate a_b\tc\x0cd\u2028e",
]


@pytest.mark.parametrize("n", [1, 3, 16])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"rule": "alnum"},
        {"rule": "whitespace", "keep_case": True},
        {"split_hyphens": True, "language": "fr"},
        {"language": "tr"},
        {"pattern": r"\w+ \w"},
    ],
    ids=str,
)
def test_it_equals_the_kernels_job(options, n):
    sources = [Text(text) for text in TEXTS]
    context = Context(Options.parse(n=n, **options))
    job = FunctionJob(Program("word_count"), context.options.words)
    plain = run(job, gather(sources, context).inputs, context)
    kernel = mapreduce.count(sources, n=n, **options)
    [pairs] = plain
    assert dict(zip(pairs.keys, map(int, pairs.values), strict=True)) == dict(kernel)
    for counter in ("map_input_records", "map_output_records", "reduce_input_groups"):
        assert plain.trace.counters[counter] == kernel.trace.counters[counter]
