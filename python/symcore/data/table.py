"""Reads a delimited text file as inputs and a target."""

from __future__ import annotations

import csv
import difflib
import io
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from charset_normalizer import from_bytes

from symcore.arrays import Array, Dataset, as_dataset, require_distinct

EXAMPLE = Path(__file__).with_name("pendulum.csv")

DELIMITERS = ("\t", ";", ",", " ")
MISSING = frozenset(["", "na", "n/a", "#n/a", "nan", "null", "none"])


@dataclass(frozen=True)
class Table:
    data: Dataset
    target: str
    notes: list[str]  # what was left out, and why


@dataclass(frozen=True)
class _Cells:
    names: list[str]
    lines: list[int]  # of each row in the file
    columns: list[tuple[str, ...]]
    decimal_comma: bool


def read_table(path: Path, target: str | None = None) -> Table:
    """The target is the last column unless it is named.

    Columns of text are left out, and so are rows with a missing value. Text in a column of numbers
    is an error.
    """
    cells = _split(path)
    require_distinct(cells.names)
    target = cells.names[-1] if target is None else _find_column(target, cells.names)
    numbers = {name: _read_column(cells, index) for index, name in enumerate(cells.names)}

    y = numbers.pop(target)
    if y is None:
        raise ValueError(f"the target {target!r} holds no numbers; choose another with --target")
    inputs = {name: values for name, values in numbers.items() if values is not None}
    notes = [f"Left out {name!r}: it holds no numbers." for name in numbers if name not in inputs]
    if not inputs:
        raise ValueError(f"{path} has no column of numbers beside the target {target!r}")

    X = np.column_stack(list(inputs.values()))
    complete = ~np.isnan(X).any(axis=1) & ~np.isnan(y)
    if not complete.any():
        raise ValueError(f"every row of {path} has a missing value")
    if not complete.all():
        notes.append(f"Left out {np.sum(~complete)} of {len(y)} rows: they have missing values.")
    return Table(as_dataset(X[complete], y[complete], names=list(inputs)), target, notes)


def _split(path: Path) -> _Cells:
    decoded = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if decoded is None:
        raise ValueError(f"{path} is not a text file; save it as CSV")
    lines = ["\n" if line.startswith("#") else line for line in io.StringIO(str(decoded), None)]
    first = next((line for line in lines if line.strip()), "")
    delimiter = max(DELIMITERS, key=lambda mark: (mark != " " and mark in first, mark == " "))
    reader = csv.reader(
        (line.strip() if delimiter == " " else line for line in lines),
        delimiter=delimiter,
        skipinitialspace=True,
    )
    try:
        rows = {reader.line_num: [cell.strip() for cell in row] for row in reader}
    except csv.Error as error:
        raise ValueError(f"cannot read line {reader.line_num} of {path}: {error}") from None
    rows = {line: row for line, row in rows.items() if any(row)}
    if not rows:
        raise ValueError(f"{path} has no rows")

    header_line, header = next(iter(rows.items()))
    for line, row in rows.items():
        if len(row) != len(header):
            raise ValueError(
                f"line {line} of {path} has {len(row)} values, but line {header_line} has"
                f" {len(header)}; the file must hold one table, with its header first"
            )
    decimal_comma = delimiter == ";"
    if all(_read_number(cell, decimal_comma) is not None for cell in header):
        header = [f"x{index}" for index in range(len(header))]
    else:
        del rows[header_line]
    if not rows:
        raise ValueError(f"{path} has a header, but no rows")

    columns = list(zip(*rows.values(), strict=True))
    named = [index for index, name in enumerate(header) if name]
    for index, column in enumerate(columns):
        if index not in named and any(column) and index > 0:  # a first one is pandas' index
            raise ValueError(f"column {index + 1} of {path} has no name in the header")
    return _Cells(
        [header[k] for k in named], list(rows), [columns[k] for k in named], decimal_comma
    )


def _read_number(cell: str, decimal_comma: bool) -> float | None:
    """NaN for a missing value, and None for text."""
    if cell.lower() in MISSING:
        return math.nan
    try:
        number = float((cell.replace(",", ".") if decimal_comma else cell).replace("\u2212", "-"))
    except ValueError:
        return None
    return number if math.isfinite(number) and "_" not in cell else None


def _read_column(cells: _Cells, index: int) -> Array | None:
    """None if the column holds no number at all."""
    name, column = cells.names[index], cells.columns[index]
    if cells.decimal_comma and any("," in cell for cell in column):
        dotted = [cell for cell in column if "." in cell and _read_number(cell, False) is not None]
        if dotted:
            raise ValueError(f"column {name!r} has decimal commas, and also {dotted[0]!r}")
    values = [_read_number(cell, cells.decimal_comma) for cell in column]
    present = [cell for cell in column if cell.lower() not in MISSING]
    # "1,234" and "5%" are numbers that cannot be read, rather than text to leave out.
    bare = (cell.replace(",", "").rstrip("% ") for cell in present)
    if all(_read_number(cell, False) is None for cell in bare):
        return None
    if None in values:
        row = values.index(None)
        raise ValueError(
            f"line {cells.lines[row]} has {column[row]!r} in column {name!r}: not a plain number"
        )
    return np.array(values, dtype=float)


def _find_column(wanted: str, names: list[str]) -> str:
    if wanted in names:
        return wanted
    alike = [name for name in names if name.casefold() == wanted.strip().casefold()]
    if len(alike) == 1:
        return alike[0]
    nearest = alike or difflib.get_close_matches(wanted, names, n=1, cutoff=0)
    raise ValueError(f"there is no column {wanted!r}; the nearest is {nearest[0]!r}")
