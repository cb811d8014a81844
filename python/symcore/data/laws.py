"""Reads a table of known laws: to train on, to keep out of training, or to test with."""

from __future__ import annotations

import math
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from symcore.data.arrays import Array
from symcore.data.names import as_text
from symcore.data.text import DELIMITERS, TextPage, decode
from symcore.expression import Expression

USUAL_RANGE = {"low": "1", "high": "5", "sampling": "uniform"}


class Range(NamedTuple):
    low: float
    high: float
    logarithmic: bool

    def draw(self, rows: int, random: np.random.Generator) -> Array:
        if self.logarithmic:
            return np.exp(random.uniform(math.log(self.low), math.log(self.high), rows))
        return random.uniform(self.low, self.high, rows)


class Law(NamedTuple):
    formula: Expression
    ranges: list[Range]

    def draw(self, rows: int, random: np.random.Generator) -> Array:
        return np.column_stack([each.draw(rows, random) for each in self.ranges])


def read_laws(path: Path) -> dict[str, Law]:
    """By the column `name`, or else by line. docs/model.md describes the columns."""
    laws = {}
    for line, record in _read_records(path).items():
        try:
            name = record.get("name", "")
            laws[name if name and name not in laws else f"line {line}"] = _as_law(record)
        except ValueError as error:
            raise ValueError(f"line {line} of {path}: {error}") from None
    if not laws:
        raise ValueError(f"{path} has no laws under its header")
    return laws


def _read_records(path: Path) -> dict[int, dict[str, str]]:
    """The cells of each row under the first, by line number and then by lower-case column name."""
    content = decode(path.read_bytes(), "UTF-8", str(path))
    header = re.search(rb"(?m)^[^#\s].*|\Z", content)
    delimiter = next((mark for mark in DELIMITERS if header and mark.encode() in header[0]), ",")
    page = TextPage(content, str(path), delimiter)
    filled = np.flatnonzero((page.outlines["used"] > 0) & ~page.outlines["marked"])
    rows = {int(page.lines[row]): list(map(as_text, page.cells(row))) for row in filled.tolist()}
    if not rows:
        raise ValueError(f"{path} has no rows")
    names = [name.lower() for name in rows.pop(min(rows))]
    for line, cells in rows.items():
        if len(cells) != len(names):
            raise ValueError(
                f"line {line} of {path} has {len(cells)} values, but its header has {len(names)}"
            )
    return {line: dict(zip(names, cells, strict=True)) for line, cells in rows.items()}


def _as_law(record: dict[str, str]) -> Law:
    for column in ("formula", "variables"):
        if not record.get(column):
            raise ValueError(f"there is nothing in a column named {column!r}")
    variables = record["variables"].split()
    columns = [
        (record.get(key) or "").split() or [usual] * len(variables)
        for key, usual in USUAL_RANGE.items()
    ]
    if any(len(column) != len(variables) for column in columns):
        raise ValueError("low, high and sampling need one entry for each variable")
    ranges = [_as_range(*entries) for entries in zip(*columns, strict=True)]
    return Law(Expression.parse(record["formula"], variables), ranges)


def _as_range(low: str, high: str, sampling: str) -> Range:
    if sampling not in ("uniform", "log", "int"):
        raise ValueError(f"sampling must be uniform or log, not {sampling!r}")
    bounds = Range(float(low), float(high), sampling == "log")
    if not (0 if bounds.logarithmic else -math.inf) < bounds.low < bounds.high < math.inf:
        raise ValueError(f"cannot draw {sampling} values from {low} to {high}")
    return bounds
