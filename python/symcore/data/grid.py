"""A sheet whose rows are cells as people type them: a text file, or a workbook's."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import islice, pairwise
from typing import Any

import numpy as np

from symcore.data.cells import Kind, Notation, infer_notations, kind_of_column
from symcore.data.layout import Layout
from symcore.data.names import as_text
from symcore.data.page import Page
from symcore.data.sheet import SAMPLE_ROWS, Column, Dialect, Sheet
from symcore.data.times import is_clock


class Grid(Sheet):
    """`keeps_empty` keeps rows of empty cells, so that output lines up with the file."""

    def __init__(self, page: Page, dialect: Dialect, keeps_empty: bool) -> None:
        self.page, self.layout = page, Layout(page, dialect.header, keeps_empty)
        rows = page.sample(self.layout.body)
        self.sample = np.array([cells[: self.layout.width] for cells in rows], object).T
        columns = self._find_columns()
        for day, clock in pairwise(columns):
            are_times = day.kind is clock.kind is Kind.TIMES
            if are_times and ":" not in _longest_cell(day) and is_clock(_longest_cell(clock)):
                clock.date = day
        numeric = [each for each in columns if each.kind is Kind.NUMBERS]
        usual_mark = "," if page.delimiter == ";" else "."
        found = infer_notations([each.sample for each in numeric], usual_mark)
        for each, notation in zip(numeric, found, strict=True):
            given = Notation(dialect.decimal, grouped=True) if dialect.decimal else notation
            each.notation = replace(given, in_percent="%" in each.header)
        has_header = bool(self.layout.header)
        super().__init__(page.source, columns, has_header, len(self.layout.body), dialect)
        self.notes += self.layout.notes()

    def _find_columns(self) -> list[Column]:
        """Each only once, since a wide table may repeat a column to guide the eye."""
        distinct: dict[object, Column] = {}
        for k, header in self.layout.headers.items():
            column = Column(k, header, kind_of_column(self.sample[k]), self.sample[k])
            if header or column.kind is not Kind.NOTHING:
                distinct.setdefault((header or k, *column.sample), column)
        if late := [each for each in distinct.values() if each.kind is Kind.NOTHING]:
            whole = self.load([], late)
            for each in late:
                filled = filter(as_text, whole(each.position))
                each.kind = kind_of_column(list(islice(filled, SAMPLE_ROWS)))
        return list(distinct.values())

    def load(self, numbers: list[Column], texts: list[Column]) -> Callable[[int], Any]:
        if self.sample.shape[1] == len(self.layout.body):  # a small table need not be read again
            return self.sample.__getitem__
        return self.page.load(self.layout.body, self.layout.width, numbers, texts)

    def place(self, row: int) -> str:
        return f"line {self.page.lines[self.layout.body[row]]}"


def _longest_cell(column: Column) -> str:
    return max(map(as_text, column.sample), key=len)
