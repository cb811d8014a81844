"""Excel workbooks."""

from __future__ import annotations

import functools
import zipfile
import zlib
from collections.abc import Iterator
from typing import BinaryIO

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from symcore.data.cells import Cell, is_number
from symcore.data.grid import Grid
from symcore.data.names import find_name
from symcore.data.rows import FOOTER_ROWS, SAMPLE_CELLS, Row, take_sample
from symcore.data.sheet import SAMPLE_ROWS, Block, Dialect
from symcore.data.workbook_limits import require_modest


class Worksheet(Grid):
    def __init__(self, file: BinaryIO, source: str, dialect: Dialect, keeps_empty: bool) -> None:
        try:
            with zipfile.ZipFile(file) as archive:
                if "xl/workbook.xml" not in archive.namelist():
                    raise ValueError(f"{source} is an archive, but not a workbook; save it as xlsx")
                require_modest(archive, source)
            file.seek(0)
            with CalamineWorkbook.from_filelike(file) as book:
                sheet, notes = _choose_sheet(book, source, dialect.sheet)
        except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
            raise ValueError(f"cannot read {source} as an xlsx workbook: {error}") from None
        self.cells = sheet.to_python()
        self.first_line = 1 + (sheet.start or (0, 0))[0]
        lines = range(self.first_line, self.first_line + len(self.cells))
        sample = take_sample(self._rows(lines), source)
        last_rows = list(self._rows(lines[-FOOTER_ROWS:]))
        super().__init__(source, sample, last_rows, dialect, keeps_empty)
        self.notes[:0] = notes

    def _rows(self, lines: range) -> Iterator[Row]:
        for line in lines:
            yield Row(line, list(map(_as_cell, self.cells[line - self.first_line])))

    def blocks(self, numbers: list[int], labels: list[int]) -> Iterator[Block]:
        for start in range(0, len(self.lines), SAMPLE_ROWS):
            yield self.convert(self._rows(self.lines[start : start + SAMPLE_ROWS]), numbers, labels)


def _as_cell(value: object) -> Cell:
    """Dates, times and truth values become the text that a CSV file would have."""
    return value if type(value) is float else str(value)


def _choose_sheet(
    book: CalamineWorkbook, source: str, wanted: str | None
) -> tuple[CalamineSheet, list[str]]:
    """The one that is named, or else the only visible one that holds a table; and any note."""
    names = [each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    hidden = [
        each.name for each in book.sheets_metadata if each.visible != SheetVisibleEnum.Visible
    ]
    load = functools.partial(book.get_sheet_by_name, load_merged_cells=False)
    if wanted is not None and names:
        return load(find_name(wanted, names, "sheet")), []
    tables: list[str] = []
    chosen, filled = None, 0
    for name in names:
        if name in hidden:
            continue
        sheet = load(name)
        filled += sheet.start is not None
        if _holds_table(sheet):
            chosen = sheet
            tables.append(name)
        elif chosen is None or (not tables and sheet.height > chosen.height):
            chosen = sheet
    if len(tables) > 1:
        raise ValueError(
            f"{source} has tables on the sheets {', '.join(map(repr, tables))};"
            " choose one with --sheet"
        )
    if chosen is None:
        raise ValueError(f"{source} has no visible sheet; name one with --sheet")
    note = f"Read the sheet {chosen.name!r}; --sheet chooses another."
    return chosen, [note] if filled > 1 or hidden else []


def _holds_table(sheet: CalamineSheet) -> bool:
    """Whether several rows have several numbers."""
    rows = sheet.to_python(nrows=min(SAMPLE_ROWS, SAMPLE_CELLS // max(sheet.width, 1) + 2))
    return sum(sum(is_number(_as_cell(value)) for value in row) > 1 for row in rows) > 1
