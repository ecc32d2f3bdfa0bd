"""What a table's bytes mean: its separator, its quoting, its header, and its values."""

import csv
import io
import json
import subprocess
import sys
import uuid
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.orc
import pyarrow.parquet
import pytest
import xlsxwriter

import mapreduce
from mapreduce.errors import InputError, OptionError
from mapreduce.readers.records import jsonl
from mapreduce.readers.records.reader import TableReader
from tests.readers.making import bag, saved
from tests.readers.test_records import as_csv, as_jsonl, scanned


@pytest.fixture
def count(tmp_path):
    return lambda name, data, **options: mapreduce.count(saved(tmp_path, name, data), **options)


def as_sheet(rows, first_row=0):
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        sheet, hours = book.add_worksheet(), book.add_format({"num_format": "[h]:mm:ss"})
        for number, cells in enumerate(rows, first_row):
            for column, cell in enumerate(cells):
                sheet.write(number, column, cell, hours if isinstance(cell, timedelta) else None)
    return out.getvalue()


def as_lines(rows):
    csv.writer(out := io.StringIO()).writerows(rows)
    return out.getvalue()


def written(write, table, **how):
    write(table, out := io.BytesIO(), **how)
    return out.getvalue()


def parquet(columns, **how):
    return written(pyarrow.parquet.write_table, pa.table(columns), **how)


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("line", ['"Well," he said; and so, to bed.\n', "a,b\n", "a\tb\tc\n"])
def test_the_separator_is_found_however_long_the_cells_are(separator, line):
    speech = line * (35_000 // len(line))
    rows = [{"year": 1800 + n, "speaker": "Ann", "text": speech} for n in range(8)]
    texts, _, summary = scanned("csv", as_csv(rows, delimiter=separator))
    assert list(summary.fields) == ["year", "speaker", "text"]
    assert (texts == [speech] * 8, summary.problem) == (True, None)


def test_the_hosts_limit_on_a_cell_is_left_alone(tmp_path):
    path = saved(tmp_path, "a.csv", 'id, text\n1, "' + "red " * 50_000 + '"\n')
    program = (
        "import csv, sys, mapreduce; csv.field_size_limit(1000);"
        "print(mapreduce.count(sys.argv[1])['red'], csv.field_size_limit())"
    )
    assert subprocess.check_output([sys.executable, "-c", program, path]).split() == [
        b"50000",
        b"1000",
    ]


@pytest.mark.parametrize("plain_rows", [0, 20_000])
@pytest.mark.parametrize("separator", ",\t")
def test_a_quotation_mark_may_have_a_backslash_before_it(separator, plain_rows):
    cells = [r'"said \"fine, thanks\" and\nleft"', r'"a \"quiet\" room in C:\\"']
    data = f"id{separator}text\n" + f"1{separator}no\n" * plain_rows
    texts, _, summary = scanned("csv", data + "".join(f"2{separator}{x}\n" for x in cells))
    assert texts[plain_rows:] == [r'said "fine, thanks" and\nleft', r'a "quiet" room in C:\\']
    assert summary.problem is None


def test_a_backslash_is_text_where_quotation_marks_are_doubled():
    said = ["a, C:\\", 'json: "a \\"b\\" c"', 'M\\"uller']
    assert scanned("csv", as_csv([{"id": 1, "text": text} for text in said]))[0] == said


TENSOR = pa.fixed_shape_tensor(pa.int8(), [2, 1])
SURVEY = [[n, 2000 + n % 2, "Other" if n % 3 else "None", "red fox"] for n in range(12)]


@pytest.mark.parametrize("save", [as_lines, as_sheet])
@pytest.mark.parametrize(
    ("rows", "fields"),
    [
        ([["ID", "Year", "Other", "Answer"], *SURVEY], "ID Year Other Answer"),
        ([["Sex", "Other"], *(["FM"[n % 2], "Other"] for n in range(9))], "Sex Other"),
        ([["land", 2019, 2020], ["Peru", 1999, 2500], ["Chad", 3, 4]], "land 2019 2020"),
        ([["terrible waste of money", 1], ["great", 5], ["good", 4]], "1 2"),
        ([["Made by", "", "us"], ["Room", "Guest", "Said"], [1, "Ann", "ok"]], "Room Guest Said"),
        ([["Made by", "us"], [], ["Room", "Said"], [1, "ok"], [2, "no"]], "Room Said"),
        ([["By", "", "", "us"], list("abcd"), list("efgh"), list("ijkl")], "a b c d"),
        ([["who", "", "said"], list("abc"), list("def")], "who 2 said"),
        ([["id", "said", ""], [1, "red", "fox"], [2, "den", "owl"]], "id said 3"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_header_is_found(save, rows, fields):
    summary = scanned("csv" if save is as_lines else "xlsx", save(rows))[2]
    assert (list(summary.fields), summary.problem) == (fields.split(), None)


def test_an_export_of_no_rows_has_no_words(count):
    for options in {}, {"field": "answer"}:
        result = count("part-0.csv", "id,First name,answer\n", **options)
        assert (dict(result), result.partial) == ({}, False)


def test_the_header_does_not_change_with_the_options(count):
    data = "ham,red\nspam,fox\nham,den\n"
    assert count("a.csv", data, field="2", group_by="1").documents[0].rows == 3
    with pytest.raises(InputError, match="Its fields are: 1, 2"):
        count("a.csv", data, group_by="ham")


@pytest.mark.parametrize(
    ("data", "fields", "words"),
    [
        ('"who"\t"text"\n"1"\t"ann"\t"red"\n"2"\t"bo"\t"fox"\n', "1 who text", "red fox"),
        ('"n","said"\n"1",5,"red"\n"2",6,"fox"\n', "1 n said", "red fox"),
        ('"text"\n"1"\t"red"\n"2"\t"fox"\n', "1 text", "red fox"),
        ("said\nred, fox\nden, too\n", "said", "red fox den too"),
    ],
)
def test_a_header_may_be_shorter_than_the_rows(data, fields, words):
    texts, _, summary = scanned("csv", data)
    assert (list(summary.fields), bag(" ".join(texts))) == (fields.split(), bag(words))


def test_a_first_row_that_may_be_text_is_named_and_can_be_counted(count):
    data = "red fox,jumps\ngrey owl,sleeps\n"
    assert "names: red fox, jumps." in count("a.csv", data).documents[0].reason
    assert dict(count("a.csv", data, header="none")) == bag("red fox jumps grey owl sleeps")
    assert count("a.csv", f"title\n{data}", header="none", separator=",")["title"] == 1


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_a_header_row_is_numbered_as_a_spreadsheet_shows_it(count, name):
    rows = [["a", "b"], [], ["who", "said"], ["ann", "red"]]
    data = "\n" + as_lines(rows) if name == "a.csv" else as_sheet(rows, first_row=1)
    assert dict(count(name, data, header=4, field="said")) == {"red": 1}
    for row in 3, 9:
        with pytest.raises(InputError, match=f"row {row} is empty"):
            count(name, data, header=row)


@pytest.mark.parametrize(("given", "mark"), [("tab", "\t"), ("space", " "), ("^", "^")])
def test_a_separator_can_be_given(count, given, mark):
    data = f"a,b,c{mark}d\n" + f"no,no,no{mark}red\n" * 20_000
    result = count("a.csv", data, separator=given, field="d", n=3)
    assert dict(result) == {"red": 20_000}
    assert f"separator {given!r}" in result.methods


@pytest.mark.parametrize(
    "option", [{"separator": ",,"}, {"separator": '"'}, {"header": 0}, {"header": "top"}]
)
def test_a_wrong_separator_or_header_is_refused(count, option):
    with pytest.raises(OptionError, match="must be"):
        count("a.csv", "text\nred\n", **option)


@pytest.mark.parametrize("name", ["a.txt", "a.jsonl"])
def test_a_separator_that_does_not_apply_is_said_not_to(count, name):
    [document] = count(
        name, '{"text": "red"}', separator=";", as_=name[2:].replace("txt", "text")
    ).documents
    assert "`separator` did not apply" in document.reason


SPEECHES = "party,speech\nWhig,red fox\nTory,grey owl\nWhig,red den\n"


def test_a_field_that_chooses_or_groups_is_not_counted(count, tmp_path):
    assert dict(count("a.csv", SPEECHES, where="party=Whig")) == bag("red fox red den")
    assert "whig" not in count("a.csv", SPEECHES, group_by="PARTY")
    assert count("a.csv", SPEECHES, group_by="party", field=["party", "speech"])["whig"] == 2
    assert count("b.csv", "id,party\n1,Whig\n2,Tory\n", where="party=Whig")["whig"] == 1
    keywords = pa.table(mapreduce.keywords(tmp_path / "a.csv", where="party=Whig"))
    assert not {"whig", "tory"} & set(keywords["word"].to_pylist())


def test_a_condition_that_nothing_meets_lists_values(count):
    [note] = count("a.csv", SPEECHES + "Whig,red\n" * 30_000, where="party=whig", n=3).notes
    assert note.startswith("Nothing matches party=whig.")
    assert "Values of party include: Whig, Tory." in note


def test_only_the_cells_with_words_are_counted_in_a_wide_table_of_numbers(count):
    rows = [[f"q{n}" for n in range(300)], *[["", "NA", "1e5", "2 May 2020", "7"] * 60] * 150]
    rows.append(["red", "", "é", "5", "fox"] * 60)
    assert dict(count("a.csv", as_lines(rows))) == {"red": 60, "é": 60, "fox": 60}


ROWS = [{"id": "q1", "who": "ann", "text": "red fox"}, {"id": "q2", "who": "bo", "text": "den"}]


@pytest.mark.parametrize("times", [1, 2000])
@pytest.mark.parametrize("indent", [None, 2])
def test_json_rows_may_lie_under_a_key(count, indent, times):
    data = json.dumps({"v": "v2", "hits": {"all": ROWS * times}, "next": "page"}, indent=indent)
    result = count("a.json", data, n=2)
    assert (dict(result), result.documents[0].rows) == (bag("red fox den " * times), 2 * times)
    assert "next" in result.documents[0].reason
    assert dict(count("a.json", data, where=["hits.all.who=bo", "v=v2"])) == {"den": times}


def test_what_lies_beside_json_rows_is_counted_if_it_is_prose_or_more_rows(count):
    data = json.dumps({"train": ROWS * 1000, "test": ROWS, "about": "long " * 50})
    assert dict(count("a.json", data)) == bag("red fox den " * 1001 + "long " * 50)
    page = json.dumps({"title": "An old mill", "body": "by the river", "notes": [{"text": "hi"}]})
    assert dict(count("b.json", page)) == bag("an old mill by the river hi")


ODD_ROWS = [
    {"id": 1, "says": 'she said }, {"id" and left'},
    {"id": 2, "says": "outer", "replies": [{"id": 3, "says": "inner"}, {"id": 4, "says": "too"}]},
    {"id": "named", "says": ["one", "two"]},
    {"says": "half \ud83d pair", "id": 5.5},
    {"id": 6, "unseen": "a new key"},
    None,
    "bare",
]


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("odd", ODD_ROWS)
def test_a_long_list_of_json_rows_counts_as_its_strings_do(count, indent, odd):
    """Arrow reads many rows at once, up to a guessed end. Another list may follow under any key."""
    usual = [{"id": number, "says": f"word{number % 7} é"} for number in range(150)]
    more = usual[:3]
    for rows in [*usual, odd, *usual], [*usual, odd], [*more, odd, *usual, odd, odd]:
        for tables in {"data": rows}, {"data": rows, "rows": more}, {"a": {"b": rows}, "c": more}:
            data = json.dumps(tables, indent=indent)
            result, strings = count("a.json", data), count("b.json", data, as_="json")
            assert dict(result) == dict(strings)
            assert result.documents[0].rows == len(rows) + 3 * (len(tables) - 1)


@pytest.mark.parametrize("indent", [None, 1])
def test_megabytes_of_like_json_rows_are_left_to_arrow(indent):
    data = json.dumps([{"id": 7, "text": "red fox " * 9}] * 30_000, indent=indent).encode()
    reader = TableReader()
    first, *middle, last = (raw.rows for raw in jsonl.columns(io.BytesIO(data), reader))
    assert (first, sum(middle), last) == (100, 29_899, 1)
    assert 2000 not in middle  # That is the size of a batch that Python reads.


def test_wrapped_json_that_is_cut_keeps_its_whole_rows(count):
    result = count("a.json", json.dumps({"data": ROWS * 1000})[:-9])
    assert (result["red"], result["den"], result.partial) == (1000, 999, True)


@pytest.mark.parametrize("odd_row", [[], [{"text": [1]}]], ids=["arrow", "python"])
def test_a_json_value_is_the_same_whichever_parser_read_it(odd_row):
    row = {
        "text": "a",
        "big": 1e10,
        "huge": 1e22,
        "small": 1e-7,
        "list": [1, None, 2.5],
        "is": True,
    }
    fields = scanned("jsonl", as_jsonl([row, *odd_row]), fields=tuple(row)[1:])[1]
    assert list(fields[0].values()) == [
        "1" + "0" * 10,
        "1" + "0" * 22,
        "0.0000001",
        "1\n2.5",
        "true",
    ]


def test_nan_is_no_value():
    rows = [{"text": "red", "n": 1.5}, {"text": float("nan"), "n": float("nan")}]
    assert scanned("jsonl", as_jsonl(rows), fields=("n",))[:2] == (
        ["red", ""],
        [{"n": "1.5"}, {"n": ""}],
    )


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ([12345678901.0], "12345678901"),
        ([Decimal("1999.00")], "1999"),
        ([Decimal("0.50")], "0.5"),
        ([datetime(2020, 1, 2, tzinfo=UTC)], "2020-01-02"),
        (pa.array([3600], pa.timestamp("s", "Asia/Tokyo")), "1970-01-01 10:00:00"),
        ([[1, 2]], "1\n2"),
        (pa.array([bytes(16)], pa.uuid()), str(uuid.UUID(int=0))),
        ([b"\xff\x00"], "ff00"),
        (pa.ExtensionArray.from_storage(TENSOR, pa.array([[1, 1]], TENSOR.storage_type)), "1\n1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_typed_value_is_written_as_a_person_would_and_is_not_counted(column, value):
    data = parquet({"said": ["red"], "key": column})
    assert scanned("parquet", data)[0] == ["red"]
    assert scanned("parquet", data, fields=("key",))[1] == [{"key": value}]


def test_sparks_timestamps_reach_the_year_9999():
    data = parquet({"at": [datetime(9999, 12, 31)]}, use_deprecated_int96_timestamps=True)
    assert scanned("parquet", data, fields=("at",))[1] == [{"at": "9999-12-31"}]


def test_bytes_are_counted_if_they_are_text_and_names_are_not():
    tags = pa.array([[("colour", "grey")], None], pa.map_(pa.string(), pa.string()))
    data = parquet({"body": ["café".encode(), None], "png": [b"\x89PNG", b"ok"], "tags": tags})
    assert scanned("parquet", data)[0] == ["café\ngrey", ""]
    frame = pd.DataFrame({"said": ["red"]}, index=["first"])
    assert scanned("parquet", frame.to_parquet())[0] == ["red"]


def test_a_sheets_duration_has_no_words():
    data = as_sheet([["said", "took"], ["red", timedelta(hours=36)]])
    assert scanned("xlsx", data, fields=("took",))[1] == [{"took": "36:00:00"}]
    assert scanned("xlsx", data)[0] == ["red"]


def as_stream(table, out):
    with pa.ipc.new_stream(out, table.schema) as writer:
        writer.write_table(table, 5000)


COLUMNAR = {
    "stream": as_stream,
    "feather": pyarrow.feather.write_feather,
    "polars": lambda table, out: pl.from_arrow(table).write_ipc(out),
    "orc": pyarrow.orc.write_table,
}


@pytest.mark.parametrize("times", [1, 10_000])
@pytest.mark.parametrize("writer", COLUMNAR)
def test_arrow_feather_and_orc_are_known_by_their_content(count, writer, times):
    data = written(COLUMNAR[writer], pa.Table.from_pylist(ROWS * times))
    assert dict(count("part-0", data, where="who=ann", n=3)) == {"red": times, "fox": times}
    with pytest.raises(InputError, match="cut short"):
        count("part-0", data[:-30])


def test_prose_that_begins_as_orc_does_is_prose(count):
    assert dict(count("a", "ORC\nORCHARD")) == {"orc": 1, "orchard": 1}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_an_xls_file_may_be_text(count, encoding):
    assert dict(count("a.xls", "who\ttext\nann\tred\n".encode(encoding))) == {"red": 1}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_every_task_knows_a_header_that_lies_far_down(count, encoding):
    notes = ("A long note. " * 4000 + "\n") * 5
    data = notes + "id,text\n" + "7,red fox\n" * 50_000
    result = count("t.csv", data.encode(encoding), n=8, header=6)
    assert dict(result) == {"red": 50_000, "fox": 50_000}


def test_what_tasks_learn_of_a_file_is_not_kept_for_the_next_job(tmp_path):
    path = saved(tmp_path, "t.csv", "name;text\n" + "ann;red,fox\n" * 50_000)
    assert set(mapreduce.count(path, n=4)) == {"red", "fox"}
    assert set(mapreduce.count(path, n=4, header="none", field="1")) == {"name", "ann"}
