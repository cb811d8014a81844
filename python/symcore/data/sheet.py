"""A file as named columns, whatever its format. Columns are read only when they are asked for."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from symcore import _core
from symcore.data.arrays import Array, require_distinct
from symcore.data.cells import Kind, Notation, kind_of, quote
from symcore.data.missing import blank_codes
from symcore.data.names import as_text
from symcore.data.times import ORDERS, Timescale, read_times

SAMPLE_ROWS = 1000  # from which the kinds of columns are told
MOST_VALUES = 10**9


@dataclass(frozen=True)
class Dialect:
    """What the user says of a file, where it could be read in two ways."""

    sheet: str | None = None
    header: int | None = None  # its line, from 1; or 0 if there is none
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str = "UTF-8"
    dates: str | None = None  # the order of day, month and year
    missing: Sequence[float] | None = None  # the codes for a missing value, if the user knows them


@dataclass
class Column:
    position: int
    header: str  # empty if it has none
    kind: Kind
    sample: Any  # its first cells
    notation: Notation = Notation()  # noqa: RUF009 (it is frozen)
    date: Column | None = None  # of a column of clock times, where another holds the day

    @property
    def first_numbers(self) -> Array:
        return np.array(list(map(self.notation.read, self.sample)), float)


class Values(NamedTuple):
    numbers: Array  # rows by columns; NaN where a value is missing
    labels: list[list[str]]  # for each column; empty where a value is missing
    times: dict[str, Timescale]  # of the columns whose numbers are seconds


class Sheet(ABC):
    def __init__(
        self, source: str, columns: list[Column], has_header: bool, rows: int, dialect: Dialect
    ) -> None:
        if not rows or not columns:
            raise ValueError(f"{source} has a header, but no rows")
        self.source, self.has_header, self.rows, self.dialect = source, has_header, rows, dialect
        self.notes: list[str] = []
        self.names = [
            (column.header or f"column {column.position + 1}") if has_header else f"x{count}"
            for count, column in enumerate(columns)
        ]
        require_distinct(self.names)
        self.columns = dict(zip(self.names, columns, strict=True))
        for column in columns:
            is_date = column.header.casefold() == "date" and column.kind is Kind.NUMBERS
            if is_date and not (abs(column.first_numbers - 2000_00_00) > 400_00_00).any():
                column.kind = Kind.TIMES  # such as 20240105

    @abstractmethod
    def load(self, numbers: list[Column], texts: list[Column]) -> Callable[[int], Any]:
        """Gives the cells of each, by position. Only the `texts` must keep their spelling."""

    def place(self, row: int) -> str:
        return f"row {row + 1} of {self.source}"

    def read(
        self,
        numbers: Sequence[str],
        labels: Sequence[str] = (),
        orders: Mapping[str, str | None] = {},
    ) -> Values:
        """Whole columns. The numbers are in one new array, stored column by column. `orders` says
        how a column's dates were written before, in case they cannot prove it now."""
        for name in numbers:
            if (kind := self.columns[name].kind) not in (Kind.NUMBERS, Kind.TIMES):
                raise ValueError(f"column {name!r} of {self.source} holds {kind.value}")
        if self.rows * len(numbers) > MOST_VALUES:
            raise ValueError(
                f"{self.source} has {self.rows:,} rows of {len(numbers):,} numbers; the limit"
                f" is {MOST_VALUES:,} numbers, so choose fewer with --columns"
            )
        plain = [self.columns[name] for name in numbers if self.columns[name].kind is Kind.NUMBERS]
        texts = [self.columns[name] for name in numbers if self.columns[name].kind is Kind.TIMES]
        texts += [each.date for each in texts if each.date]
        texts += [self.columns[name] for name in labels]
        load, times = self.load(plain, texts), {}
        values = np.empty((self.rows, len(numbers)), order="F")
        for name, out in zip(numbers, values.T, strict=True):
            if self.columns[name].kind is Kind.TIMES:
                out[:], times[name] = self._read_times(name, load, orders.get(name))
            else:
                out[:] = self._read_numbers(name, load)
                self.notes += blank_codes(out, name, self.dialect.missing)
        labelled = (load(self.columns[name].position).tolist() for name in labels)
        return Values(values, [list(map(as_text, cells)) for cells in labelled], times)

    def _read_numbers(self, name: str, load: Callable[[int], Any]) -> Any:
        column = self.columns[name]
        numbers = cells = np.asarray(load(column.position))
        if cells.dtype == object:
            numbers = np.array(
                [np.inf if x is None else x for x in map(column.notation.read, cells)]
            )
        if (is_bad := np.isinf(numbers)).any():
            row = int(is_bad.argmax())
            cause = column.notation.explain(cells[row])
            raise ValueError(f"{self._locate(name, cells, row)}: {cause}")
        return numbers

    def _read_times(
        self, name: str, load: Callable[[int], Any], order: str | None
    ) -> tuple[Array, Timescale]:
        column = self.columns[name]
        if (cells := load(column.position)).dtype.kind not in "Mm":
            parts = [map(as_text, load(each.position)) for each in (column.date, column) if each]
            rows = zip(*parts, strict=True)
            cells = ["" if Kind.NOTHING in map(kind_of, row) else " ".join(row) for row in rows]
        orders = [self.dialect.dates] if self.dialect.dates else ORDERS
        return read_times(cells, lambda row: self._locate(name, cells, row), orders, order)

    def _locate(self, name: str, cells: Any, row: int) -> str:
        return f"{self.place(row)} has {quote(cells[row])} in column {name!r}"


def require_width(columns: int, source: str) -> None:
    """There is room for a target, and the like, beside the most inputs that a search takes."""
    if columns > (limit := _core.MOST_COLUMNS + 100):
        raise ValueError(
            f"{source} has {columns:,} columns; the limit is {limit:,}, of which"
            f" {_core.MOST_COLUMNS:,} may be inputs"
        )
