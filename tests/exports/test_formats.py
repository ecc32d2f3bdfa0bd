import csv
import io
import json
import os
import subprocess
import sys

import openpyxl
import polars
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

import mapreduce
from mapreduce.documents import Text
from mapreduce.exports import formats, output, writers
from mapreduce.results import columns
from tests.readers.saving import converted

AS_TYPED = {"rule": "whitespace", "keep_case": True}
AWKWARD = ["smörgås", "=1+1", "007", "+x", "-1+2", "@SUM(A1)", 'say"a,b"', "日本語", "{=A1}", "\\"]


def written(result, format, table=None):
    return b"".join(result.table_for(format, table).chunks(format))


def test_tsv_and_report():
    result = mapreduce.count_text("b é " + "a " * 12)
    assert written(result, "tsv").decode() == "a\t12\nb\t1\né\t1\n"
    assert written(result.filtered(top=1), "report") == (
        b"Total words: 14\nDistinct words: 3\n\na\t12\n"
    )


def test_json_has_the_totals_the_documents_and_the_counters():
    answer = json.loads(written(mapreduce.count_text("a b a c", ignore=["c"]), "json"))
    assert answer["words"] == [{"word": "a", "count": 2}, {"word": "b", "count": 1}]
    assert (answer["total_words"], answer["distinct_words"], answer["removed_words"]) == (4, 3, 1)
    expected = {"name": "text", "status": "counted", "words": 4, "reason": None}
    assert answer["documents"][0].items() >= expected.items()
    assert answer["counters"]["map_output_records"] == 4


@given(st.lists(st.text(min_size=1, max_size=5), max_size=12))
@pytest.mark.usefixtures("either_way")
def test_any_words_come_back_from_every_format(words):
    result = mapreduce.count_text("x " + " ".join(words), **AS_TYPED)
    rows = [{"word": word, "count": count} for word, count in result.items()]
    assert json.loads(written(result, "json"))["words"] == rows
    assert pq.read_table(io.BytesIO(written(result, "parquet"))).to_pylist() == rows
    assert written(result, "tsv").decode() == "".join(f"{w}\t{n}\n" for w, n in result.items())
    read = csv.reader(io.StringIO(written(result, "csv").decode("utf-8-sig"), newline=""))
    guarded = [
        ["'" * w.lstrip("'").startswith(tuple("=+-@")) + w, str(n)] for w, n in result.items()
    ]
    assert list(read) == [["word", "count"], *guarded]


@pytest.mark.parametrize("sort", ["count", "word"])
@pytest.mark.usefixtures("either_way")
def test_every_batch_is_written(monkeypatch, sort):
    monkeypatch.setattr(columns, "BATCH_ROWS", 7)
    result = mapreduce.count_text(" ".join(f"w{i % 50}" for i in range(70)), sort=sort)
    rows = [{"word": word, "count": count} for word, count in result.items()]
    assert len(rows) == 50
    assert json.loads(written(result, "json"))["words"] == rows
    assert pq.read_table(io.BytesIO(written(result, "parquet"))).to_pylist() == rows
    assert polars.read_csv(written(result, "csv")).to_dicts() == rows


@pytest.mark.parametrize("by_document", [False, True])
@pytest.mark.parametrize("format", formats.FORMATS)
@pytest.mark.usefixtures("either_way")
def test_a_result_with_no_words_is_written(tmp_path, format, by_document):
    mapreduce.count_text("...", by_document=by_document).save(tmp_path / "out", format)
    if format == "json":
        assert json.loads((tmp_path / "out").read_text())["words"] == []
    elif format == "parquet":
        assert pq.read_table(tmp_path / "out").num_rows == 0
    assert (tmp_path / "out").exists()


def test_the_terminal_table_lines_up_wide_and_combining_characters():
    result = mapreduce.count_text("日本語 " * 10 + "x\u0301 😀 plain", **AS_TYPED)
    lines = written(result, "table").decode().splitlines()
    assert lines[0].split() == ["WORD", "FREQUENCY"]
    assert lines[1] == "日本語         10"
    assert {cell_len(line) for line in lines[:-3]} == {17}


def test_one_long_word_does_not_widen_the_table():
    lines = written(mapreduce.count_text("a a " + "b" * 5000), "table").decode().splitlines()
    assert lines[1] == "a             2"


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("format", ["table", "tsv", "report", "csv", "json"])
def test_no_escape_sequence_reaches_a_terminal(format):
    result = mapreduce.count(Text("\x1b[2Jx \x9b31m \u202eevil", "\x1b]0;name"), **AS_TYPED)
    screen, terminal = os.openpty()
    with open(terminal, "wb") as stream:
        output.send(result.table_for(format).chunks(format), stream)
        stream.write(b"END")
    shown = b""
    while b"END" not in shown:
        shown += os.read(screen, 4096)
    os.close(screen)
    assert not set(shown.decode()) & set("\x1b\x9b\u202e")
    assert "evil" in shown.decode()


def test_xlsx_keeps_words_as_text_and_goes_on_to_the_next_sheet(tmp_path, monkeypatch):
    monkeypatch.setattr(writers, "SHEET_ROWS", 5)
    result = mapreduce.count_text(" ".join(AWKWARD), **AS_TYPED)
    result.save(tmp_path / "OUT.XLSX")
    book = openpyxl.load_workbook(tmp_path / "OUT.XLSX")
    assert book.sheetnames == ["words", "words 2", "words 3"]
    assert {next(sheet.values) for sheet in book} == {("word", "count", "count per million")}
    assert book.active["C2"].value == pytest.approx(1e6 / result.total_words)
    cells = [row for sheet in book for row in sheet.iter_rows(min_row=2, max_col=2)]
    assert [(word.value, count.value) for word, count in cells] == list(result.items())
    assert {(word.data_type, count.data_type) for word, count in cells} == {("s", "n")}
    assert book.properties.description == result.methods


@pytest.mark.needs("soffice")
def test_libreoffice_shows_every_word_as_text(tmp_path):
    result = mapreduce.count_text(" ".join(AWKWARD), **AS_TYPED)
    result.save(tmp_path / "sheet.xlsx")
    result.save(tmp_path / "commas.csv")
    converted([tmp_path / "sheet.xlsx"], "xlsx", tmp_path / "opened")
    # Without its import dialog LibreOffice must be told: commas, double quotes, UTF-8.
    converted([tmp_path / "commas.csv"], "xlsx", tmp_path / "opened", "--infilter=CSV:44,34,76")

    def opened(name):
        cells = openpyxl.load_workbook(tmp_path / "opened" / name).active["A"][1:]
        assert "f" not in {cell.data_type for cell in cells}
        return {cell.value for cell in cells}

    assert opened("sheet.xlsx") == set(AWKWARD)
    assert opened("commas.xlsx") >= {"smörgås", "'=1+1", "日本語", 'say"a,b"', "'-1+2"}


def test_csv_tells_excel_that_it_is_utf8():
    assert written(mapreduce.count_text("é"), "csv") == b"\xef\xbb\xbfword,count\r\n\xc3\xa9,1\r\n"


def test_the_ending_implies_the_format():
    names = ("a.csv", "a.Parquet", "a.json", "dir/FileForOutput.txt", "a.txt", "a")
    expected = ["csv", "parquet", "json", "report", "tsv", "tsv"]
    assert [formats.format_for(name) for name in names] == expected


def test_an_unknown_format_or_table_leaves_the_file_alone(tmp_path):
    (path := tmp_path / "out").write_text("kept")
    for choice in ({"format": "doc"}, {"table": "chairs"}):
        with pytest.raises(mapreduce.OptionError):
            mapreduce.count_text("a").save(path, **choice)
    assert path.read_text() == "kept"


def test_the_methods_line_states_the_rule_the_options_and_the_versions():
    result = mapreduce.count_text("a b", ngram=2, language="fr", stopwords="fr", min_count=3)
    for part in (
        "UAX #29",
        "phrases of 2",
        "language fr",
        "stop list fr",
        "minimum count 3",
        "ICU ",
    ):
        assert part in result.methods
    assert f"Lexmill {mapreduce.__version__}" in result.methods
    metadata = pq.read_schema(io.BytesIO(written(result, "parquet"))).metadata
    assert metadata[b"methods"].decode() == result.methods


def test_a_notebook_gets_a_table_and_data_frames():
    result = mapreduce.count_text("<b> <b> 007 " + " ".join(map(str, range(40))), **AS_TYPED)
    html = result._repr_html_()
    assert "&lt;b&gt;" in html
    assert "<b>" not in html
    assert "20 of 42 rows" in html
    assert result.to_pandas().iloc[0].tolist() == ["<b>", 2]
    assert polars.DataFrame(result.table()).equals(result.to_polars())
    assert dict(result.to_polars().rows()) == result


def test_a_plain_count_loads_no_heavy_library():
    script = (
        "import sys, mapreduce;"
        "result = mapreduce.count_text('a b a', top=1, min_count=2, stopwords='en');"
        "[list(result.table_for(x).chunks(x)) for x in ('table', 'tsv', 'csv', 'report', 'json')];"
        "print(sys.modules.keys() & {'pyarrow', 'pandas', 'polars', 'xlsxwriter'})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_the_zipf_table_spans_the_ranks_that_filters_keep():
    text = "the " * 50 + "whale " * 12 + "sea " * 3 + " ".join(f"w{i}" for i in range(5000))
    rows = list(mapreduce.count_text(text, stopwords="en").table("zipf").rows())
    assert rows[:2] == [(1, "whale", 12, 12), (2, "sea", 3, 6)]
    assert (rows[-1][0], len(rows) < 200) == (5002, True)


@pytest.mark.parametrize(
    "rows",
    [slice(None, None, 2), slice(None, None, -1), slice(3, 0, -2), slice(4, 2), slice(9, None, 2)],
)
def test_a_table_is_sliced_as_a_list_is(tmp_path, rows):
    table = mapreduce.count_text("a a a b b c d e").table()[1:]
    assert list(table[rows]) == list(table)[rows]
    assert (table[0], table[-1]["word"]) == ({"word": "b", "count": 2}, "e")
    table[rows].save(tmp_path / "out.tsv")
    expected = "".join(f"{row['word']}\t{row['count']}\n" for row in list(table)[rows])
    assert (tmp_path / "out.tsv").read_text() == expected


@pytest.mark.parametrize("format", ["report", "hadoop"])
def test_a_format_that_holds_only_words_refuses_another_table(tmp_path, format):
    with pytest.raises(mapreduce.OptionError, match="only words"):
        mapreduce.count_text("a").save(tmp_path / "out", format, "zipf")
    assert not list(tmp_path.iterdir())


def test_a_tab_in_a_word_does_not_make_a_column():
    result = mapreduce.count_text("a\tb a b", pattern=r"a\sb")
    assert written(result, "tsv") == b"a\\tb\t1\na b\t1\n"


@pytest.mark.usefixtures("either_way")
def test_runs_of_one_count_are_written_as_other_rows_are():
    result = mapreduce.count_text(
        " ".join(f"%d{i % 150}" for i in range(200)) + " x" * 1000, **AS_TYPED
    )
    assert written(result, "tsv").decode() == "".join(f"{w}\t{n}\n" for w, n in result.items())


@pytest.mark.parametrize("few_rows", [-1, columns.FEW_ROWS])
def test_a_field_name_with_quotes_stays_text_in_json(tmp_path, monkeypatch, few_rows):
    monkeypatch.setattr(columns, "FEW_ROWS", few_rows)
    name = 'size in "\\" units'
    with open(path := tmp_path / "mills.csv", "w", newline="") as file:
        csv.writer(file).writerows([[name, "text"], [12, "the old mill"]])
    lines = mapreduce.concordance("mill", path, show=name)
    assert json.loads(b"".join(lines.chunks("jsonl")))[name] == "12"
