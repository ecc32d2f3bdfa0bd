import json

import openpyxl
import pytest
from click.testing import CliRunner

import mapreduce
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


@pytest.mark.parametrize(
    "line",
    [
        "concordance cat x.txt y.txt -o y.txt",
        "concordance cat x.txt --table neighbours --ignore y.txt -o y.txt",
        "keywords y.txt --reference x.txt -o y.txt",
        "keywords x.txt --reference y.txt -o y.txt",
    ],
)
def test_an_input_is_never_written_over(run, tmp_path, line):
    assert run(line).exit_code == 1
    assert (tmp_path / "y.txt").read_text() == "The dog and the dog"


@pytest.mark.parametrize("flags", ["--fail-one-map", "--memory 200MB", "-n 3"])
def test_a_search_takes_the_options_of_the_engine(run, flags):
    done = run(f"concordance ?at x.txt --table trend --compare dog {flags}")
    assert [line.split("\t")[1] for line in done.stdout.splitlines()] == ["4", "1"]


def test_a_frequency_list_as_the_reference_is_read_as_counts(run, tmp_path):
    (tmp_path / "list.txt").write_text("the\t900\nThe\t50\ndog\t40\ncat\t10\n")
    done = run("keywords x.txt --reference list.txt --format json")
    answer = json.loads(done.stdout)
    counts = {row["word"]: row["reference_count"] for row in answer["words"]}
    assert (answer["reference_total_words"], counts["the"], counts["sat"]) == (1000, 950, 0)
    assert (answer["source"], answer["reference"]) == ("x.txt", "list.txt")
    assert "list.txt" in done.stderr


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
        ("keywords - --where party=Whig", 2, "Standard input"),
    ],
)
def test_bad_input_gets_a_message(run, line, status, message):
    done = run(line)
    assert done.exit_code == status
    assert message in done.stderr


def test_a_list_is_not_searched_for_as_if_it_were_one_word(run):
    with pytest.raises(mapreduce.OptionError, match="one string"):
        mapreduce.concordance(["cat", "dog"], "x.txt")
