"""Turns what users pass as X and y into checked arrays. Their own data is never changed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from symcore import _core

if TYPE_CHECKING:
    from symcore.data.units import Units

Array = NDArray[np.float64]

IN_TABLE = "column {!r} of X".format


@dataclass(frozen=True)
class Groups:
    labels: tuple[str, ...]
    codes: NDArray[np.intp]  # for each row, the index of its label


@dataclass(frozen=True)
class Dataset:
    X: Array
    y: Array
    names: list[str]
    weights: Array | None = None
    unit_error: float | None = None  # the standard error of a row with weight 1, if it is known
    units: Units | None = None
    groups: Groups | None = None
    batches: Groups | None = None  # of rows that are held out together
    places: NDArray[np.intp] | None = None  # of its rows in the user's table, if it is not that

    @cached_property
    def extreme_rows(self) -> NDArray[np.uintp]:
        """For each column: where it is least, greatest and nearest to zero."""
        return _core.extreme_rows(self.X)

    @property
    def rows(self) -> NDArray[np.intp]:
        """The place of each in the user's table."""
        return np.arange(len(self.y)) if self.places is None else self.places

    @property
    def ranges(self) -> Array:
        """The least and the greatest value of each column."""
        return self.X[self.extreme_rows.T[:2], np.arange(len(self.names))]

    def select(self, columns: Sequence[int]) -> Dataset:
        units = self.units and replace(
            self.units, columns=tuple(self.units.columns[k] for k in columns)
        )
        return replace(
            self,
            X=self.X[:, columns],
            names=[self.names[k] for k in columns],
            units=units,
        )

    def thinned(self, most: int = 10_000) -> Dataset:
        """A random sample of about so many rows, in their order, with some of every group."""
        if len(self.y) <= most:
            return self
        random = np.random.default_rng(0)
        if self.groups is None:
            return self.take(np.sort(random.choice(len(self.y), most, replace=False)))
        counts = np.bincount(self.groups.codes)
        shares = np.maximum(most / len(self.y), min(most / len(counts), 100) / counts.clip(1))
        return self.take(random.random(len(self.y)) < shares[self.groups.codes])

    def take(self, rows: NDArray[Any] | slice) -> Dataset:
        def some(groups: Groups | None) -> Groups | None:
            return groups and Groups(groups.labels, groups.codes[rows])

        if self.places is not None:
            places = self.places[rows]
        elif isinstance(rows, slice):
            places = np.arange(*rows.indices(len(self.y)))
        else:
            places = np.flatnonzero(rows) if rows.dtype == bool else rows
        return replace(
            self,
            places=places,
            X=self.X[rows],
            y=self.y[rows],
            weights=None if self.weights is None else self.weights[rows],
            groups=some(self.groups),
            batches=some(self.batches),
        )

    def reweighted(self, factors: Array) -> Dataset:
        """Rows whose weight comes to 0 are left out."""
        weights = factors if self.weights is None else factors * self.weights
        whole = replace(self, weights=weights)
        return whole if weights.all() else whole.take(weights > 0)


def column_names(table: Any) -> list[str] | None:
    """Those of a pandas, Polars or pyarrow table, if they are text."""
    names = list(
        table.column_names if hasattr(table, "num_columns") else getattr(table, "columns", [])
    )
    return names if names and all(isinstance(name, str) for name in names) else None


def as_dataset(X: Any, y: Any, names: list[str] | None = None) -> Dataset:
    table, names = as_table(X, names)
    require_finite(table, names)
    return with_target(table, names, y)


def with_target(
    inputs: Array,
    names: list[str],
    y: Any,
    *,
    sample_weight: Any = None,
    y_err: Any = None,
    groups: Any = None,
    holdout_by: Any = None,
) -> Dataset:
    """`inputs` and `names` are from `as_table`."""
    rows = len(inputs)
    data = Dataset(
        inputs,
        as_vector(y, "y", rows),
        names,
        groups=None if groups is None else as_groups(groups, "groups", rows),
        batches=None if holdout_by is None else as_groups(holdout_by, "holdout_by", rows),
    )
    if y_err is not None:
        errors = as_vector(np.full(rows, y_err) if np.isscalar(y_err) else y_err, "y_err", rows)
        if errors.min() <= 0:
            raise ValueError(
                f"y_err must be above 0, but is {errors.min()} in row {errors.argmin()}"
            )
        typical = float(np.median(errors))
        data = replace(data, unit_error=typical).reweighted((typical / errors) ** 2)
    if sample_weight is not None:
        weights = as_vector(sample_weight, "sample_weight", rows)
        if weights.min() < 0 or weights.max() == 0:
            raise ValueError("sample_weight must not be negative, nor all zero")
        data = data.reweighted(weights)
    return data


def as_groups(values: Any, label: str, rows: int) -> Groups:
    """Labels are compared as text, where 2.0 is 2."""
    raw = np.asarray(values)
    if raw.shape != (rows,):
        raise ValueError(
            f"{label} needs one label for each of {rows} rows, but has shape {raw.shape}"
        )
    seen: dict[Any, int] = {}
    codes = np.array([seen.setdefault(value, len(seen)) for value in raw.tolist()], np.intp)
    texts = [
        str(int(each) if isinstance(each, float) and each.is_integer() else each) for each in seen
    ]
    for value, code in seen.items():
        if value is None or (
            value == "" if isinstance(value, str) else str(value) in ("nan", "<NA>", "NaT")
        ):
            raise ValueError(f"{label} has no label in row {np.argmax(codes == code)}")
    labels, merged = np.unique(texts, return_inverse=True)
    return Groups(tuple(labels.tolist()), merged[codes])


def as_table(X: Any, names: list[str] | None = None) -> tuple[Array, list[str]]:
    """The table and its column names, which are x0, x1, ... if it has none. The caller must check
    that the values are finite."""
    raw = as_array(X, "X")
    if raw.ndim != 2:
        raise ValueError(
            f"X must be a table of rows and columns, but has shape {raw.shape}."
            " Reshape your data with X.reshape(-1, 1) if it is a single column."
        )
    if 0 in raw.shape:
        what = "feature" if len(raw) else "sample"  # in scikit-learn's words
        raise ValueError(f"X has 0 {what}(s) (shape={raw.shape}) while a minimum of 1 is required.")
    if raw.shape[1] > _core.MOST_COLUMNS:
        raise ValueError(f"X has {raw.shape[1]} columns; the limit is {_core.MOST_COLUMNS}")
    names = names or column_names(X) or [f"x{j}" for j in range(raw.shape[1])]
    if len(names) != raw.shape[1] or not all(isinstance(name, str) for name in names):
        raise ValueError(f"X has {raw.shape[1]} columns, and needs a name, as text, for each")
    require_distinct(names)
    return _as_numbers(raw, lambda column: IN_TABLE(names[column])), names


def require_finite(
    table: Array, names: Sequence[str], label: Callable[[str], str] = IN_TABLE
) -> None:
    if not np.isfinite(table).all():
        row, column = np.argwhere(~np.isfinite(table))[0]
        value = "NaN" if np.isnan(table[row, column]) else "infinity"
        raise ValueError(
            f"{label(names[column])} holds {value} in row {row}; drop or fill such rows"
        )


def require_distinct(names: Sequence[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{count} columns are named {name!r}; give each its own name")


def as_vector(values: Any, label: str, rows: int) -> Array:
    raw = as_array(values, label)
    if raw.ndim == 0 or raw.shape[1:] not in [(), (1,)]:
        raise ValueError(f"{label} must be a single column, but has shape {raw.shape}")
    if len(raw) != rows:
        raise ValueError(f"X has {rows} rows, but {label} has {len(raw)}")
    column = _as_numbers(raw.reshape(-1, 1), lambda _: label)
    require_finite(column, [label], str)
    return np.ascontiguousarray(column[:, 0])


def as_array(values: Any, label: str) -> NDArray[Any]:
    if values is None:
        raise ValueError(
            f"This requires {label} to be passed, but the target {label} is None"
            if label == "y"
            else f"{label} is None"
        )
    if hasattr(values, "toarray"):
        raise TypeError(f"{label} is sparse; pass {label}.toarray()")
    if np.ma.is_masked(values):
        raise ValueError(f"{label} has masked values; drop those rows")
    if hasattr(values, "iloc"):  # of pandas
        types = values.dtypes.tolist() if values.ndim == 2 else [values.dtype]
        kinds = {getattr(each, "kind", "O") for each in types}
        if kinds <= set("biuf"):  # mixed and nullable types would otherwise become objects
            return np.asarray(values.to_numpy(np.float64, na_value=np.nan))
    try:
        raw = np.asarray(values)
    except ValueError:
        raise ValueError(f"the rows of {label} differ in length") from None
    return np.asarray(values, object) if raw.dtype.kind in "US" else raw


def _as_numbers(raw: NDArray[Any], label: Callable[[int], str]) -> Array:
    if raw.dtype.kind == "O":
        for (row, column), value in np.ndenumerate(raw):
            if isinstance(value, str | bytes) or value is None:
                raise ValueError(f"{label(column)} holds {value!r} in row {row}: not a number")
            if not hasattr(value, "__float__") or isinstance(value, complex):
                raise TypeError(
                    f"{label(column)} holds {value!r} in row {row}; each argument must be"
                    " neither a string nor any other object, but a real number"
                )
    elif raw.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {label(0)} holds {raw.dtype} values")
    elif raw.dtype.kind not in "biuf":
        raise ValueError(f"{label(0)} holds {raw.dtype} values: not real numbers")
    numbers: Array = np.require(raw, np.float64, "A")
    return numbers
