"""A sheet of an xlsx, xls or ods workbook, as a spreadsheet shows it."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from datetime import timedelta
from decimal import Decimal
from typing import IO, Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from symcore.data.cells import Cell, is_value
from symcore.data.looks import Looks, survey
from symcore.data.names import find_name, list_names
from symcore.data.page import OUTLINE, SAMPLE_CELLS, Page, Rows, outline
from symcore.data.sheet import SAMPLE_ROWS, Column


class Worksheet(Page):
    def __init__(self, file: IO[bytes], source: str, wanted: str | None) -> None:
        self.source, self.notes = source, list[str]()
        try:
            looks = survey(file, source)
            file.seek(0)
            with CalamineWorkbook.from_filelike(file) as book:
                sheet = self._choose(book, wanted)
        except (CalamineError, ParseError, KeyError, RuntimeError, BadZipFile, zlib.error) as error:
            raise ValueError(f"cannot read {source} as a workbook: {error}") from None
        rows = sheet.to_python(skip_empty_area=False) or [[""]]
        grid = np.array([list(map(_as_cell, row)) for row in rows], object)
        self._show(grid, looks.get(sheet.name, Looks()))
        self.outlines = np.fromiter(map(outline, self.grid.tolist()), np.uint64).view(OUTLINE)

    def cells(self, row: int) -> list[Cell]:
        return list(self.grid[row])

    def load(
        self, rows: Rows, width: int, numbers: list[Column], texts: list[Column]
    ) -> Callable[[int], Any]:
        return lambda position: self.grid[rows, position]

    def _choose(self, book: CalamineWorkbook, wanted: str | None) -> Any:
        """The one that is named, or else the only visible one that holds a table."""
        sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        names = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
        if wanted is not None:
            names = [find_name(wanted, [each.name for each in sheets], "sheet")]
        if not names:
            raise ValueError(f"{self.source} has no visible sheet; name one with --sheet")
        merits = {}
        for name in names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            top = sheet.to_python(nrows=min(SAMPLE_ROWS, SAMPLE_CELLS // max(sheet.width, 1) + 2))
            is_table = sum(sum(is_value(_as_cell(cell)) for cell in row) > 1 for row in top) > 1
            merits[name] = is_table, sheet.height
            if merits[name] == max(merits.values()):
                chosen = sheet
        if len(tables := [name for name in names if merits[name][0]]) > 1:
            raise ValueError(
                f"{self.source} has tables on the sheets {list_names(tables)}; choose one with"
                " --sheet"
            )
        empty = sum(not height for _, height in merits.values())
        if wanted is None and len(sheets) - empty > 1:
            self.notes.append(f"Read the sheet {chosen.name!r}; --sheet chooses another.")
        return chosen

    def _show(self, grid: Any, looks: Looks) -> None:
        for area in looks.percentages:
            grid[area] = np.frompyfunc(_as_percentage, 1, 1)(grid[area])
        for area in looks.merged:
            grid[area] = grid[area][:1, :1]
        shown = [np.ones(size, bool) for size in grid.shape]
        for axis, noun in enumerate(("rows", "columns")):
            for stretch in looks.hidden[axis]:
                shown[axis][stretch] = False
            if count := (grid.compress(~shown[axis], axis) != "").any(axis=1 - axis).sum():
                self.notes.append(f"Left out {count:,} of the sheet's {noun}: they are hidden.")
        self.grid, self.lines = grid[np.ix_(*shown)], 1 + np.flatnonzero(shown[0])


def _as_cell(value: object) -> Cell:
    """Dates, times and truth values become the text that a CSV file would have."""
    if isinstance(value, timedelta):
        return f"{value.days} days {value % timedelta(days=1)}"
    return float(value) if type(value) is float or type(value) is int else str(value)


def _as_percentage(cell: Cell) -> Cell:
    return cell if isinstance(cell, str) else f"{Decimal(repr(cell)).scaleb(2):f}%"
