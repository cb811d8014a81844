"""A workbook is read as a spreadsheet shows it. Each writer saves the one sheet below."""

import openpyxl
import pytest
import xlwt
from odf import table, text
from odf.opendocument import OpenDocumentSpreadsheet

from symcore.data.table import read_table

# T is merged down each pair of rows. The shares are shown as percentages. The last row and the last
# column are hidden.
ROWS = [
    ["T", "load [%]", "share", "y", "scratch"],
    [10, 0.01, 0.5, 1, 9],
    [None, 0.07, 0.25, 2, 9],
    [20, 0.125, 0.29, 3, 9],
    [None, 1, 2, 4, 9],
    [30, 0.5, 0.5, 5, 9],
]
MERGED, PERCENT, HIDDEN_ROW, HIDDEN_COLUMN = (1, 3), (1, 2), 5, 4


def write_xlsx(path):
    book = openpyxl.Workbook()
    sheet = book.active
    for row in ROWS:
        sheet.append(row)
    for row in MERGED:
        sheet.merge_cells(f"A{row + 1}:A{row + 2}")
    for cells in sheet.iter_rows(min_row=2):
        for column in PERCENT:
            cells[column].number_format = "0.0%"
    sheet.row_dimensions[HIDDEN_ROW + 1].hidden = True
    sheet.column_dimensions["ABCDE"[HIDDEN_COLUMN]].hidden = True
    book.save(path)


def write_xls(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for row, values in enumerate(ROWS):
        for column, value in enumerate(values):
            style = xlwt.easyxf(num_format_str="0.0%" if column in PERCENT else "General")
            if column == 0 and row in MERGED:
                sheet.write_merge(row, row + 1, 0, 0, value)
            elif value is not None:
                sheet.write(row, column, value, style)
    sheet.row(HIDDEN_ROW).hidden = sheet.col(HIDDEN_COLUMN).hidden = True
    book.save(path)


def ods_cell(row, column, value):
    if value is None:
        return table.CoveredTableCell()
    if isinstance(value, str):
        cell = table.TableCell(valuetype="string")
        cell.addElement(text.P(text=value))
        return cell
    kind = "percentage" if column in PERCENT else "float"
    span = 2 if column == 0 and row in MERGED else 1
    return table.TableCell(valuetype=kind, value=value, numberrowsspanned=span)


def write_ods(path):
    book, sheet = OpenDocumentSpreadsheet(), table.Table(name="data")
    sheet.addElement(table.TableColumn(numbercolumnsrepeated=HIDDEN_COLUMN))
    sheet.addElement(table.TableColumn(visibility="collapse"))
    for row, values in enumerate(ROWS):
        line = table.TableRow(visibility="collapse" if row == HIDDEN_ROW else "visible")
        for column, value in enumerate(values):
            line.addElement(ods_cell(row, column, value))
        sheet.addElement(line)
    book.spreadsheet.addElement(sheet)
    book.save(path)


@pytest.fixture(params=[write_xlsx, write_xls, write_ods])
def path(request, tmp_path):
    request.param(str(tmp_path / "data"))
    return tmp_path / "data"


def test_merged_cells_repeat_and_a_percentage_is_in_the_headers_unit(path):
    found = read_table(path)
    assert found.inputs == ["T", "load [%]", "share"]
    assert found.X.T.tolist() == [[10, 10, 20, 20], [1, 7, 12.5, 100], [0.5, 0.25, 0.29, 2]]


def test_what_is_hidden_is_left_out_with_a_note(path):
    found = read_table(path)
    assert (found.targets, found.Y[:, 0].tolist()) == (["y"], [1, 2, 3, 4])
    assert found.notes == [
        "Left out 1 of the sheet's rows: they are hidden.",
        "Left out 1 of the sheet's columns: they are hidden.",
    ]


def test_too_many_cells_are_refused(path, monkeypatch):
    monkeypatch.setattr("symcore.data.looks.MOST_CELLS", 20)
    with pytest.raises(ValueError, match="the limit is 20 cells"):
        read_table(path)


def test_a_workbook_that_is_cut_short_is_explained(path):
    path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(ValueError, match=r"damaged|not a zip file"):
        read_table(path)
