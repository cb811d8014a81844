"""Gives the columns of a file their parts: inputs, targets, and those that describe the rows."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress
from pathlib import Path

import numpy as np

from symcore import _core
from symcore.data.arrays import Array
from symcore.data.cells import Kind
from symcore.data.formats import open_sheet
from symcore.data.names import find_columns, find_name, list_names
from symcore.data.sheet import Dialect, Sheet, Values
from symcore.data.times import Timescale

EXAMPLE = Path(__file__).with_name("pendulum.csv")

# Not n, i, t, step or day, which are often what a law depends on.
_COUNTER = re.compile(
    r"(row|line|obs|observation|record|serial|s|sr|sl)?[ _.]*(no|nr|num|number|#|№)\.?"
    r"|row|obs|observation|record",
    re.IGNORECASE,
)
_IDENTIFIER = re.compile(r"unnamed: ?\d+|index|idx|(.*[ _])?id", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    """Only rows that have all these values. Its arrays are views of one."""

    source: str
    X: Array
    inputs: list[str]
    Y: Array
    targets: list[str]
    numbers: dict[str, Array]  # by part, such as "weights"
    labels: dict[str, list[str]]
    headers: dict[str, str]  # of the column that plays each part
    times: dict[str, Timescale]  # of the columns that held times, and now hold seconds
    has_header: bool
    notes: list[str]  # what was left out or assumed


def read_table(
    path: Path,
    targets: Sequence[str] | None = None,
    numbers: Mapping[str, str | None] | None = None,
    labels: Mapping[str, str | None] | None = None,
    columns: Sequence[str] | None = None,
    dialect: Dialect | None = None,
    timed: str | None = None,
) -> Table:
    """`numbers` and `labels` name the column, if any, that plays each other part. Unless they are
    named, the target is the last column of measurements left, and the inputs are the others. Rows
    with a missing value are left out. Only the inputs may be times, or else the `timed` part."""
    sheet = open_sheet(path, dialect)
    numeric, textual = (
        {part: find_name(name, sheet.names) for part, name in (parts or {}).items() if name}
        for parts in (numbers, labels)
    )
    taken = [*numeric.values(), *textual.values()]
    left = [name for name in sheet.names if name not in taken]
    outputs = (
        [_last_column(sheet, left)]
        if targets is None
        else [find_name(name, sheet.names) for name in targets]
    )
    for name in outputs:
        if name in taken or outputs.count(name) > 1:
            raise ValueError(f"the target {name!r} is named for two purposes")
        if (kind := sheet.columns[name].kind) is not Kind.NUMBERS:
            raise ValueError(f"the target {name!r} holds {kind.value}; choose one with --target")
    if timed:
        left = [name for name in left if sheet.columns[name].kind is not Kind.TIMES]
    if columns:
        inputs = [name for name in find_columns(columns, sheet.names) if name not in outputs]
        notes: list[str] = []
    else:
        inputs, notes = _choose_inputs(sheet, [name for name in left if name not in outputs])
    if not inputs:
        raise ValueError(f"{sheet.source} has no column of numbers left to be an input")
    if len(inputs) > _core.MOST_COLUMNS:
        raise ValueError(
            f"{sheet.source} has {len(inputs):,} inputs; the limit is {_core.MOST_COLUMNS:,}"
        )

    names = [*inputs, *outputs, *numeric.values()]
    whole = sheet.read(names, list(textual.values()))
    for name, scale in whole.times.items():
        if name not in ([numeric[timed]] if timed else inputs):
            raise ValueError(f"column {name!r} holds {scale.kind}, where numbers are needed")
    values, texts, gaps = _drop_gaps(whole, [*names, *textual.values()], sheet.source)
    X, Y, others = np.split(values, [len(inputs), len(inputs) + len(outputs)], axis=1)
    return Table(
        sheet.source,
        X,
        inputs,
        Y,
        outputs,
        dict(zip(numeric, others.T, strict=True)),
        dict(zip(textual, texts, strict=True)),
        numeric | textual,
        whole.times,
        sheet.has_header,
        sheet.notes + notes + gaps,
    )


def _last_column(sheet: Sheet, left: list[str]) -> str:
    """Remarks at the end of each row are not the target, but a column with nothing in it may be."""
    if not left:
        raise ValueError("no column is left to be the target")
    usable = (
        name
        for name in reversed(left)
        if (kind := sheet.columns[name].kind) is Kind.NOTHING
        or (kind is Kind.NUMBERS and not _reason_to_leave_out(sheet, name))
    )
    return next(usable, left[-1])


def _choose_inputs(sheet: Sheet, left: list[str]) -> tuple[list[str], list[str]]:
    """The columns of measurements, and notes on the others."""
    reasons = {name: _reason_to_leave_out(sheet, name) for name in left}
    clocks = {id(each.date): name for name, each in sheet.columns.items() if each.date}
    for name in left:
        if clock := clocks.get(id(sheet.columns[name])):
            reasons[name] = f"it is read as the date of {clock!r}"
    if all(reasons.values()):  # with no other input, row numbers are meant as one
        reasons |= {name: None for name in left if sheet.columns[name].kind is Kind.NUMBERS}
    grouped = defaultdict(list)
    for name, reason in reasons.items():
        grouped[reason].append(name)
    inputs = grouped.pop(None, [])
    notes = [f"Left out {list_names(names)}: {reason}." for reason, names in grouped.items()]
    is_plain = len(inputs) > 1 and sheet.columns[inputs[0]].kind is Kind.NUMBERS
    if is_plain and _counts_rows(sheet.columns[inputs[0]].first_numbers):
        notes.append(f"Kept {inputs[0]!r}, though it counts the rows; --columns can leave it out.")
    return inputs, notes


def _reason_to_leave_out(sheet: Sheet, name: str) -> str | None:
    """It takes both its name and its values to tell that numbers are not measurements."""
    column = sheet.columns[name]
    if column.kind is not Kind.NUMBERS:
        return None if column.kind is Kind.TIMES else str(column.kind.value)
    if sheet.has_header and not column.header:
        reason = "no name"
    elif (_COUNTER.fullmatch(name) and _counts_rows(column.first_numbers)) or (
        _IDENTIFIER.fullmatch(name) and _identifies_rows(column.first_numbers)
    ):
        reason = "row numbers"
    else:
        return None
    return f"{reason} (--columns can bring it back)"


def _counts_rows(values: Array) -> bool:
    return len(values) > 2 and values[0] in (0, 1) and np.array_equal(values[1:], values[:-1] + 1)


def _identifies_rows(values: Array) -> bool:
    are_whole = np.array_equal(values, values.round(), equal_nan=True)
    return are_whole and len(set(values)) == len(values)


def _drop_gaps(
    whole: Values, names: list[str], source: str
) -> tuple[Array, list[list[str]], list[str]]:
    """The rows that have every value, moved up within their array; and a note on the others."""
    values, texts, _ = whole
    complete, gapped = np.ones(len(values), bool), []
    empty = (np.fromiter((not text for text in column), bool) for column in texts)
    for name, missing in zip(names, chain(map(np.isnan, values.T), empty), strict=True):
        if missing.any():
            complete &= ~missing
            gapped.append(name)
    if not gapped:
        return values, texts, []
    if not (count := int(complete.sum())):
        raise ValueError(
            f"every row of {source} has a missing value, in {list_names(gapped)}; see --columns"
        )
    for column in values.T:
        column[:count] = column[complete]
    note = (
        f"Left out {len(values) - count:,} of {len(values):,} rows:"
        f" missing values in {list_names(gapped)}."
    )
    return values[:count], [list(compress(column, complete)) for column in texts], [note]
