"""A file as named columns, whatever its format. Columns are read only when they are asked for."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from symcore import _core
from symcore.arrays import Array, require_distinct
from symcore.data.cells import Kind, as_text

SAMPLE_ROWS = 1000  # from which the layout and the kinds of columns are told
BLOCK_VALUES = 1 << 20
MOST_VALUES = 10**9


@dataclass(frozen=True)
class Dialect:
    """What the user says of a file, where it could be read in two ways."""

    sheet: str | None = None
    header: int | None = None  # its line, from 1; or 0 if there is none
    delimiter: str | None = None
    decimal: str | None = None


class Block(NamedTuple):
    numbers: Array  # rows by columns; NaN where a value is missing
    labels: list[list[str]]  # for each column; empty where a value is missing

    @classmethod
    def of_arrays(
        cls, rows: int, numbers: Sequence[NDArray[Any]], labels: Sequence[NDArray[Any]]
    ) -> Block:
        return cls(
            np.array(numbers, float).reshape(len(numbers), rows).T,
            [list(map(_as_label, column.tolist())) for column in labels],
        )


class Sheet(ABC):
    """`headers` has an entry for each column of the file: None to pass over it, and empty text if
    it has no name."""

    def __init__(
        self, source: str, headers: Sequence[str | None], has_header: bool, most_rows: int
    ) -> None:
        self.source = source
        self.has_header = has_header
        self.most_rows = most_rows
        self.notes: list[str] = []
        present = {k: header for k, header in enumerate(headers) if header is not None}
        names = [
            (header or f"column {k + 1}") if has_header else f"x{count}"
            for count, (k, header) in enumerate(present.items())
        ]
        require_distinct(names)
        self.positions = dict(zip(names, present, strict=True))
        self.unnamed = {name for name, k in self.positions.items() if has_header and not headers[k]}

    @property
    def names(self) -> list[str]:
        return list(self.positions)

    @abstractmethod
    def kind(self, name: str) -> Kind: ...

    @abstractmethod
    def first_numbers(self, name: str) -> Array:
        """The start of a column of numbers, at little cost."""

    @abstractmethod
    def blocks(self, numbers: list[int], labels: list[int]) -> Iterator[Block]:
        """The columns at these positions, some rows at a time."""

    def read(self, numbers: Sequence[str], labels: Sequence[str] = ()) -> Block:
        """Whole columns. The numbers are in one new array, stored column by column."""
        for name in numbers:
            if (kind := self.kind(name)) is not Kind.NUMBERS:
                raise ValueError(f"column {name!r} of {self.source} holds {kind.value}")
        if self.most_rows * len(numbers) > MOST_VALUES:
            raise ValueError(
                f"{self.source} has {self.most_rows:,} rows of {len(numbers):,} numbers; the limit"
                f" is {MOST_VALUES:,} numbers, so choose fewer with --columns"
            )
        values = np.empty((self.most_rows, len(numbers)), order="F")
        texts: list[list[str]] = [[] for _ in labels]
        rows = 0
        numeric, textual = ([self.positions[name] for name in names] for names in (numbers, labels))
        for block in self.blocks(numeric, textual):
            if (infinite := np.isinf(block.numbers)).any():
                row, column = np.argwhere(infinite)[0]
                raise ValueError(
                    f"row {rows + row + 1} of the data in {self.source} has infinity in column"
                    f" {numbers[column]!r}; correct it, or leave the cell empty"
                )
            values[rows : rows + len(block.numbers)] = block.numbers
            rows += len(block.numbers)
            for whole, part in zip(texts, block.labels, strict=True):
                whole += part
        if not rows:
            raise ValueError(f"{self.source} has a header, but no rows")
        return Block(values[:rows], texts)


def require_width(columns: int, source: str) -> None:
    """There is room for a target, and the like, beside the most inputs that a search takes."""
    if columns > (limit := _core.MOST_COLUMNS + 100):
        raise ValueError(
            f"{source} has {columns:,} columns; the limit is {limit:,}, of which"
            f" {_core.MOST_COLUMNS:,} may be inputs"
        )


def _as_label(value: object) -> str:
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    if isinstance(value, float):
        return "" if math.isnan(value) else as_text(value)
    return "" if value is None else as_text(str(value))
