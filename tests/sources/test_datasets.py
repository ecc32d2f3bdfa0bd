"""Tables, columns and metadata, from the file to the result."""

import gzip
import json
import random
from collections import Counter
from functools import partial
from http.server import SimpleHTTPRequestHandler as Files
from http.server import ThreadingHTTPServer
from threading import Thread

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import mapreduce
from mapreduce.api.session import session
from mapreduce.context import Context
from mapreduce.errors import InputError, LimitError, OptionError
from mapreduce.options import Options
from mapreduce.settings import Settings
from mapreduce.sources.files import read_files
from mapreduce.sources.kept_rows import KeptRows, rows_at
from tests.readers.making import bag, saved, tarred, zipped
from tests.readers.test_records import WRITERS, as_csv, as_jsonl, as_parquet, as_xlsx

WORDS = ["red", "fox", "café", "мельница", "den\n", '"mill",', "a", "the"]


def rows_of(count):
    chance = random.Random(count)
    texts = (" ".join(chance.choices(WORDS, k=chance.randrange(40))) for _ in range(count))
    return [{"id": n, "year": 2000 + n % 3, "text": text} for n, text in enumerate(texts)]


def words_of(rows):
    return bag("\n".join(row["text"] for row in rows))


def by_group(result):
    counts = {}
    for row in pa.table(result.table("terms")).to_pylist():
        counts.setdefault(row["word"], {})[row["document"]] = row["count"]
    return counts


MANY, FEW = rows_of(12_000), rows_of(30)


@pytest.mark.parametrize("n", [1, 5])
@pytest.mark.parametrize("format", ["jsonl", "csv", "tsv", "parquet", "jsonl array"])
def test_a_large_table_gives_the_same_on_any_number_of_threads(tmp_path, format, n):
    name = "a.json" if "array" in format else f"a.{format}"
    result = mapreduce.count(saved(tmp_path, name, WRITERS[format](MANY)), n=n)
    [document] = result.documents
    assert dict(result) == words_of(MANY)
    assert (document.rows, document.bad_rows, document.words) == (12_000, 0, result.total_words)
    assert (document.fields, document.counted_fields) == (("id", "year", "text"), ("text",))
    assert sum(bool(task.words) for task in result.trace.maps) >= (
        1 if "array" in format else min(n, 3)
    )


def zstd(data):
    return pa.compress(data, "zstd", asbytes=True)


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("a.jsonl.gz", lambda rows: gzip.compress(as_jsonl(rows).encode())),
        (
            "a.json.zst",
            lambda rows: b"".join(zstd(as_jsonl(x).encode()) for x in (rows[:9], rows[9:])),
        ),
        ("a.zip", lambda rows: zipped({"a.csv": as_csv(rows[:9]), "b": as_parquet(rows[9:])})),
        ("a.tgz", lambda rows: tarred({"a.parquet": as_parquet(rows)}, "gz")),
        ("a.xlsx", as_xlsx),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("rows", [FEW, MANY[:4000]], ids=len)
def test_a_table_may_be_packed(tmp_path, name, pack, rows):
    result = mapreduce.count(saved(tmp_path, name, pack(rows)))
    assert (dict(result), result.partial) == (words_of(rows), False)


@pytest.mark.parametrize("pack", [gzip.compress, zstd])
def test_a_cut_shard_costs_all_of_its_words_and_no_others(tmp_path, pack):
    saved(tmp_path, "a.jsonl.z", as_jsonl(FEW))
    saved(tmp_path, "b", pack(as_jsonl(MANY * 2).encode())[:-50])
    result = mapreduce.count(tmp_path, n=1)
    assert (dict(result), result.documents[1].status) == (words_of(FEW), "failed")


def test_bad_rows_of_all_parts_are_told_and_make_the_result_partial(tmp_path):
    text = as_jsonl(MANY[:100]) + "oops\n" + as_jsonl(MANY[100:]) + '{"text": "cu'
    result = mapreduce.count(saved(tmp_path, "a.jsonl", text), n=4)
    [document] = result.documents
    assert (dict(result), document.bad_rows, result.partial) == (words_of(MANY), 2, True)
    assert "line 101 " in document.reason
    assert "line 12,002 " in document.reason


@pytest.mark.parametrize("format", ["jsonl", "csv", "parquet"])
@pytest.mark.parametrize("option", [{"field": "body"}, {"group_by": "body"}, {"where": "body=1"}])
def test_a_wrong_field_is_refused_with_those_that_exist(tmp_path, format, option):
    with pytest.raises(
        InputError, match=r"no field called 'body'\. Its fields are: id, year, text"
    ):
        mapreduce.count(saved(tmp_path, f"a.{format}", WRITERS[format](MANY)), n=3, **option)


def test_a_key_that_only_late_rows_have_is_found(tmp_path):
    path = saved(tmp_path, "a.jsonl", as_jsonl([*MANY, {"note": {"says": "late"}}]))
    assert dict(mapreduce.count(path, field="note.says", n=3)) == {"late": 1}


def test_a_field_can_be_chosen_in_one_json_object(tmp_path):
    path = saved(tmp_path, "a.json", json.dumps({"by": "no", "data": [{"a": "red", "b": "no"}]}))
    assert dict(mapreduce.count(path, field="data.a")) == {"red": 1}


@pytest.mark.parametrize("rows", [FEW, MANY], ids=len)
def test_conditions_choose_rows(tmp_path, rows):
    path = saved(tmp_path, "a.csv", as_csv(rows))
    result = mapreduce.count(path, where=["year=2000", "year=2002"], n=3)
    chosen = [row for row in rows if row["year"] != 2001]
    assert (dict(result), result.documents[0].rows) == (words_of(chosen), len(chosen))
    assert not mapreduce.count(path, where=["year=2000", "id=1"])


@pytest.mark.parametrize("n", [1, 4])
@pytest.mark.parametrize("keep_text", [False, True])
def test_rows_are_documents_to_ranges_groups_and_phrases(tmp_path, n, keep_text):
    path = saved(tmp_path, "a.csv", as_csv(MANY))

    def count(**options):
        with session(options | {"n": n}) as job:
            return job.count([path], keep_text)

    ranges = Counter(word for row in MANY for word in bag(row["text"]))
    assert dict(count(range=True).to_polars().select("word", "range").rows()) == ranges
    years = {str(y): words_of([row for row in MANY if row["year"] == y]) for y in range(2000, 2003)}
    assert by_group(count(group_by="year"))["fox"] == {year: x["fox"] for year, x in years.items()}
    pairs = sum(max(bag(row["text"]).total() - 1, 0) for row in MANY)
    assert sum(count(ngram=2).values()) == pairs


def test_a_kept_table_knows_the_row_and_group_of_each_place(tmp_path):
    rows = [{"k": "a", "text": "red"}, {"k": "b", "text": "no"}, {"k": "", "text": "fox\nden"}]
    context = Context(Options.parse(group_by="k", where=["k=a", "k="]))
    [document] = read_files([saved(tmp_path, "a.jsonl", as_jsonl(rows))], context)
    places = np.array([0, 2, 4, 10])
    assert document.text.read() == b"red\nfox\nden"
    assert np.array(rows_at(document, places)).tolist() == [
        [1, 1, 3, 3],
        [0, 0, 4, 4],
        [3, 3, 11, 11],
    ]
    values, codes = KeptRows(document).values(context.options.reading.group_by, np.arange(2))
    assert [values[code] for code in codes] == ["a", "(none)"]


@pytest.fixture
def library(tmp_path):
    saved(tmp_path, "old/a.txt", "red fox " * 20_000)
    saved(tmp_path, "old/b.html", "<p>red</p>")
    saved(tmp_path, "new/c.txt", "red den")
    saved(tmp_path, "new/d.csv", "text\nred\n")
    saved(tmp_path, "about.csv", "File;Author\na.txt;Ann\nold/b;Bo\nd.csv;Ann\n")
    return tmp_path


def test_files_are_grouped_by_their_metadata_or_their_folder(library):
    result = mapreduce.count(library, metadata=library / "about.csv", group_by="author", n=3)
    assert by_group(result)["red"] == {"Ann": 20_001, "Bo": 1, "(none)": 1}
    assert "no row for it" in result.documents[1].reason
    result = mapreduce.count(library / "old", library / "new", group_by="folder")
    assert by_group(result)["red"] == {"old": 20_001, "new": 2}


def test_files_are_chosen_by_their_metadata(library):
    sheet = saved(library, "sheet", as_xlsx([{"file": "b.html", "year": 1999}]))
    result = mapreduce.count(library / "old", metadata=sheet, where="year=1999", n=3)
    assert (dict(result), result.partial) == ({"red": 1}, False)


@pytest.mark.parametrize("rows", [2, 20_000])
def test_a_table_that_passed_for_text_gets_the_advice_that_mends_it(tmp_path, rows):
    path, advice = saved(tmp_path, "excel.txt", "year\ttext\n" + "1999\tmill\n" * rows), "`as_=csv`"
    for options in {"field": "text"}, {"separator": "\t"}, {"header": 1}:
        assert mapreduce.count(path, n=3, **options).documents[0].reason.count(advice) == 1
        assert dict(mapreduce.count(path, as_="csv", **options)) == {"mill": rows}
    for options in {"group_by": "year"}, {"where": "year=1999"}:
        with pytest.raises(InputError, match=advice):
            mapreduce.count(path, n=3, **options)
    assert mapreduce.count(path).documents[0].reason is None
    assert advice not in mapreduce.count(path, as_="text", field="text").documents[0].reason


def test_options_about_fields_are_never_ignored(library):
    with pytest.raises(InputError, match=r"no field called 'year'\. Its fields are: folder"):
        mapreduce.count(library / "old", group_by="year")
    described = mapreduce.count(library / "old", metadata=library / "about.csv")
    assert described.documents[0].metadata == {"Author": "Ann"}
    with pytest.raises(OptionError, match="year=1999"):
        mapreduce.count(library, where="1999")
    assert "no fields" in mapreduce.count(library / "old", field="text").documents[0].reason


STRINGS = ["red fox", None, "", "red\nden"]


@pytest.mark.parametrize(
    "make",
    [
        list,
        iter,
        pa.array,
        pd.Series,
        pl.Series,
        lambda x: pd.Series(x, dtype=object),
        lambda x: pd.Series(x, dtype="category"),
        lambda x: pl.Series(x, dtype=pl.Categorical),
        lambda x: pa.chunked_array([["no", *x[:1]], x[1:]])[1:],
        lambda x: pl.DataFrame({"id": range(4), "body": x}),
        lambda x: pd.DataFrame({"id": range(4), "body": x}),
    ],
)
def test_each_string_of_a_column_is_a_row(make):
    result = mapreduce.count_text(make(STRINGS), ngram=2)
    assert (dict(result), result.documents[0].rows) == ({"red fox": 1, "red den": 1}, 4)


def test_many_strings_are_shared_among_the_threads():
    result = mapreduce.count_text((row["text"] for row in MANY), n=4)
    assert dict(result) == words_of(MANY)
    assert all(task.words for task in result.trace.maps)


def test_no_strings_are_no_words_and_other_things_are_refused():
    assert not mapreduce.count_text([])
    for wrong in b"red", [1], pl.Series([1]), 5, {"name": "text"}:
        with pytest.raises(TypeError):
            mapreduce.count_text(wrong)


def test_a_mapper_gets_each_row_as_a_dict(tmp_path):
    class Years:
        def mapper(self, name, row):
            yield int(row["year"]), 1

        def reducer(self, year, ones):
            yield year, sum(ones)

    for format in "csv", "jsonl", "parquet":
        path = saved(tmp_path, f"a.{format}", WRITERS[format](FEW))
        assert dict(iter(mapreduce.run(Years(), path, n=1))) == {2000: 10, 2001: 10, 2002: 10}


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.csv", as_csv(FEW).encode()),
        ("a.jsonl.gz", gzip.compress(as_jsonl(FEW).encode())),
        ("a.parquet", as_parquet(FEW)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_address_that_is_one_data_file_is_counted_as_that_file(tmp_path, name, data):
    saved(tmp_path, name, data)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=tmp_path)) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            result = mapreduce.count(
                f"http://127.0.0.1:{server.server_port}/{name}", where="year=2000"
            )
        finally:
            server.shutdown()
    assert (dict(result), result.documents[0].rows) == (words_of(FEW[::3]), 10)


def test_a_data_frame_has_fields():
    frame = pd.DataFrame({"review": ["red", "red fox"], "stars": [1, 5]}, index=["no", "nor"])
    result = mapreduce.count_text(frame, field="review", group_by="stars")
    assert by_group(result) == {"red": {"1": 1, "5": 1}, "fox": {"5": 1}}


def test_what_an_uploaded_table_unpacks_to_is_limited(tmp_path):
    path = saved(tmp_path, "a.parquet", as_parquet([{"text": "red " * 250}] * 2000))
    with pytest.raises(LimitError, match="LEXMILL_MAX_UNPACKED"):
        read_files([path], Context(settings=Settings(max_unpacked=10**6), trusted=False))
