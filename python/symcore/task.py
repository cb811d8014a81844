"""Hands a table to the engine, with all that the user knows of its law."""

from __future__ import annotations

import math
from collections.abc import Sequence

from symcore import _core
from symcore.arrays import Dataset
from symcore.data.names import suggest
from symcore.options import Options


def make_task(data: Dataset, options: Options) -> _core.Task:
    task = _core.Task(
        data.X,
        data.y,
        data.weights,
        data.names,
        options.operators(),
        options.definitions(),
        options.maxsize,
        options.settings.without,
        options.nestings(),
    )
    task.left_out = data.left_out
    if options.loss != "auto" or data.unit_error is not None:
        task.set_noise(relative=options.loss == "relative")
    if data.units is not None:
        task.set_units(*data.units.dimensions())
    for name in options.required_variables or ():
        task.require(find_index(name, data.names, "required_variables"))
    for name, direction in (options.monotonic or {}).items():
        if direction not in (1, -1):
            raise ValueError(
                f"monotonic[{name!r}] must be 1 to rise or -1 to fall, not {direction!r}"
            )
        task.add_trend(find_index(name, data.names, "monotonic"), direction == 1)
    if options.bounds is not None:
        task.set_bounds(*as_bounds(options.bounds, "bounds"))
    return task


def as_bounds(given: Sequence[float | None], option: str) -> tuple[float, float]:
    try:
        low, high = given
        bounds = (
            -math.inf if low is None else float(low),
            math.inf if high is None else float(high),
        )
    except (TypeError, ValueError):
        bounds = (math.nan, math.nan)
    if not bounds[0] < bounds[1]:
        raise ValueError(
            f"{option} must be (lowest, highest), with None for no limit, not {given!r}"
        )
    return bounds


def find_index(name: str, names: Sequence[str], option: str) -> int:
    if name not in names:
        raise ValueError(
            f"{option} names {name!r}, which is not known; {suggest(str(name), names)}"
        )
    return names.index(name)
