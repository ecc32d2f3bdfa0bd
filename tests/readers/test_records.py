"""Files of rows: which fields are counted, bad rows, cut files, and parts."""

import csv
import gzip
import io
import json
import random
from datetime import datetime
from functools import reduce
from itertools import pairwise
from operator import add

import pyarrow as pa
import pyarrow.parquet
import pytest
import xlsxwriter

import mapreduce
from mapreduce.readers.parsed import UnreadableError
from mapreduce.readers.records import lines
from mapreduce.readers.records.reader import RowQuery, TableReader
from tests.readers.making import FRENCH, RUSSIAN, bag, saved

ROWS = [
    {"id": 1, "year": 1999, "answer": "Too slow; très lent"},
    {"id": 2, "year": 2000, "answer": 'Slow, "dear"\nand cœur'},
    {"id": 3, "year": 2000, "answer": "1984"},
]
ANSWERS = [row["answer"] for row in ROWS]


def scanned(format, data, **query):
    """Each row's text, each row's fields, and the summary."""
    reader = TableReader(RowQuery(**query))
    data = data.encode() if isinstance(data, str) else data
    texts, fields = [], []
    for batch in reader.batches(format, io.BytesIO(data)):
        texts += ["\n".join(filter(None, row.values())) for row in batch.texts.to_pylist()]
        fields += batch.dicts or batch.fields.to_pylist()
    return [text.replace("\r\n", "\n") for text in texts], fields, reader.summary


def as_jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def as_csv(rows, **dialect):
    writer = csv.DictWriter(out := io.StringIO(), rows[0], **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue()


def as_parquet(rows):
    pyarrow.parquet.write_table(pa.Table.from_pylist(rows), out := io.BytesIO(), row_group_size=500)
    return out.getvalue()


def as_xlsx(rows):
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write(1, 1, "A survey")
        for number, cells in enumerate([rows[0], *map(dict.values, rows)]):
            sheet.write_row(3 + number, 1, cells)
        book.add_worksheet("Empty")
        (hidden := book.add_worksheet("Secret")).write_column(0, 0, ["answer", "untold"])
        hidden.hide()
    return out.getvalue()


WRITERS = {
    "jsonl": as_jsonl,
    "jsonl array": json.dumps,
    "jsonl indented": lambda rows: "".join(json.dumps(row, indent=1) for row in rows),
    "csv": as_csv,
    "tsv": lambda rows: as_csv(rows, delimiter="\t"),
    "parquet": as_parquet,
    "xlsx": as_xlsx,
}


@pytest.fixture(params=WRITERS)
def written(request):
    """Saves rows in one of the formats, and scans them."""
    format, write = request.param.split()[0], WRITERS[request.param]
    return lambda rows, **query: scanned(format, write(rows), **query)


def test_fields_that_hold_text_are_counted_and_the_note_names_them(written):
    texts, fields, summary = written(ROWS, fields=("year",))
    assert texts == ANSWERS
    assert fields == [{"year": "1999"}, {"year": "2000"}, {"year": "2000"}]
    assert (summary.rows, summary.problem) == (3, None)
    assert summary.note.startswith("Counted: answer. Left out: id, year.")


def test_a_field_named_text_is_counted_alone_unless_others_are_asked_for(written):
    rows = [{"title": "Mill", "Text": "red fox", "day": "2020-01-02"}]
    assert written(rows)[0] == ["red fox"]
    assert written(rows, text=("title", "day"))[0] == ["Mill\n2020-01-02"]


def test_a_wrong_field_lists_those_that_exist(written):
    with pytest.raises(UnreadableError, match=r"no field called 'body'.*id, year, answer"):
        written(ROWS, text=("body",))


def test_words_far_down_a_column_that_began_without_any_are_counted(written):
    rows = [{"a": "red", "n": str(n), "note": "NA"} for n in range(150)]
    texts, _, _ = written([*rows, {"a": "red", "n": "4 March 2020", "note": "fox"}])
    assert bag(" ".join(texts)) == {"red": 151, "fox": 1}


def test_rows_can_be_had_whole(written):
    assert [row["answer"] for row in written(ROWS, dicts=True)[1]] == ANSWERS


@pytest.mark.parametrize(
    ("format", "write"), [("jsonl", as_jsonl), ("jsonl", json.dumps), ("parquet", as_parquet)]
)
def test_nested_keys_and_lists(format, write):
    turns = [{"role": "user", "says": "one"}, {"role": "bot", "says": "two"}]
    data = write([{"a": {"b": "red", "n": 1.0}, "turns": turns, "vector": [0.5]}, {"a": None}])
    texts, fields, _ = scanned(format, data, text=("a.b", "turns.says"), fields=("a.n",))
    assert (texts, fields) == (["red\none\ntwo", ""], [{"a.n": "1"}, {"a.n": ""}])
    assert bag(scanned(format, data)[0][0]) == bag("red user bot one two")


def test_keys_that_are_data_make_no_more_fields_however_many_blocks_there_are(monkeypatch):
    monkeypatch.setattr(lines, "BLOCK", 1000)
    texts, _, summary = scanned("jsonl", as_jsonl({f"user{n}": "den"} for n in range(9000)))
    assert (texts.count("den"), len(summary.fields)) == (9000, 257)


def test_json_rows_need_not_have_one_shape():
    rows = [{"a": "red"}] * 20_000 + [{"a": ["fox", 1]}, {"b": {"c": "cut \ud83d"}}]
    rows += [{f"key{n}": "den"} for n in range(1000)]
    texts, _, summary = scanned("jsonl", as_jsonl(rows))
    assert bag(" ".join(texts)) == {"red": 20_000, "fox": 1, "cut": 1, "den": 1000}
    assert len(summary.fields) < 300


@pytest.mark.parametrize(
    "save",
    [
        lambda: as_csv(ROWS, delimiter=";").encode("cp1252"),
        lambda: as_csv(ROWS, delimiter="|", quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
        lambda: as_csv(ROWS, delimiter="\t").encode("utf-16"),
        lambda: as_csv(ROWS, lineterminator="\r").replace("\nand", "\rand"),
        lambda: "sep=;\r\n" + as_csv(ROWS, delimiter=";").rstrip(),
        lambda: "A survey,,\r\n,,\r\n" + as_csv(ROWS) + ",,\r\n\r\n",
        lambda: "Answers, all years\n\n" + as_csv(ROWS).replace("\r\n", "\r\n\r\n"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(save):
    texts, _, summary = scanned("csv", save())
    assert (texts, summary.rows, summary.problem) == (ANSWERS, 3, None)


@pytest.mark.parametrize(
    ("data", "texts"),
    [
        ("text\nred, fox\nden, too\n", ["red, fox", "den, too"]),
        ("answer\nred\nfox, den\none, two, three\n", ["red", "fox, den", "one, two, three"]),
        ('id\tsaid\n1\t"red\n2\tfox\n3\t"Go," I said\n', ['"red', "fox", '"Go," I said']),
        ('id,said\n1,a 5" nail\n2,a 6" nail\n', ['a 5" nail', 'a 6" nail']),
        ('id, said\n1, "red, fox"\n', ["red, fox"]),
        ("ham\tred\nspam\tfox\nham\tden\n", ["ham\nred", "spam\nfox", "ham\nden"]),
        ("a,a\nred,fox\n", ["red\nfox"]),
        ("apple\npear\napple\n", ["apple", "pear", "apple"]),
        ("school,école", ["school\nécole"]),
        ("n,name,end\n1,red\n2,fox\n3,den\n4,owl,9\n", ["red", "fox", "den", "owl"]),
        ("", []),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_loose_tables_lose_no_words(data, texts):
    found, _, summary = scanned("csv", data)
    assert (found, summary.problem) == (texts, None)


@pytest.mark.parametrize(
    ("format", "data", "line"),
    [
        ("jsonl", '{"text": "a"}\n\n{"text": "no\n{"text": "b"}\n', 3),
        ("jsonl", '{"text": "a"}\n[1]\n{"text": "b"}\n', 2),
        ("jsonl", '{"text": "a"}\n{"text": "b"}\n{"text": "cu', 3),
        ("jsonl", '[{"text": "a"},\n{"text": "b"},\n{"text": "cu', 3),
        ("jsonl", '[{"text": "a"},\n{"text": "b"}', 2),
        ("csv", 'id,text\n1,"a\n"\n2,no,no\n3,b\n', 4),
        ("csv", 'id,text\n1,a\n2,"no\n3,b\n', 3),
        ("csv", 'id,text\n1,a\n2,b\n3,"cu', 4),
        ("csv", "id,text\n1,a\n2,b\n3", 4),
    ],
    ids=lambda value: str(value)[-12:],
)
def test_a_bad_row_costs_only_itself_and_is_named_by_its_line(format, data, line):
    texts, _, summary = scanned(format, data)
    assert ([text.strip() for text in texts], summary.bad_rows) == (["a", "b"], 1)
    assert f"line {line} " in summary.problem


@pytest.mark.parametrize("format", ["parquet", "xlsx"])
def test_a_cut_binary_file_is_refused(format):
    with pytest.raises(UnreadableError, match="cut short"):
        scanned(format, WRITERS[format](ROWS)[:-30])


@pytest.mark.parametrize("format", ["jsonl", "csv", "tsv", "parquet", "jsonl array"])
@pytest.mark.parametrize("parts", [1, 2, 7])
def test_however_a_file_is_cut_into_parts_each_row_is_in_one(format, parts, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK", 50_000)
    pieces = [FRENCH, RUSSIAN, '"', "\n", "1,2,x\n", "\t", ",", "\n\n"]
    chance = random.Random(parts)
    rows = [
        {"id": n, "year": 2000, "text": "a" + "".join(chance.choices(pieces, k=6))}
        for n in range(2000)
    ]
    data = WRITERS[format](rows)
    data = data.encode() if isinstance(data, str) else data
    cuts = [0, *sorted(chance.sample(range(len(data)), parts - 1)), len(data)]
    found = [scanned(format.split()[0], data, part=part) for part in pairwise(cuts)]
    same = [text for texts, _, _ in found for text in texts] == [row["text"] for row in rows]
    assert same
    summary = reduce(add, (summary for _, _, summary in found))
    assert (summary.rows, summary.problem) == (2000, None)
    if parts == 7 and format != "jsonl array":
        assert sum(bool(texts) for texts, _, _ in found) > 2


@pytest.mark.parametrize(
    ("format", "head", "row"), [("jsonl", "{}\n", '{"text": "a"}\n'), ("csv", "id,text\n", "1,a\n")]
)
def test_a_later_part_names_a_bad_row_by_its_line_in_the_file(format, head, row):
    data = head + row * 200_000 + "oops\n" + row
    summary = scanned(format, data, part=(len(data) // 2, len(data)))[2]
    assert "line 200,002 " in summary.problem


@pytest.mark.parametrize("format", ["jsonl", "csv"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("part", [None, (0, 10**9)])
@pytest.mark.parametrize(("block", "piece"), [(10**6, 3000), (20_000, 100), (500, 3000)])
def test_bad_rows_cost_only_themselves_in_blocks_of_any_size(
    format, encoding, part, block, piece, monkeypatch
):
    monkeypatch.setattr(lines, "BLOCK", block)
    monkeypatch.setattr(lines, "PIECE", piece)
    texts = [f'é {n}\n"so",' * (9000 if n == 2000 else n % 7 + 1) for n in range(4000)]
    rows = [{"id": n, "text": text} for n, text in enumerate(texts)]
    header = "id,text\r\n" if format == "csv" else ""
    runs = [WRITERS[format](rows[n : n + 1500]).removeprefix(header) for n in (0, 1500, 3000)]
    data = header + "a,bad,row\n".join(runs)
    found, _, summary = scanned(format, data.encode(encoding), part=part)
    same = found == texts
    assert same
    places = [n for n, line in enumerate(data.split("\n"), 1) if line == "a,bad,row"]
    assert [bad.split()[1] for bad in summary.first_bad] == [f"{n:,}" for n in places]


def test_python_reads_only_the_rows_near_a_bad_one():
    data = '{"text": "a"}\n' * 50_000
    reader = TableReader()
    reader.block_bytes = 10**7
    batches = list(reader.batches("jsonl", io.BytesIO(f"{data}oops\n{data}".encode())))
    assert (reader.summary.rows, reader.summary.bad_rows) == (100_000, 1)
    assert max(len(batch.numbers) for batch in batches) < 20_000


def test_tsv_that_quotes_nothing_keeps_its_quotation_marks_in_every_part():
    said = ['"Go," I said', '"open', 'shut"', '"hi"'] * 20_000
    data = "id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(said))
    parts = [scanned("tsv", data, part=part)[0] for part in pairwise([0, 400_000, len(data)])]
    assert (all(parts), parts[0] + parts[1] == said) == (True, True)


def test_an_encoding_is_settled_by_the_first_rows_that_show_it():
    data = ("id,text\n" + "1,plain\n" * 20_000 + f'2,"{RUSSIAN}"\n').encode("cp1251")
    texts, _, summary = scanned("csv", data)
    assert (texts[-1], summary.encoding, summary.guessed) == (RUSSIAN, "cp1251", True)


def test_a_header_that_may_be_text_is_said_to_be_taken_for_one():
    assert "first row was taken" in scanned("csv", "red fox,jumps\ngrey owl,sleeps\n")[2].note


def test_bytes_and_times_can_be_fields():
    data = as_parquet([{"raw": b"red", "at": datetime(2020, 1, 2, hour)} for hour in (0, 9)])
    texts, fields, _ = scanned("parquet", data, text=("raw",), fields=("at",))
    assert (texts, fields) == (["red"] * 2, [{"at": "2020-01-02"}, {"at": "2020-01-02 09:00:00"}])


def response(status, headers, body):
    http = f"HTTP/1.1 {status} X\r\n{headers}\r\n\r\n".encode() + body
    return (
        b"WARC/1.1\r\nWARC-Type: response\r\nWARC-Target-URI: <http://a.org/>\r\n"
        b"Content-Type: application/http; msgtype=response\r\n"
        b"Content-Length: %d\r\n\r\n%b\r\n\r\n" % (len(http), http)
    )


PAGE = response(
    200,
    "Content-Type: text/html; charset=koi8-r\r\nContent-Encoding: gzip",
    gzip.compress("<p>мель<b>ница</b><script>no</script>".encode("koi8-r")),
)


def test_a_web_archive_gives_its_pages_as_a_reader_sees_them():
    others = response(404, "Content-Type: text/html", b"no") + response(200, "A: b", b"no")
    texts, fields, summary = scanned("warc", PAGE + others, fields=("url",))
    assert (bag(texts[0]), fields) == ({"мельница": 1}, [{"url": "http://a.org/"}])
    assert "left out: 2" in summary.note


def test_a_web_archive_cut_anywhere_in_a_record_says_so():
    for cut in range(1, len(PAGE) - 4):
        summary = scanned("warc", PAGE + PAGE[:cut])[2]
        assert (cut, summary.rows, summary.bad_rows) == (cut, 1, 1)


@pytest.mark.outside
def test_common_crawls_page_and_its_text_nearly_agree(shared):
    page, text = (
        bag(*scanned("warc", gzip.decompress((shared / "data/structured" / name).read_bytes()))[0])
        for name in ("whirlwind.warc.gz", "whirlwind.warc.wet.gz")
    )
    assert (page & text).total() > 0.9 * text.total() > 400


@pytest.mark.outside
def test_the_survey_among_the_cases(shared):
    texts = scanned("csv", (shared / "cases/files/survey.csv").read_bytes())[0]
    assert bag(" ".join(texts)) == bag("too slow slow and costly")


@pytest.mark.parametrize(
    ("name", "write"), [("a.csv", as_csv), ("a.jsonl", as_jsonl), ("a.parquet", as_parquet)]
)
def test_colour_codes_in_cells_are_not_words(tmp_path, name, write):
    rows = [{"level": "\x1b[1;31mfatal\x1b[0m", "said": "disk \x1b[4mfull\x1b(B\x1b[m"}] * 2
    assert dict(mapreduce.count(saved(tmp_path, name, write(rows)))) == bag("fatal disk full " * 2)
