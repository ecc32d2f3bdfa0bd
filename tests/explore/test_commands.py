import json

import openpyxl
import pytest
from click.testing import CliRunner

from mapreduce.cli import lexmill


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "x.txt").write_text("The cat sat. A Cat ran,\nand the dog sat.")
    (tmp_path / "y.txt").write_text("The dog and the dog")
    (tmp_path / "broken.pdf").write_text("%PDF-1.4 and no more")
    return lambda line: CliRunner().invoke(lexmill, line.split())


def test_concordance_as_json(run):
    answer = json.loads(run("concordance CAT x.txt y.txt --format json --width 8").stdout)
    assert answer["total"] == 2
    assert answer["lines"] == [
        {"document": "x.txt", "left": "The ", "word": "cat", "right": " sat. A"},
        {"document": "x.txt", "left": "sat. A ", "word": "Cat", "right": " ran,"},
    ]


def test_concordance_lines_up_on_the_word(run):
    lines = run("concordance sat x.txt --format table").stdout.splitlines()
    assert lines[0].index("WORD") == lines[1].index("sat") == lines[2].rindex("sat")


def test_a_limit_keeps_the_total(run):
    answer = json.loads(run("concordance cat x.txt --format json --limit 1 --sort right").stdout)
    assert (answer["total"], [line["word"] for line in answer["lines"]]) == (2, ["Cat"])


def test_neighbours_in_a_pipe(run):
    done = run("concordance dog x.txt y.txt --table neighbours --window 1 --stopwords en")
    assert done.stdout.split("\t")[:3] == ["sat", "1", "2"]
    assert (done.stdout.count("\n"), done.stderr) == (1, "")


def test_keywords_in_each_format(run, tmp_path):
    first = json.loads(run("keywords x.txt --reference y.txt --format json").stdout)["words"][0]
    assert (first["word"], first["count"], first["reference_count"]) == ("cat", 2, 0)
    assert run("keywords x.txt --reference y.txt").stdout.startswith("cat\t2\t0\t1.62")
    run("keywords x.txt --reference y.txt --top 1 -o out.xlsx")
    column = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"]
    assert [cell.value for cell in column] == ["word", "cat", "dog"]


@pytest.mark.parametrize(
    "line",
    ["concordance cat x.txt broken.pdf", "keywords x.txt --reference y.txt --reference broken.pdf"],
)
def test_an_unread_file_is_named_and_the_rest_answered(run, line):
    done = run(line)
    assert done.exit_code == 3
    assert "broken.pdf" in done.stderr
    assert "cat" in done.stdout


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("concordance ... x.txt", 2, "no word in '...'"),
        ("concordance cat missing.txt", 1, "missing.txt"),
        ("concordance cat x.txt -o missing/out.csv", 1, "missing/out.csv"),
        ("keywords x.txt", 2, "--reference"),
    ],
)
def test_bad_input_gets_a_message(run, line, status, message):
    done = run(line)
    assert done.exit_code == status
    assert message in done.stderr
