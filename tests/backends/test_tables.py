"""Tables as real writers save them: for any N and back end, the counts are those of the cells."""

import csv
import random
import re
import runpy
from collections import Counter
from datetime import date
from itertools import pairwise

import pandas
import polars
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pytest

import mapreduce
from mapreduce import rules
from mapreduce.backends import dask_tasks
from mapreduce.options import WordOptions

ENGLISH = re.split(
    " ", """the old mill by a river wheel, grain; well-known it's 12" "so" a|b a\tb"""
)
RUSSIAN = "он сказал что старая мельница стоит у реки и мелет зерно каждый день".split()  # noqa: SIM905
FRENCH = "le cœur de la rivière était déjà près du vieux moulin à côté où ça".split()  # noqa: SIM905
ENCODINGS = {
    "utf-8": RUSSIAN + FRENCH,
    "utf-8-sig": FRENCH,
    "utf-16": RUSSIAN,
    "cp1251": RUSSIAN,
    "cp1252": FRENCH,
}
HEADER = ["year", "title", "speech"]


def by_csv(path, rows, separator, quote_all):
    with path.open("w", newline="", encoding="utf-8") as file:
        quoting = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
        csv.writer(file, delimiter=separator, quoting=quoting).writerows([HEADER, *rows])


def by_pandas(path, rows, separator, quote_all):
    quoting = csv.QUOTE_NONNUMERIC if quote_all else csv.QUOTE_MINIMAL
    pandas.DataFrame(rows, columns=HEADER).to_csv(path, sep=separator, index=False, quoting=quoting)


def by_polars(path, rows, separator, quote_all):
    frame = polars.DataFrame(rows, HEADER, orient="row")
    frame.write_csv(path, separator=separator, quote_style="always" if quote_all else "necessary")


def by_arrow(path, rows, separator, quote_all):
    style = "all_valid" if quote_all else "needed"
    table = pa.table(list(map(list, zip(*rows, strict=True))), HEADER)
    pyarrow.csv.write_csv(
        table, path, pyarrow.csv.WriteOptions(delimiter=separator, quoting_style=style)
    )


WRITERS = by_csv, by_pandas, by_polars, by_arrow


def cell(chance, size, words, separator):
    """About so many characters: of prose, or of lines that could be the table's own rows."""
    if chance.random() < 0.3:
        quote = chance.choice(["", '"'])
        line = separator.join(["1999", "mill", f"{quote}river stone{quote}"]) + "\n"
        return line * (size // len(line) + 1)
    end = chance.choice([" ", "\n", "\r\n", "\n\n"])
    lines = [" ".join(chance.choices(words, k=min(size // 6 + 1, 9))) for _ in range(20)]
    return end.join(chance.choices(lines, k=size // 50 + 1)) + chance.choice(["", "\n"])


def saved_table(folder, seed, longest, total):
    """Give the file's path, its rows, and the options that it needs."""
    chance = random.Random(seed)
    write, separator = WRITERS[seed % len(WRITERS)], chance.choice(",;\t|")
    encoding = chance.choice(list(ENCODINGS))
    words, rows, size = ENGLISH + ENCODINGS[encoding], [], 0
    sizes = chance.choice([[1, 40], [1, 40, 3000], [longest // 30], [1, 300, longest]])
    while size < total or len(rows) < 3:
        speech = cell(chance, chance.choice(sizes), words, separator)
        rows.append([1900 + len(rows) % 5, cell(chance, 20, words, separator), speech])
        size += len(speech) + 50
    path = folder / ("table.tsv" if separator == "\t" else "table.csv")
    write(path, rows, separator, quote_all=chance.random() < 0.3)
    path.write_bytes(path.read_bytes().decode().encode(encoding))
    # Whether a guess at an encoding is right is not in question here.
    return path, rows, {"encoding": encoding} if encoding.startswith("cp") else {}


def check(path, rows, words_of, ngram=1, **options):
    expected = Counter()
    for text in (text for row in rows for text in row[1:]):
        words = list(words_of(text))
        expected.update(words if ngram == 1 else map(" ".join, pairwise(words)))
    result = mapreduce.count(path, ngram=ngram, **options)
    [document] = result.documents
    assert (document.rows, document.bad_rows) == (len(rows), 0), document.reason
    assert dict(result.items()) == expected
    return result


def words_by_the_rule(text):
    return rules.words(text, WordOptions())


@pytest.mark.parametrize("seed", range(16))
def test_the_counts_are_those_of_the_cells_for_any_n(tmp_path, seed):
    path, rows, options = saved_table(tmp_path, seed, longest=150_000, total=150_000)
    check(
        path,
        rows,
        words_by_the_rule,
        n=[1, 2, 3, 8, 21][seed % 5],
        ngram=1 + seed % 3 // 2,
        **options,
    )


@pytest.mark.thorough
@pytest.mark.outside
@pytest.mark.parametrize(
    ("backend", "seeds"),
    [
        ("threads", range(100, 106)),
        ("processes", range(106, 112)),
        ("services", range(112, 118)),
        ("dask", range(118, 124)),
    ],
    indirect=["backend"],
)
@pytest.mark.parametrize(("turn", "n"), list(enumerate([1, 2, 3, 4, 8, 21])))
def test_the_counts_are_the_references_on_every_back_end(tmp_path, shared, backend, seeds, turn, n):
    """Each back end meets every writer and every N, on tables of its own."""
    path, rows, options = saved_table(tmp_path, seeds[turn], longest=1_000_000, total=1_500_000)
    options |= {"n": n, "ngram": 1 + turn % 2}
    check(
        path,
        rows,
        runpy.run_path(str(shared / "reference_count.py"))["words"],
        **backend,
        **options,
    )


@pytest.fixture
def misleading(tmp_path):
    """A table in which no quotation mark shows whether it opens or closes its cell."""
    rows = [[1900 + n, "old mill", "\n" + "never,a,row\n" * 9000] for n in range(3)]
    by_csv(path := tmp_path / "table.csv", rows, ",", quote_all=False)
    return path, rows


def test_a_task_that_guessed_its_start_wrongly_runs_again(misleading, backend):
    result = check(*misleading, words_by_the_rule, n=5, ngram=2, **backend)
    assert result.trace.counters["launched_map_tasks"] > 5


def test_a_mapper_does_not_fail_on_the_rows_of_a_wrong_guess(misleading, backend):
    def mapper(name, row):
        yield int(row["year"]), len(row["speech"])

    path, rows = misleading
    job = type("Lengths", (), {"mapper": staticmethod(mapper)})()
    if "workers" in backend:
        with pytest.raises(mapreduce.OptionError):
            mapreduce.run(job, path, **backend)
        return
    found = mapreduce.run(job, path, n=5, **(backend or {"on": "threads"}))
    assert list(found) == [(year, len(speech)) for year, _, speech in rows]


def test_a_guess_is_right_in_a_table_of_speeches(tmp_path):
    speech = 'He said, "no".\nThen, at last, he left.\n' * 900
    rows = [[1900 + n, "old mill", speech] for n in range(20)]
    by_csv(path := tmp_path / "table.csv", rows, ",", quote_all=False)
    assert check(path, rows, words_by_the_rule, n=8).trace.counters["launched_map_tasks"] == 8


@pytest.mark.parametrize("n", [1, 2, 8])
def test_tsv_with_inch_marks_and_quoted_line_breaks(tmp_path, n):
    row = '1999\t"old\nmill\tby\tthe\nriver"\t12" wheel\n'
    (path := tmp_path / "table.tsv").write_text("\t".join(HEADER) + "\n" + row * 5000)
    check(path, [[1999, "old mill by the river", "12 wheel"]] * 5000, words_by_the_rule, n=n)


@pytest.mark.parametrize("n", [1, 2, 8])
def test_all_parts_of_a_table_have_one_encoding(tmp_path, n):
    rows = [[1999, "mill", " ".join(RUSSIAN)]] * 30 + [[1999, "mill", "river"]] * 20_000
    rows.append([1999, "mill", "он"])
    by_csv(path := tmp_path / "table.csv", rows, ",", quote_all=False)
    path.write_bytes(path.read_bytes().decode().encode("cp1251"))
    check(path, rows, words_by_the_rule, n=n)


@pytest.mark.parametrize("n", [1, 3])
def test_a_cell_of_over_16_mib_is_counted(tmp_path, n):
    line = "old mill, " * 100 + "\n"
    rows = [[1999, "river", "stone"]] * 200 + [[2000, "river", line * 17_000], [2001, "a", "b"]]
    by_csv(path := tmp_path / "table.csv", rows, ",", quote_all=False)
    result = mapreduce.count(path, n=n)
    assert (result["mill"], result.documents[0].rows, result["b"]) == (1_700_000, 202, 1)


def test_no_view_joins_two_fields(tmp_path):
    (path := tmp_path / "table.csv").write_text("first,second\n" + "old mill,river stone\n" * 3)
    assert list(mapreduce.concordance("mill river", path)) == []
    lines = mapreduce.concordance("mill", path)
    assert {(line["left"].strip(), line["right"]) for line in lines} == {("old", "")}
    assert [row["word"] for row in mapreduce.concordance("mill", path, table="neighbours")] == [
        "old"
    ]


def test_rows_reach_a_mapper_on_workers_that_cannot_see_the_file(
    tmp_path, dask_client, monkeypatch
):
    def mapper(name, row):
        yield row["day"], row["tags"]

    rows = [{"day": date(2020, 1, n), "tags": ["mill", str(n)]} for n in (1, 2)]
    pyarrow.parquet.write_table(pa.Table.from_pylist(rows), path := tmp_path / "table.parquet")
    monkeypatch.setattr(dask_tasks, "stamp_of", lambda inputs: None)
    job = type("Tags", (), {"mapper": staticmethod(mapper)})()
    for n in 1, 2:  # With two, the file is read ahead.
        found = mapreduce.run(job, path, n=n, dask=dask_client.scheduler.address)
        assert list(found) == [("2020-01-01", ["mill", "1"]), ("2020-01-02", ["mill", "2"])]
