"""Tables in memory, whose columns may have names and may hold times."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from symcore.data.arrays import IN_TABLE, Array, as_array, as_table, column_names, require_distinct
from symcore.data.names import as_text
from symcore.data.times import Timescale, is_time, read_times

MOST_LISTED = 5  # names in an error, as in scikit-learn's


def read_frame(
    X: Any, names: list[str] | None = None, scales: Mapping[int, Timescale] | None = None
) -> tuple[Array, list[str], dict[str, Timescale]]:
    """As `as_table`, but for its check that values are finite. Columns of times become seconds, in
    a new array, and their scales are returned. `scales` are those of an earlier fit."""
    require_distinct(column_names(X) or [])
    names = names or column_names(X)
    if hasattr(X, "iloc") and X.ndim == 2 and (numbers := as_array(X, "X")).dtype == float:
        X = numbers  # pandas is slow to say what it holds, so it is asked once
    columns = _mixed_columns(X)
    times = {}
    for k, column in enumerate(columns):
        earlier = (scales or {}).get(k)
        label = IN_TABLE(names[k] if names and k < len(names) else f"x{k}")
        columns[k], times[k] = read_column(column, label, earlier.order if earlier else None)
    table, names = as_table(np.transpose(columns) if columns else X, names)
    return table, names, {names[k]: scale for k, scale in times.items() if scale}


def read_column(column: Any, label: str, order: str | None = None) -> tuple[Any, Timescale | None]:
    """Times become seconds, with their scale. Any other values are left as they are."""
    values = as_array(column, label)
    present = filter(None, map(as_text, values.flat if values.dtype == object else ()))
    if values.ndim != 1 or not (values.dtype.kind in "Mm" or is_time(next(present, ""))):
        return values, None
    # Polars and pyarrow would hand NumPy their dates without the time zone.
    listed = getattr(column, "to_pylist", None) or getattr(column, "to_list", None)
    cells = listed() if listed and not hasattr(column, "iloc") else column
    return read_times(cells, lambda row: f"{label} holds {values[row]!r} in row {row}", usual=order)


def _mixed_columns(X: Any) -> list[Any]:
    """None at all if NumPy can take the whole table for numbers."""
    if hasattr(X, "iloc") and X.ndim == 2:
        return [X.iloc[:, k] for k in range(X.shape[1])]
    if names := column_names(X):
        return [X[name] for name in names]
    raw = as_array(X, "X")
    return list(raw.T) if raw.ndim == 2 and raw.dtype.kind in "MmO" else []


def match_column(header: str, name: str, given: Sequence[str]) -> str | None:
    """Which of the `given` names is an input's: its header, or its name without the unit."""
    return next((each for each in (header, name) if each in given), None)


def read_inputs(
    X: Any, variables: list[str], headers: list[str] | None, scales: Mapping[str, Timescale]
) -> Array:
    """New rows for a fitted formula. Columns are matched by name, if both sides have names."""
    if headers is not None and (given := column_names(X)) not in (None, headers):
        found = [match_column(*each, given or ()) for each in zip(headers, variables, strict=True)]
        if missing := [header for header, name in zip(headers, found, strict=True) if name is None]:
            raise ValueError(_describe_mismatch(missing, set(given or ()) - set(found)))
        X = X.select(found) if hasattr(X, "num_columns") else X[found]
    by_place = {variables.index(name): scale for name, scale in scales.items()}
    table, names, times = read_frame(X, None, by_place)
    if len(names) == len(variables):
        measure_times(table, names, times, by_place)
    return table


def measure_times(
    table: Array,
    names: Sequence[str],
    given: Mapping[str, Timescale],
    scales: Mapping[int, Timescale],
) -> None:
    """Changes the columns of seconds, in place, to the model's `scales`."""
    for name, scale in given.items():
        k = names.index(name)
        if k not in scales:
            raise ValueError(f"column {name!r} holds {scale.kind}, but the model has numbers there")
        table[:, k] = scales[k].measure(table[:, k], scale, f"column {name!r}")


def _describe_mismatch(missing: list[str], unseen: set[str]) -> str:
    """It ends in scikit-learn's words, which programs look for."""
    text = (
        f"X has no column {missing[0]!r}. The feature names should match those that were passed"
        " during fit.\n"
    )
    for what, names in (
        ("unseen at fit time", unseen),
        ("seen at fit time, yet now missing", missing),
    ):
        listed = "".join(f"- {repr(name)[1:-1]}\n" for name in sorted(names)[:MOST_LISTED])
        text += f"Feature names {what}:\n{listed}" if names else ""
    return text
