"""What holds on every back end."""

import pytest

import mapreduce
from mapreduce.backends import dask, services
from tests.backends.texts import by_document, counted, failures, prose, ranked, save

TEXTS = [prose(3000), "alone", prose(40, 1) + "open line", "...", prose(1500, 2)]
WORD_OPTIONS = [
    {},
    {"rule": "alnum"},
    {"rule": "whitespace", "keep_case": True},
    {"pattern": r"[\w#+]+|, "},
    {"keep_case": True},
    {"split_hyphens": True},
    {"language": "tr"},
    {"language": "fr"},
]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """Make each split several blocks, as a large one would be."""
    monkeypatch.setattr(services, "BLOCK_BYTES", 3000)
    monkeypatch.setattr(dask, "SENT_BYTES", 5000)


@pytest.fixture
def paths(tmp_path):
    return save(tmp_path, TEXTS)


@pytest.mark.parametrize("options", WORD_OPTIONS, ids=str)
def test_every_word_option_gives_the_rules_counts(backend, paths, options):
    result = mapreduce.count(paths, n=3, **backend, **options)
    assert list(result.counts) == ranked(TEXTS, **options)
    assert not failures(result)


@pytest.mark.parametrize("ngram", [1, 2, 5])
def test_words_and_phrases_are_counted_by_document(backend, paths, ngram):
    result = mapreduce.count(paths, n=3, ngram=ngram, by_document=True, **backend)
    assert list(result.counts) == ranked(TEXTS, ngram=ngram)
    assert by_document(result) == [counted(text, ngram) for text in TEXTS]
    assert [each.words for each in result.documents] == [counted(x).total() for x in TEXTS]


@pytest.mark.parametrize(("n", "reducers"), [(1, 1), (2, 7), (12, 3)])
def test_splits_and_reducers_may_outnumber_the_words(backend, n, reducers):
    result = mapreduce.count_text("b a b", n=n, reducers=reducers, **backend)
    assert list(result.counts) == [("b", 2), ("a", 1)]
    counters = result.trace.counters
    assert (counters["launched_map_tasks"], counters["launched_reduce_tasks"]) == (n, reducers)


def test_a_text_without_words_gives_no_rows(backend):
    assert not len(mapreduce.count_text("...", by_document=True, **backend).counts)


def test_the_counters_describe_the_text(backend, paths):
    trace, expected = mapreduce.count(paths, n=3, **backend).trace, dict(ranked(TEXTS))
    assert trace.counters["map_input_records"] == sum(len(x.encode().splitlines()) for x in TEXTS)
    assert trace.counters["map_output_records"] == sum(expected.values())
    assert trace.counters["reduce_input_groups"] == len(expected)
    assert trace.counters["reduce_input_records"] > len(expected)
    assert trace.counters["reduce_shuffle_bytes"] > 16 * trace.counters["reduce_input_records"]
    assert trace.counters["spilled_records"] == 0


def test_a_word_that_is_too_long_is_reported(backend):
    result = mapreduce.count_text(f"a {'x' * 70_000} b", n=2, **backend)
    assert dict(result) == {"a": 1, "b": 1}
    assert result.notes == ["1 word was left out for being over 64 KiB long."]


def test_a_large_file_may_prove_late_not_to_be_utf8(backend, tmp_path, monkeypatch):
    monkeypatch.undo()
    path = tmp_path / "late.txt"
    ending = "Le café est très chaud, et la crème brûlée est déjà prête.\n" * 20
    path.write_bytes(b"plain words\n" * 1_000_000 + ending.encode("cp1252"))
    result = mapreduce.count(path, **backend)
    assert (result["café"], result["plain"]) == (20, 1_000_000)


def test_a_followed_word_adds_up_from_the_maps_to_the_combiner(backend, paths):
    from mapreduce import api, pipeline

    with api.session({"n": 3, **backend}) as job:
        result = pipeline.count(job.gather(paths, keep_text=True), job.context, explain=True)
    assert result.trace.followed
    for word, total in result.trace.followed.items():
        assert total == result[word] == sum(each.sample.get(word, 0) for each in result.trace.maps)


def test_a_map_task_failed_on_purpose_counts_once(backend, paths):
    result = mapreduce.count(paths, n=2, fail_one_map=True, **backend)
    assert list(result.counts) == ranked(TEXTS)
    [failed] = failures(result)
    [_, retry] = [x for x in result.trace.attempts if (x.phase, x.task) == ("map", failed.task)]
    if backend.keys() & {"workers", "dask"}:  # A thread or a process is as good as any other.
        assert retry.worker != failed.worker
    counters = result.trace.counters
    assert (counters["launched_map_tasks"], counters["failed_map_tasks"]) == (3, 1)
