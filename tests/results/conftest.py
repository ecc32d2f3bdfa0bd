import pytest

import mapreduce
from mapreduce.progress import Progress
from mapreduce.results import columns, store
from mapreduce.views.stored import Stored


@pytest.fixture(params=["indexed", "only saved"])
def stored(request, tmp_path):
    """Save a result and open it again."""

    def save_and_open(result):
        store.save(result, tmp_path / "job" / "result")
        if request.param == "indexed":
            store.index(tmp_path / "job" / "result", Progress())
        return Stored(tmp_path / "job" / "result")

    return save_and_open


@pytest.fixture(params=["in memory", "stored"])
def count(request, stored):
    """Count a text under some filters: once as the command does, once as the pages do."""

    def counted(text, *, ignore=None, stopwords=None, min_count=None, top=None, sort=None, **rule):
        filters = {"stopwords": stopwords, "min_count": min_count, "top": top, "sort": sort}
        filters["ignore"] = ignore and [ignore]
        if request.param == "stored":
            return stored(mapreduce.count_text(text, **rule)).filtered(**filters)
        return mapreduce.count_text(text, **filters, **rule)

    return counted


@pytest.fixture(params=["as few rows", "as many rows"])
def either_way(request):
    """Run each test by way of Python, as a small result goes, and by way of Arrow."""
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "as many rows":
            patch.setattr(columns, "FEW_ROWS", -1)
        yield
