"""Rows of cells, and the two ends of a file: a sample of its start, and any totals."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from symcore.data.cells import Cell, as_text, is_missing, is_number, quote
from symcore.data.sheet import SAMPLE_ROWS, require_width

SAMPLE_CELLS = 100_000
FEWEST_SAMPLE_ROWS = 20
MOST_LINES_ABOVE = 100_000  # a table's first row
FOOTER_ROWS = 10  # that are searched for it

_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|mean|average|median|std\.? ?dev\.?) ?:?", re.I)


class Row(NamedTuple):
    line: int
    cells: Sequence[Cell]

    @property
    def is_empty(self) -> bool:
        return not any(map(as_text, self.cells))

    @property
    def is_marked(self) -> bool:
        """Whether it starts as a comment does."""
        first = self.cells[0] if self.cells else ""
        return isinstance(first, str) and first.startswith("#") and not is_missing(first)

    @property
    def is_comment(self) -> bool:
        """A label such as #1 may start a row of data."""
        return self.is_marked and (
            str(self.cells[0])[1:2] in ("", " ", "#") or not any(map(is_number, self.cells[1:]))
        )

    def fits(self, width: int) -> bool:
        """Empty cells past the end do not count."""
        return len(self.cells) >= width and not any(map(as_text, self.cells[width:]))


def take_sample(rows: Iterable[Row], source: str) -> list[Row]:
    """The first rows that are not empty."""
    sample: list[Row] = []
    count = cells = 0
    for row in rows:
        if row.line > MOST_LINES_ABOVE and not count:
            raise ValueError(
                f"{source} has no table within the limit of {MOST_LINES_ABOVE:,} lines"
            )
        if row.is_empty:
            continue
        sample.append(row)
        if not row.is_comment:
            require_width(len(row.cells), source)
            count, cells = count + 1, cells + len(row.cells)
        if count == SAMPLE_ROWS or (count >= FEWEST_SAMPLE_ROWS and cells > SAMPLE_CELLS):
            break
    return sample


def find_footer(last_rows: Sequence[Row], width: int) -> list[Row]:
    """Totals and remarks at the end of a table."""
    footer: list[Row] = []
    for row in reversed(last_rows):
        if row.is_empty or row.is_comment:
            continue
        first = next(filter(None, map(as_text, row.cells)))
        is_remark = len(row.cells) < width and not any(map(is_number, row.cells))
        ends_quotation = any('"' in as_text(cell) for cell in row.cells)
        if ends_quotation or not (is_remark or _SUMMARY.fullmatch(first)):
            break
        footer.insert(0, row)
    return [] if len(footer) == FOOTER_ROWS else footer


def describe_footer(footer: Sequence[Row]) -> str:
    first = quote(next(filter(as_text, footer[0].cells)))
    return f"Skipped {count_lines(footer)} below the table, from {first} on line {footer[0].line}."


def count_lines(rows: Sequence[Row]) -> str:
    return f"{len(rows)} line{'s' * (len(rows) > 1)}"
