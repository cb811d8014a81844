"""Turns the arguments of `fit` into a table for each target."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from symcore.data.arrays import Array, Dataset, as_array, column_names, require_finite, with_target
from symcore.data.frames import read_frame
from symcore.data.labels import Labels
from symcore.data.times import SECONDS, Timescale
from symcore.data.unit_text import PURE, parse_unit
from symcore.data.units import Units, read_header

GivenUnits = Sequence[str | None] | Mapping[str, str | None] | None


def gather(
    X: Any,
    y: Any,
    *,
    names: Sequence[str] | None = None,
    targets: list[str] | None = None,
    times: Mapping[str, Timescale] | None = None,
    y_err: Any = None,
    X_units: GivenUnits = None,
    y_units: str | Sequence[str | None] | None = None,
    reads_units: bool = True,
    **rest: Any,
) -> tuple[list[Dataset], Labels]:
    """Units that are not given are read from headers, if those of the inputs have any. `times` is
    for columns that are seconds already, and are changed in place. `rest` goes to `with_target`."""
    headers = column_names(X) or (None if names is None else list(names))
    table, names, found = read_frame(X, None if names is None else list(names))
    require_finite(table, names)
    values = as_array(y, "y")
    several = values.ndim == 2
    count = values.shape[1] if several else 1
    if count == 0:
        raise ValueError("y has no columns")
    own_name = getattr(y, "name", None)
    targets = targets or column_names(y) or ([own_name] if isinstance(own_name, str) else None)
    targets = targets or ([f"y{k}" for k in range(count)] if several else ["y"])

    variables, units = _read_units(names, X_units, reads_units)
    has_units = X_units is not None or any(unit not in (None, *PURE) for unit in units)
    if y_units is not None and not has_units:
        raise ValueError("y_units needs X_units too, or units in the headers of X")
    targets, target_units = _read_target_units(targets, y_units, reads_units and has_units)
    variables, scales = variables if has_units else names, {}
    for name, scale in {**(times or {}), **found}.items():
        k = names.index(name)
        scales[variables[k]] = elapse(table[:, k], scale, units[k])
        units[k] = scales[variables[k]].unit

    errors = None if y_err is None or np.isscalar(y_err) else as_array(y_err, "y_err")
    if several and count > 1 and errors is not None and errors.shape != values.shape:
        raise ValueError(f"y_err must have the shape of y, {values.shape}, not {errors.shape}")
    datasets = [
        replace(
            with_target(
                table,
                variables,
                values[:, k] if several else values,
                y_err=errors[:, k] if errors is not None and count > 1 else y_err,
                **rest,
            ),
            units=Units(tuple(units), target_units[k]) if has_units else None,
        )
        for k in range(count)
    ]
    X_units = units if has_units else None
    return datasets, Labels(headers, targets, several, None, X_units, target_units, scales)


def elapse(seconds: Array, given: Timescale, unit: str | None) -> Timescale:
    """Changes `seconds`, in place, to the time since the first of them; and returns its scale. That
    is in `unit`, if it is a usual unit of time."""
    wanted = (each for each in SECONDS if unit and parse_unit(each) == parse_unit(unit))
    scale = given.fitted(seconds, next(wanted, None))
    seconds[:] = scale.measure(seconds, given, "")
    return scale


def _read_units(
    headers: list[str], given: GivenUnits, reads_units: bool
) -> tuple[list[str], list[str | None]]:
    """Names, and units. A list of units replaces those in the headers, and a mapping only some."""
    if given is not None and not isinstance(given, Mapping):
        if isinstance(given, str) or len(given) != len(headers):
            raise ValueError(
                f"X_units must be a list with a unit for each of {len(headers)} columns"
            )
        return headers, list(map(_checked, given))
    found = [read_header(header) if reads_units else (header, None) for header in headers]
    counts = Counter(name for name, _ in found)
    names = [
        name if counts[name] == 1 else each for (name, _), each in zip(found, headers, strict=True)
    ]
    units = [unit for _, unit in found]
    for name, unit in (given or {}).items():
        if name not in headers + names:
            raise ValueError(f"X_units names {name!r}, which is not a column")
        units[(headers if name in headers else names).index(name)] = _checked(unit)
    return names, units


def _read_target_units(
    headers: list[str], given: str | Sequence[str | None] | None, reads_units: bool
) -> tuple[list[str], list[str | None]]:
    names, units = _read_units(headers, None, reads_units)
    given = [given] * len(headers) if given is None or isinstance(given, str) else given
    if len(given) != len(headers):
        raise ValueError(f"y_units needs a unit for each of {len(headers)} targets")
    return names, [
        own if new is None else _checked(new) for own, new in zip(units, given, strict=True)
    ]


def _checked(unit: str | None) -> str | None:
    if not isinstance(unit, str | None):
        raise ValueError(f"a unit must be text, such as 'kg*m/s^2', not {unit!r}")
    parse_unit(unit or "")
    return unit
