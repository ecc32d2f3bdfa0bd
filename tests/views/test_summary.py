import gzip
import json
import random
import re
import unicodedata
import zipfile

import openpyxl
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import mapreduce
from mapreduce.cli import lexmill
from mapreduce.documents import Text
from mapreduce.rules.measures import measure
from tests.readers.saving import converted

TEXTS = {
    "english": "It was—so they say—a well-known fact – or half of one - that 3.14 & a/b count.",
    "french": "« L’été\u00a0: déjà\u202f! »\n\n\tÇa va… très bien.",
    "russian": "Все счастливые семьи — похожи друг на друга.",
    "chinese": "学而时习之，不亦说乎？“有朋自远方来”……\n他用 Python 3.11写了(两个)程序——真好。𠀀",
    "japanese": "吾輩は猫である。\u3000名前はまだ無い。カタカナとｶﾀｶﾅ、ＡＢＣとabc。",
}


def rows(result):
    return [row[:6] for row in result.table("summary").rows()]


def mattr(*texts):
    shares = [len(set(x[i : i + 50])) / 50 for x in texts for i in range(len(x) - 49)]
    return pytest.approx(sum(shares) / len(shares)) if shares else None


def test_each_document_has_a_row_and_the_total_comes_last(tmp_path):
    (tmp_path / "a.txt").write_bytes("The cafe\u0301 - the\r\nend\r\n".encode())
    (tmp_path / "b.gz").write_bytes(gzip.compress(b"the other"))
    (tmp_path / "c.pdf").write_bytes(b"%PDF-1.4 and no more")
    for options in ({}, {"top": 1}, {"ngram": 2}, {"by_document": True, "n": 3}):
        found = rows(mapreduce.count(tmp_path, **options))
        assert [row[1:] for row in found] == [
            (4, 3, 17, 14, 5),
            (2, 2, 9, 8, 2),
            (0, 0, 0, 0, 0),
            (6, 4, 26, 22, 7),
        ]
    assert found[-1][0] == "total"


@given(
    st.lists(st.text("ab,e\u0301 \n中。—", max_size=40), min_size=1, max_size=3), st.integers(1, 6)
)
def test_the_figures_follow_their_definitions_however_the_text_is_split(texts, n):
    found = rows(mapreduce.count([Text(text) for text in texts], n=n))
    for text, row in zip(texts, found[:-1], strict=True):
        text = unicodedata.normalize("NFC", text)
        office = re.findall(r"[中。]|[^\s—中。]+", text)
        assert row[3:] == (len(text.replace("\n", "")), len("".join(text.split())), len(office))


@given(
    st.lists(st.text("ab \r\n中–é\u0301\u302a\u0316\u1100\u1161\u0958\uf900\U0002f800"), min_size=1)
)
def test_rows_measure_as_an_office_file_does_whatever_nfc_makes_of_them(texts):
    rows_of = mapreduce.count_text(["a", *texts])
    assert rows(rows_of)[-1][3:] == tuple(sum(map(measure, ["a", *texts])))


def test_the_command_summarises_standard_input():
    arguments = ["count", "-", "--table", "summary", "--format", "json"]
    answer = json.loads(CliRunner().invoke(lexmill, arguments, input="a b a\n").stdout)
    assert answer["summary"][-1] == {
        "document": "total",
        "words": 3,
        "distinct_words": 2,
        "characters": 5,
        "characters_without_spaces": 3,
        "office_words": 3,
        "mattr": None,
    }


@pytest.mark.parametrize("options", [{"n": 1}, {"n": 7}, {"n": 40}, {"n": 2, "memory": "1MB"}])
def test_mattr_follows_its_definition_however_the_text_is_split(options):
    draw = random.Random(3)
    texts = [
        [f"w{int(draw.paretovariate(0.3))}" for _ in range(k)] for k in (49, 50, 60_000, 0, 300)
    ]
    table = mapreduce.count([Text(" ".join(x)) for x in texts], **options).table("summary")
    assert [row["mattr"] for row in table] == [*map(mattr, texts), mattr(*texts)]


@pytest.mark.parametrize("format", ["table", "tsv", "csv", "json", "xlsx", "parquet"])
@pytest.mark.usefixtures("either_way")
def test_a_text_too_short_for_mattr_has_an_empty_cell(tmp_path, format):
    mapreduce.count(Text("a"), Text("b " * 50)).save(
        path := tmp_path / "out.xlsx", format, "summary"
    )
    if format == "xlsx":
        assert [row[-1] for row in openpyxl.load_workbook(path).active.values][1:3] == [None, 0.02]
    elif format == "parquet":
        assert pq.read_table(path)["mattr"].to_pylist() == [None, 0.02, 0.02]
    else:
        assert ("nan" in path.read_text().lower(), path.read_text().count("0.02")) == (False, 2)


def test_a_stored_result_is_summarised_from_its_text(stored):
    assert rows(stored(mapreduce.count_text("a b a")))[0] == ("text", 3, 2, 5, 3, 3)


def test_a_file_that_has_changed_is_not_summarised(tmp_path):
    (path := tmp_path / "a.txt").write_text("a b")
    result = mapreduce.count(path)
    path.write_text("something else")
    with pytest.raises(mapreduce.InputError, match="has changed"):
        result.table("summary")


@pytest.mark.needs("soffice")
def test_the_figures_are_those_of_libreoffice(tmp_path):
    for name, text in TEXTS.items():
        (tmp_path / f"{name}.txt").write_text(text, "utf-8-sig")
    converted([tmp_path / f"{name}.txt" for name in TEXTS], "odt", tmp_path)
    for name in TEXTS:
        with zipfile.ZipFile(tmp_path / f"{name}.odt") as document:
            meta = dict(re.findall(r'meta:(\S+)-count="(\d+)"', document.read("meta.xml").decode()))
        theirs = tuple(int(meta[x]) for x in ("character", "non-whitespace-character", "word"))
        assert rows(mapreduce.count(tmp_path / f"{name}.txt"))[0][3:] == theirs, name
        assert rows(mapreduce.count(tmp_path / f"{name}.odt"))[0][5] == theirs[2], name


def test_groups_are_summarised_in_the_place_of_documents(tmp_path):
    for name, text in {"9/a": "x y", "10/b": "x " * 60, "9/c": "x zz"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    found = list(mapreduce.count(tmp_path, group_by="folder").table("summary").rows())
    assert [row[1:] for row in found[:2]] == [(4, 3, 7, 5, 4, None), (60, 1, 120, 60, 60, 0.02)]


def test_rows_are_summarised_by_group_and_no_window_spans_two(tmp_path):
    lines = [{"year": 2000, "text": "a b"}, *[{"year": 1999, "text": "c " * 29 + "d"}] * 2]
    (path := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert list(mapreduce.count(path, group_by="year").table("summary").rows()) == [
        ("1999", 60, 2, 118, 60, 60, None),
        ("2000", 2, 2, 3, 2, 2, None),
        ("total", 62, 4, 121, 62, 62, None),
    ]
