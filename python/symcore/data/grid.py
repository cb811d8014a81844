"""A sheet whose rows are cells as people type them: a text file, or a workbook's."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Sequence

import numpy as np

from symcore.arrays import Array
from symcore.data.cells import Cell, Kind, Notation, as_text, infer_notations, kind_of, quote
from symcore.data.layout import find_layout
from symcore.data.rows import Row, describe_footer, find_footer
from symcore.data.sheet import SAMPLE_ROWS, Block, Dialect, Sheet


class Grid(Sheet):
    """`sample` and `last_rows` are the two ends of the file. `keeps_empty` keeps rows of empty
    cells, so that output lines up with the file."""

    def __init__(
        self,
        source: str,
        sample: list[Row],
        last_rows: list[Row],
        dialect: Dialect,
        keeps_empty: bool,
        usual_mark: str = ".",
    ) -> None:
        layout = find_layout(sample, source, dialect.header)
        footer = find_footer([row for row in last_rows if row.line > layout.start], layout.width)
        self.source, self.width, self.keeps_empty = source, layout.width, keeps_empty
        self.lines = range(layout.start, footer[0].line if footer else last_rows[-1].line + 1)
        rows = self.data_rows(row for row in sample if row.line in self.lines)
        if not rows:
            raise ValueError(f"{source} has a header, but no rows")
        self.sample = [[row.cells[k] for row in rows] for k in range(self.width)]
        self.is_sampled_whole = sample[-1].line >= self.lines[-1]
        self.kinds = list(map(kind_of, self.sample))

        headers = [
            header if header or kind is not Kind.NOTHING else None
            for header, kind in zip(layout.headers or [""] * self.width, self.kinds, strict=True)
        ]
        super().__init__(source, headers, layout.headers is not None, len(self.lines))
        self.notes += layout.notes + ([describe_footer(footer)] if footer else [])
        if dialect.decimal:
            self.notations = [Notation(dialect.decimal, grouped=True)] * self.width
        else:
            numeric = [
                cells if kind is Kind.NUMBERS else []
                for cells, kind in zip(self.sample, self.kinds, strict=True)
            ]
            self.notations = infer_notations(numeric, usual_mark)

    def kind(self, name: str) -> Kind:
        position = self.positions[name]
        if self.kinds[position] is Kind.NOTHING and not self.is_sampled_whole:
            return self._later_kinds[position]
        return self.kinds[position]

    @functools.cached_property
    def _later_kinds(self) -> dict[int, Kind]:
        """Of the columns that are empty at first."""
        cells: dict[int, list[str]] = {
            k: [] for k in self.positions.values() if self.kinds[k] is Kind.NOTHING
        }
        for block in self.blocks([], list(cells)):
            for found, texts in zip(cells.values(), block.labels, strict=True):
                found += itertools.islice(filter(None, texts), SAMPLE_ROWS - len(found))
        return {k: kind_of(found) for k, found in cells.items()}

    def first_numbers(self, name: str) -> Array:
        position = self.positions[name]
        return np.array(list(map(self.notations[position].read, self.sample[position])), float)

    def data_rows(self, rows: Iterable[Row]) -> list[Row]:
        """Without comments and empty rows. Any other row must be as wide as the table."""
        kept = []
        for row in rows:
            if len(row.cells) != self.width and not row.fits(self.width):
                if not (row.is_empty or row.is_marked):
                    raise ValueError(
                        f"line {row.line} of {self.source} has {len(row.cells)} values, but the"
                        f" table has {self.width} columns; correct it, or see --delimiter"
                    )
            elif not row.is_comment and (self.keeps_empty or not row.is_empty):
                kept.append(row)
        return kept

    def convert(self, rows: Iterable[Row], numbers: list[int], labels: list[int]) -> Block:
        kept = self.data_rows(rows)
        columns: list[Sequence[Cell]] = list(zip(*(row.cells for row in kept), strict=False))
        columns = columns or [()] * self.width
        values = np.empty((len(kept), len(numbers)), order="F")
        for out, k in zip(values.T, numbers, strict=True):
            read = list(map(self.notations[k].read, columns[k]))
            if None in read:
                line, cells = kept[read.index(None)]
                name = next(name for name, position in self.positions.items() if position == k)
                raise ValueError(
                    f"line {line} has {quote(cells[k])} in column {name!r}:"
                    f" {self.notations[k].explain(cells[k])}"
                )
            out[:] = read
        return Block(values, [list(map(as_text, columns[k])) for k in labels])
