import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mapreduce
from mapreduce.documents import Document, Text
from mapreduce.results import columns
from mapreduce.views.result import Result


def count(*texts, **options):
    sources = [Text(text, f"{number}.txt") for number, text in enumerate(texts)]
    return mapreduce.count(sources, by_document=True, **options)


def written(result, format, table=None):
    return b"".join(result.table_for(format, table).chunks(format)).decode()


@given(
    st.lists(st.lists(st.sampled_from("abcde"), max_size=12), min_size=1, max_size=6),
    st.integers(1, 2),
    st.sampled_from(["count", "word"]),
)
@pytest.mark.usefixtures("either_way")
def test_range_and_dp_follow_their_definitions(texts, ngram, sort):
    counters = {
        f"{number}.txt": Counter(" ".join(x[i : i + ngram]) for i in range(len(x) - ngram + 1))
        for number, x in enumerate(texts)
    }
    whole = sum(counters.values(), Counter())
    result = count(*(" ".join(text) + "." for text in texts), ngram=ngram, sort=sort)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(columns, "BATCH_ROWS", 4)
        patch.setattr(columns, "BATCH_BYTES", 100)
        rows = json.loads(written(result, "json"))["words"]
        terms = list(result.table("terms").rows())
        for part in (slice(1, 6), slice(5, None), slice(3, 3)):
            assert list(result.table("terms")[part].rows()) == terms[part]
        tops = [row["top_words"] for row in result.table("documents")]
    for top, counter in zip(tops, counters.values(), strict=True):
        assert list(top.values()) == [n for _, n in counter.most_common(10)]
        assert top.items() <= counter.items()
    assert [row["word"] for row in rows] == list(result)
    for row in rows:
        word = row["word"]
        gaps = (x[word] / whole[word] - x.total() / whole.total() for x in counters.values())
        assert row["per_document"] == {name: x[word] for name, x in counters.items() if word in x}
        assert row["range"] == len(row["per_document"])
        assert row["dp"] == pytest.approx(sum(map(abs, gaps)) / 2)
        assert row["per_million"] == pytest.approx(whole[word] * 1e6 / whole.total())
    assert sorted(terms) == sorted(
        (name, word, n, n * 1e6 / x.total())
        for name, x in counters.items()
        for word, n in x.items()
    )


def test_files_get_the_long_table_and_the_terminal_the_dispersion():
    result = count("a a a b", "b", ignore=["a"])
    assert written(result, "tsv") == "0.txt\tb\t1\t250000\n1.txt\tb\t1\t1000000\n"
    assert written(result, "table").splitlines()[1].split() == [
        "b",
        "2",
        "400000.000",
        "2",
        "0.300",
    ]
    assert written(result, "tsv", "words") == "b\t2\n"


def test_each_document_has_its_totals_and_the_top_words_that_filters_keep():
    result = count("the cat the cat dog", "...", "the dog dog", stopwords="en")
    rows = [(x["words"], x["distinct_words"], x["top_words"]) for x in result.table("documents")]
    assert rows == [(5, 3, {"cat": 2, "dog": 1}), (0, 0, {}), (3, 2, {"dog": 2})]
    assert next(iter(result.table("documents")[2:]))["top_words"] == {"dog": 2}
    assert '"cat (2), dog (1)"' in written(result, "csv", "documents")


@pytest.mark.usefixtures("either_way")
def test_documents_with_one_name_stay_apart():
    names = ["x", "x", "x (2)", "bad\udcff", "a\tb\n"]
    result = mapreduce.count([Text("a", name) for name in names], by_document=True)
    [row] = json.loads(written(result, "json"))["words"]
    assert list(row["per_document"]) == ["x", "x (3)", "x (2)", "bad\\udcff", "a\tb\n"]
    assert written(result, "tsv").splitlines()[-1] == "a\\tb\\n\ta\t1\t1000000"


def test_only_several_documents_need_a_count_by_document():
    assert list(mapreduce.count_text("a a").table("terms").rows()) == [("text", "a", 2, 1e6)]
    with pytest.raises(mapreduce.OptionError, match="by_document"):
        mapreduce.count(Text("a"), Text("b")).table("terms")


@pytest.fixture(params=["in memory", "stored"])
def by_year(request, stored):
    """Two groups and the ranges of one table's rows."""
    made = count("a a b", "a c").counted
    documents = [Document("rows.csv", words=5, rows=4, bad_rows=2)]
    result = Result(
        replace(made, documents=documents, groups=["1999", "2000"], ranges=np.array([3, 1, 1]))
    )
    return stored(result) if request.param == "stored" else result


def test_groups_take_the_place_of_documents(by_year):
    answer = json.loads(written(by_year, "json"))
    assert (
        answer["words"][0].items() >= {"range": 3, "per_document": {"1999": 2, "2000": 1}}.items()
    )
    assert [document["name"] for document in answer["documents"]] == ["rows.csv"]
    assert written(by_year, "tsv").splitlines()[1] == "2000\ta\t1\t500000"
    assert list(by_year.table("documents").rows())[1] == ("2000", 2, 2, {"a": 1, "c": 1})


def test_the_range_is_a_column_of_the_words_but_not_of_the_report(by_year):
    assert (
        written(by_year.filtered(ignore=["b"], sort="word"), "tsv", "words") == "a\t3\t3\nc\t1\t1\n"
    )
    assert written(by_year, "report").endswith("\n\na\t3\nb\t1\nc\t1\n")


def test_a_bad_row_makes_the_result_partial(by_year):
    assert by_year.partial
    assert "2 rows of rows.csv could not be read" in by_year.caveats[0].message
