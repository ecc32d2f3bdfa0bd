"""Filters that are applied on Dask's workers give what they give on one machine."""

import pickle

import pytest

import mapreduce
from mapreduce.views.catalog import views_of

TEXT = "the mill and the race " * 50 + " ".join(f"w{i} " * (1 + i % 7) for i in range(300))


@pytest.fixture
def count(dask_client):
    address = dask_client.scheduler.address
    return lambda **options: mapreduce.count_text(TEXT, dask=address, n=2, reducers=3, **options)


@pytest.mark.parametrize(
    "filters",
    [
        {"top": 10},
        {"min_count": 7, "sort": "word"},
        {"min_count": 1000},
        {"top": 3, "stopwords": "en", "ignore": ["mill"]},
        {"top": 4, "ngram": 2, "ignore": ["the"]},
    ],
    ids=str,
)
def test_the_words_and_the_totals_are_exact(count, filters):
    cut, whole = count(**filters), mapreduce.count_text(TEXT, **filters)
    assert list(cut.items()) == list(whole.items())
    for name in ("total_words", "distinct_words", "removed", "notes"):
        assert getattr(cut, name) == getattr(whole, name)
    for format in ("table", "tsv", "report"):
        ours, theirs = (b"".join(x.table_for(format).chunks(format)) for x in (cut, whole))
        assert ours == theirs
    assert cut.trace.counters["reduce_output_records"] <= 3 * max(len(cut), 1)


def test_less_may_be_asked_of_it_but_not_more(count):
    cut, whole = count(top=10, min_count=2), mapreduce.count_text(TEXT, top=10, min_count=2)
    for narrower in ({"top": 5}, {"min_count": 50}, {"sort": "word"}):
        assert list(cut.filtered(**narrower).items()) == list(whole.filtered(**narrower).items())
    for ask in (
        lambda: cut.counts,
        lambda: cut.filtered(top=11),
        lambda: cut.filtered(top=None),
        lambda: cut.filtered(min_count=None),
        lambda: cut.filtered(stopwords="en"),
        lambda: whole + cut,
        lambda: sum([cut, whole]),
        lambda: mapreduce.keywords(cut, reference=whole),
        lambda: pickle.loads(pickle.dumps(cut)).counts,
    ):
        with pytest.raises(mapreduce.LexmillError, match="cut down on the workers"):
            ask()


def test_each_table_is_right_or_refused(count):
    cut, whole = count(top=10), mapreduce.count_text(TEXT, top=10)
    for name in views_of("count").keys() - {"forms"}:
        try:
            ours = b"".join(cut.table(name).chunks("tsv"))
        except mapreduce.LexmillError as error:
            refusal = str(error)
        else:
            refusal = None
        if refusal:
            assert "cut down" in refusal
        else:
            assert ours == b"".join(whole.table(name).chunks("tsv"))


def test_a_count_by_document_stays_whole(count):
    assert len(count(top=3, by_document=True).filtered(top=None)) == 304
