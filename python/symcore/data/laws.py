"""Reads a table of known laws: to train on, to keep out of training, or to test with."""

from __future__ import annotations

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from symcore.arrays import Array
from symcore.data.delimited import read_records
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
    for line, record in read_records(path.read_bytes(), str(path)).items():
        try:
            name = record.get("name", "")
            laws[name if name and name not in laws else f"line {line}"] = _as_law(record)
        except ValueError as error:
            raise ValueError(f"line {line} of {path}: {error}") from None
    if not laws:
        raise ValueError(f"{path} has no laws under its header")
    return laws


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
