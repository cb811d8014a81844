"""Turns the arguments of `fit` into a table for each target."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from symcore.arrays import Dataset, as_array, as_table, column_names, with_target
from symcore.data.units import Units, read_headers, read_target
from symcore.model import Labels


def gather(
    X: Any,
    y: Any,
    *,
    headers: list[str] | None = None,
    names: Sequence[str] | None = None,
    targets: list[str] | None = None,
    y_err: Any = None,
    X_units: Sequence[str] | Mapping[str, str] | None = None,
    y_units: str | Sequence[str | None] | None = None,
    reads_units: bool = True,
    **rest: Any,
) -> tuple[list[Dataset], Labels]:
    """`rest` goes to `with_target`. Units that are not given are read from headers, if those of the
    inputs have any."""
    headers = headers or column_names(X)
    table, names = as_table(X, headers if names is None else list(names))
    values = as_array(y, "y")
    several = values.ndim == 2
    count = values.shape[1] if several else 1
    if count == 0:
        raise ValueError("y has no columns")
    own_name = getattr(y, "name", None)
    targets = targets or column_names(y) or ([own_name] if isinstance(own_name, str) else None)
    targets = targets or ([f"y{k}" for k in range(count)] if several else ["y"])

    target_units: list[str | None] = [None] * count
    if reads_units and X_units is None:
        names, X_units = read_headers(names)
        if X_units is not None:
            parts = [read_target(target) for target in targets]
            targets, target_units = [name for name, _ in parts], [unit for _, unit in parts]
    if y_units is not None:
        target_units = [y_units] * count if isinstance(y_units, str) else list(y_units)
        if X_units is None or len(target_units) != count:
            raise ValueError("y_units needs X_units too, and a unit for each target")

    errors = None if y_err is None or np.isscalar(y_err) else as_array(y_err, "y_err")
    if several and count > 1 and errors is not None and errors.shape != values.shape:
        raise ValueError(f"y_err must have the shape of y, {values.shape}, not {errors.shape}")
    datasets = [
        replace(
            with_target(
                table,
                names,
                values[:, k] if several else values,
                y_err=errors[:, k] if errors is not None and count > 1 else y_err,
                **rest,
            ),
            units=None if X_units is None else Units.of(X_units, target_units[k], names),
        )
        for k in range(count)
    ]
    units = datasets[0].units
    return datasets, Labels(
        headers,
        targets,
        several,
        X_units=None if units is None else list(units.columns),
        y_units=target_units,
    )
