"""Rows of cells in which a table is still to be found, and an outline of each."""

from __future__ import annotations

import re
import struct
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symcore.data.cells import Cell, Kind, kind_of
from symcore.data.sheet import SAMPLE_ROWS, Column

Rows = NDArray[np.intp]  # positions in a page

SPACE = " "  # as a delimiter, any run of spaces and tabs
SAMPLE_CELLS = 100_000
LONE_NUMBER = 1e-3  # the weight of a row with one number, which is likely a setting
MOST_CELLS = 0xFFFF  # that an outline can count
OUTLINED_CELLS = 100  # of a row, among which values and words are counted

# A row's cells, of which a blank or ruled line has none; those up to the last that is not empty;
# its numbers and times; its words; and whether it starts with #, which a label such as #1 may too.
OUTLINE = np.dtype(
    {"names": ["length", "used", "values", "words", "marked", "comment"], "formats": [*"HHBB??"]}
)
_RULE = re.compile(r"[\W_]*?(---|===|___|~~~)[\W_]*+")


def outline(cells: Sequence[Cell]) -> int:
    """The bytes of an OUTLINE, as one number, which NumPy gathers fastest."""
    if not len(cells):
        return 0
    first, rest = str(cells[0]).strip(), cells[1:OUTLINED_CELLS]
    marked = first.startswith("#") and kind_of(first) is Kind.TEXT
    kinds = list(map(kind_of, [first.lstrip("#") if marked else first, *rest]))
    values, words = kinds.count(Kind.NUMBERS) + kinds.count(Kind.TIMES), kinds.count(Kind.TEXT)
    if not values and _RULE.fullmatch(first + "".join(map(str, rest))):
        return 0
    comment = marked and (first[1:2] in " #" or not values)
    length, used = min(len(cells), MOST_CELLS), min(used_length(cells), MOST_CELLS)
    packed = struct.pack("HHBB??", length, used, values, words, marked, comment)
    return int.from_bytes(packed, sys.byteorder)


def used_length(cells: Sequence[Cell]) -> int:
    return next((k for k in range(len(cells), 0, -1) if str(cells[k - 1]).strip()), 0)


class Page(ABC):
    source: str
    lines: Rows  # the number of each row's line, from 1
    outlines: NDArray[np.void]
    delimiter: str | None = None

    @abstractmethod
    def cells(self, row: int) -> list[Any]: ...

    @abstractmethod
    def load(
        self, rows: Rows, width: int, numbers: list[Column], texts: list[Column]
    ) -> Callable[[int], Any]:
        """As a Sheet does, from rows that each have at least `width` cells."""

    def text(self, row: int) -> str:
        return " ".join(map(str, self.cells(row)))

    def sample(self, rows: Rows) -> list[list[Cell]]:
        """The first of these rows, of which there are fewer in a wide table."""
        count = SAMPLE_CELLS // int(self.outlines["length"][rows[0]])
        return list(map(self.cells, rows[: min(count, SAMPLE_ROWS)]))

    def place(self, row: int) -> str:
        return f"line {self.lines[row]} of {self.source}"
