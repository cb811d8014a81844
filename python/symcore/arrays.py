"""Turns what users pass as X and y into checked arrays. Their own data is never changed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symcore import _core

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Dataset:
    X: Array
    y: Array
    names: list[str]
    weights: Array | None = None


def column_names(table: object) -> list[str] | None:
    """A DataFrame's column names, if they are text."""
    names = list(getattr(table, "columns", []))
    return names if names and all(isinstance(name, str) for name in names) else None


def as_dataset(
    X: Any, y: Any, sample_weight: Any = None, names: list[str] | None = None
) -> Dataset:
    inputs, names = as_table(X, names)
    target = _as_vector(y, "y", len(inputs))
    if sample_weight is None:
        return Dataset(inputs, target, names)
    weights = _as_vector(sample_weight, "sample_weight", len(inputs))
    if weights.min() < 0 or weights.max() == 0:
        raise ValueError("sample_weight must not be negative, nor all zero")
    used = weights > 0
    return Dataset(inputs[used], target[used], names, weights[used])


def as_table(X: Any, names: list[str] | None = None) -> tuple[Array, list[str]]:
    """The table and its column names, which are x0, x1, ... if it has none."""
    raw = _as_array(X, "X")
    if raw.ndim != 2:
        raise ValueError(
            f"X must be a table of rows and columns, but has shape {raw.shape}."
            " Reshape your data with X.reshape(-1, 1) if it is a single column."
        )
    if 0 in raw.shape:
        raise ValueError(f"X has no {'columns' if len(raw) else 'rows'}")
    if raw.shape[1] > _core.MOST_COLUMNS:
        raise ValueError(f"X has {raw.shape[1]} columns; the limit is {_core.MOST_COLUMNS}")
    names = names or column_names(X) or [f"x{j}" for j in range(raw.shape[1])]
    require_distinct(names)
    return _as_finite(raw, [f"column {name!r} of X" for name in names]), names


def require_distinct(names: Sequence[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{count} columns are named {name!r}; give each its own name")


def _as_vector(values: Any, label: str, rows: int) -> Array:
    raw = _as_array(values, label)
    if raw.ndim == 0 or raw.shape[1:] not in [(), (1,)]:
        raise ValueError(f"{label} must be a single column, but has shape {raw.shape}")
    if len(raw) != rows:
        raise ValueError(f"X has {rows} rows, but {label} has {len(raw)}")
    return np.ascontiguousarray(_as_finite(raw.reshape(-1, 1), [label])[:, 0])


def _as_array(values: Any, label: str) -> NDArray[Any]:
    if values is None:
        raise ValueError(f"{label} is missing")
    if hasattr(values, "toarray"):
        raise TypeError(f"{label} is sparse; pass {label}.toarray()")
    if np.ma.is_masked(values):
        raise ValueError(f"{label} has masked values; drop those rows")
    try:
        raw = np.asarray(values)
    except ValueError:
        raise ValueError(f"the rows of {label} differ in length") from None
    return np.asarray(values, object) if raw.dtype.kind in "US" else raw


def _as_finite(raw: NDArray[Any], labels: Sequence[str]) -> Array:
    if raw.dtype.kind == "O":
        for (row, column), value in np.ndenumerate(raw):
            if not hasattr(value, "__float__") or isinstance(value, str | bytes | complex):
                raise ValueError(f"{labels[column]} holds {value!r} in row {row}: not a number")
    elif raw.dtype.kind not in "biuf":
        raise ValueError(f"{labels[0]} holds {raw.dtype} values: not real numbers")
    numbers: Array = np.require(raw, np.float64, "A")
    if not np.isfinite(numbers).all():
        row, column = np.argwhere(~np.isfinite(numbers))[0]
        value = "NaN" if np.isnan(numbers[row, column]) else "infinity"
        raise ValueError(f"{labels[column]} holds {value} in row {row}; drop or fill such rows")
    return numbers
