"""What only a workbook has: hidden sheets, dates as numbers, formulas and merged cells."""

from datetime import date, datetime, time

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900

import mapreduce
from tests.readers.making import saved
from tests.readers.saving import converted
from tests.readers.test_records import ANSWERS, ROWS, as_xlsx, scanned


def test_a_title_and_a_hidden_sheet_are_left_out_and_named():
    note = scanned("xlsx", as_xlsx([{"day": date(2020, 1, 2), "said": "red"}]))[2].note
    assert "A survey" in note
    assert "hidden sheet Secret" in note


@pytest.mark.needs("soffice")
@pytest.mark.parametrize("format", ["xls", "ods"])
def test_sheets_saved_by_libreoffice(tmp_path, format):
    [path] = converted([saved(tmp_path, "a.xlsx", as_xlsx(ROWS))], format, tmp_path)
    assert scanned(format, path.read_bytes())[0] == ANSWERS


def dated(tmp_path, epoch=CALENDAR_WINDOWS_1900):
    """A sheet with a cell of each kind that counts days, and the values that it shows."""
    book = openpyxl.Workbook()
    book.epoch = epoch
    moments = [date(1810, 1, 1), datetime(1850, 3, 4, 12, 30), date(1902, 5, 6), date(1999, 1, 1)]
    cells = [*moments, time(9, 30), time(0, 0), -5]
    for row in [["text", "when"], *(["red", cell] for cell in cells)]:
        book.active.append(row)
    book.save(path := tmp_path / "dated.xlsx")
    return path, [{"when": str(cell)} for cell in cells]


@pytest.mark.parametrize("epoch", [CALENDAR_WINDOWS_1900, CALENDAR_MAC_1904], ids=str)
def test_a_sheet_keeps_its_dates_before_1900(tmp_path, epoch):
    path, shown = dated(tmp_path, epoch)
    assert scanned("xlsx", path.read_bytes(), fields=("when",))[1] == shown


@pytest.mark.parametrize("engine", ["openpyxl", "xlsxwriter"])
@pytest.mark.parametrize(("cell", "is_told"), [('="old "&"mill"', True), ("old mill", False)])
def test_a_formula_that_was_never_computed_is_told(tmp_path, engine, cell, is_told):
    pd.DataFrame({"text": ["river", cell]}).to_excel(path := tmp_path / "a.xlsx", engine=engine)
    assert ("formulas" in mapreduce.count(path).documents[0].reason) == is_told


@pytest.mark.needs("soffice")
def test_old_dates_that_libreoffice_saved_are_kept_or_their_loss_is_told(tmp_path):
    path, shown = dated(tmp_path)
    for format in ("ods", "xlsx"):
        [path] = converted([path], format, tmp_path / "saved")
        assert scanned(format, path.read_bytes(), fields=("when",))[1] == shown
        assert "1900" not in mapreduce.count(path).documents[0].reason
    [path] = converted([path], "xls", tmp_path)
    assert "before 1900" in mapreduce.count(path).documents[0].reason


@pytest.mark.parametrize(
    "format", ["xlsx", pytest.param("xls", marks=pytest.mark.needs("soffice"))]
)
def test_a_merged_cell_counts_once_and_is_the_value_of_each_of_its_rows(tmp_path, format):
    with xlsxwriter.Workbook(path := tmp_path / "merged.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("B1:C1", "Speeches")
        sheet.write_row("B3", ["party", "text"])
        sheet.merge_range("B4:B7", "Whig")
        sheet.write("B8", "Tory")
        sheet.write_column("C4", ["old", "mill"])
        sheet.merge_range("C7:C9", "river")
        sheet.merge_range("F20:F30", "")
    [path] = [path] if format == "xlsx" else converted([path], format, tmp_path)
    assert dict(mapreduce.count(path, where="party=Whig")) == {"old": 1, "mill": 1, "river": 1}
    assert dict(mapreduce.count(path).part("party=Whig")) == {"old": 1, "mill": 1, "river": 1}
    assert dict(mapreduce.count(path, field="party")) == {"whig": 1, "tory": 1}
