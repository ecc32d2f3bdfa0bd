"""A sheet among the files is their metadata, and chapters come in the order of their numbers."""

import shutil

import pandas as pd
import pytest

import mapreduce

SHEET = "file,author\nch1.txt,Poe\nch2,Poe\nch01O.txt,Eliot\n"


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "book").mkdir()
    for number in (10, 2, 1):
        (folder / f"ch{number}.txt").write_text("word " * number)
    (folder / "sheet.csv").write_text(SHEET)
    return folder


@pytest.mark.parametrize("is_zipped", [False, True])
def test_a_sheet_among_the_files_is_their_metadata_and_its_misfits_are_named(folder, is_zipped):
    source = shutil.make_archive(folder, "zip", folder) if is_zipped else folder
    result = mapreduce.count(source, group_by="author")
    assert [row[:2] for row in result.table("documents").rows()] == [("Poe", 3), ("(none)", 10)]
    taken, missed, spare = result.notes
    assert "sheet.csv names the other files" in taken
    assert missed.endswith("ch10.txt.")
    assert spare.endswith("1 row of the metadata: ch01O.txt.")
    assert [x.words for x in result.documents if x.words] == [1, 2, 10]
    assert dict(mapreduce.count(source).part("author=Poe")) == {"word": 3}
    assert mapreduce.count(source, no_metadata=True)["poe"] == 2


@pytest.mark.parametrize(
    "table",
    [
        "file,text\nch1.txt,Poe\nch2.txt,Eliot\n",
        "file,remark\nch1.txt,Poe\nch1.txt,Eliot\nch2.txt,Eliot\n",
        "id,remark\nch1,Poe\na,b\nc,d\ne,f\n",
    ],
)
def test_a_table_of_text_or_of_other_things_is_counted(folder, table):
    (folder / "sheet.csv").write_text(table)
    result = mapreduce.count(folder)
    assert (result["poe"], result.notes) == (1, [])


def test_shards_are_not_named_by_each_others_ids(tmp_path):
    for number in (1, 2, 3):
        (tmp_path / f"{number}.csv").write_text("id,remark\n1,red\n2,red\n3,red\n")
    assert mapreduce.count(tmp_path)["red"] == 9


def test_a_value_is_one_group_however_its_accents_were_typed(tmp_path):
    sheet = "file,author\na.txt,Bront\u00eb\nb.txt,Bronte\u0308\n"
    for name, text in {"a.txt": "one", "b.txt": "two", "sheet.csv": sheet}.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    [group] = mapreduce.count(tmp_path, group_by="author").table("documents")
    assert (group["document"], group["words"]) == ("Brontë", 2)


@pytest.mark.parametrize("is_named", [False, True])
@pytest.mark.parametrize("is_zipped", [False, True])
@pytest.mark.parametrize(
    "sheet",
    [
        ",file,author\n0,3.txt,Eliot\n1,1.txt,Poe\n2,2.txt,Poe\n",
        '"","file","author"\n"1","3.txt","Eliot"\n"2","1.txt","Poe"\n"3","2.txt","Poe"\n',
        "author,file\nEliot,3\nPoe,1\nPoe,2\n",
        "file,answers,author\n3,1.txt,Eliot\n1,2.txt,Poe\n2,,Poe\n",
    ],
    ids=["pandas", "R", "names last", "a column about other files"],
)
def test_the_column_that_names_the_files_need_not_be_the_first(
    tmp_path, sheet, is_zipped, is_named
):
    (folder := tmp_path / "letters").mkdir()
    for number in (1, 2, 3):
        (folder / f"{number}.txt").write_text("word " * 10**number)
    (path := (tmp_path if is_named else folder) / "sheet.csv").write_text(sheet)
    source = shutil.make_archive(folder, "zip", folder) if is_zipped else folder
    result = mapreduce.count(source, group_by="author", metadata=path if is_named else None)
    assert [row[:2] for row in result.table("documents").rows()] == [("Eliot", 1000), ("Poe", 110)]


def test_an_author_whose_cell_is_merged_has_all_of_its_files(folder):
    (folder / "sheet.csv").unlink()
    rows = {"author": ["Poe", "Poe", "Eliot"], "file": ["ch1", "ch2", "ch10"], "year": [1, 2, 3]}
    pd.DataFrame(rows).set_index(["author", "file"]).to_excel(folder / "sheet.xlsx")
    assert dict(mapreduce.count(folder, where="author=Poe")) == {"word": 3}


def test_a_workbooks_cover_gives_no_fields_and_its_later_sheets_do(folder):
    (folder / "sheet.csv").unlink()
    with pd.ExcelWriter(folder / "sheet.xlsx") as book:
        for name, rows in {
            "cover": {"About": ["My corpus"]},
            "early": {"file": ["ch1.txt", "ch2.txt"], "author": ["Poe", "Eliot"]},
            "late": {"file": ["ch10.txt"], "author": ["Poe"], "place": ["Boston"]},
        }.items():
            pd.DataFrame(rows).to_excel(book, sheet_name=name, index=False)
    result = mapreduce.count(folder, where="author=Poe")
    assert dict(result) == {"word": 11}
    assert result.documents[2].metadata == {"author": "Poe", "place": "Boston"}


@pytest.mark.parametrize("year", ["1845", "1845.0"])
def test_a_year_is_one_value_whether_or_not_pandas_gave_it_a_point(folder, year):
    (folder / "sheet.csv").write_text("file,year\nch1.txt,1845.0\nch2.txt,\nch10.txt,1845.05\n")
    (folder / "gaps.tsv").write_text("text\tyear\nmill\t1845.0\nrace\t\n")
    (folder / "whole.tsv").write_text("text\tyear\nmill\t1845\nweir\t18450\n")
    expected, whole = {"word": 1, "mill": 2}, mapreduce.count(folder, group_by="year")
    assert dict(mapreduce.count(folder, where=f"year={year}")) == expected
    assert dict(whole.part(f"year={year}")) == expected
    assert dict(mapreduce.count(folder, where=f"year!={year}")) == {
        "word": 12,
        "race": 1,
        "weir": 1,
    }
    groups = dict(row[:2] for row in whole.table("documents").rows())
    assert groups == {"1845": 3, "1845.05": 10, "18450": 1, "(none)": 3}


@pytest.mark.parametrize("row", ["{}.JPG,a red mill", "a red mill,{}.JPG"])
def test_a_table_of_captions_is_counted(tmp_path, row):
    for name in "ab":
        (tmp_path / f"{name}.JPG").write_bytes(b"\xff\xd8\xff\xe0" + bytes(99))
    heading = "image,caption" if row.startswith("{") else "caption,image"
    (tmp_path / "captions.csv").write_text("\n".join([heading, *map(row.format, "ab")]))
    assert mapreduce.count(tmp_path)["mill"] == 2
