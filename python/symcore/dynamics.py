"""Systems of differential equations, from time series."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from symcore.data.arrays import (
    Array,
    Dataset,
    as_groups,
    as_table,
    as_vector,
    column_names,
    require_finite,
)
from symcore.data.frames import read_column
from symcore.data.inputs import elapse
from symcore.data.labels import Labels
from symcore.data.times import Timescale
from symcore.expression import Expression, evaluate
from symcore.options import Options, Parameters
from symcore.result.model import Model
from symcore.result.model_file import read_model, write_model
from symcore.run import find_model

DEGREE = 5  # of the smoothing splines
FEWEST_ROWS = 20  # in a series
FEWEST_ROWS_PER_KNOT = 2.5
FEWEST_KNOTS = 4
MOST_KNOTS = 10_000
KNOT_GROWTH = 1.25
EXTRA_KNOTS = 1.2  # so that what is left of the error is noise, rather than bias


@dataclass(frozen=True)
class System:
    """d state / dt, for each state, as a formula in the states."""

    model: Model

    @property
    def states(self) -> list[str]:
        return self.model.variables

    @property
    def equations(self) -> dict[str, Expression]:
        return {
            state: each.expression
            for state, each in zip(self.states, self.model.pick(), strict=True)
        }

    def simulate(self, start: Sequence[float], times: Any) -> Array:
        """The states at `times`, as (times, states), from `start` at the first of them."""
        from scipy.integrate import solve_ivp

        seconds, given = read_column(times, "times")
        instants, clock = as_vector(seconds, "times", len(times)), self.model.labels.clock
        if given is not None:
            if clock is None:
                raise ValueError(f"times holds {given.kind}, but the system was fitted to numbers")
            instants = clock.measure(instants, given, "times")
        if len(instants) < 2 or (np.diff(instants) <= 0).any():
            raise ValueError("times must hold two or more, in rising order")
        if len(start) != len(self.states):
            raise ValueError(f"start needs a value for each of {self.states}")
        formulas = list(self.equations.values())
        sizes = np.max([np.abs(front.ranges).max(axis=0) for front in self.model.fronts], axis=0)

        def rates(time: float, state: Array) -> Array:
            values = np.asarray(evaluate(formulas, state[None])[:, 0], float)
            if not np.isfinite(values).all():
                raise ValueError(f"the system has no finite rate at time {time:.6g}")
            return values

        span = (instants[0], instants[-1])
        solution = solve_ivp(
            rates,
            span,
            as_vector(start, "start", len(start)),
            "LSODA",
            instants,
            rtol=1e-9,
            atol=1e-11 * sizes + 1e-300,
        )
        if not solution.success:
            raise ValueError(
                f"the system cannot be followed to time {instants[-1]:.6g}: {solution.message}"
            )
        return np.transpose(solution.y)

    def save(self, path: str | PathLike[str]) -> None:
        write_model(self.model, Path(path))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> System:
        model = read_model(Path(path))
        if model.labels.targets != list(map(_rate_name, model.variables)):
            raise ValueError(f"{path} holds formulas, but not a system of differential equations")
        return cls(model)

    def __str__(self) -> str:
        each = zip(self.model.labels.targets, self.model.pick(), strict=True)
        rates = [f"{rate} = {equation.estimates.format()}" for rate, equation in each]
        return "\n".join(rates + self.model.labels.describe_times())


def fit_dynamics(times: Any, states: Any, series: Any = None, **options: Any) -> System:
    """Finds d states / dt. `states` has a column for each state and a row for each of `times`.
    Rows with one label in `series` are one run. `options` are those of SymbolicRegressor,
    but for `checkpoint` and `client`."""
    chosen = Options.of(Parameters(**options))
    instants, scale = read_column(times, "times")
    targets, labels = tabulate_rates(instants, scale, states, series, column_names(states))
    model = find_model(targets, for_rates(chosen), labels)
    model.warn()
    return System(model)


def for_rates(options: Options) -> Options:
    """The error of a smoothed rate does not shrink with the rate."""
    return replace(options, loss="squared") if options.loss == "auto" else options


def tabulate_rates(
    times: Any,
    scale: Timescale | None,
    states: Any,
    series: Any,
    headers: list[str] | None,
    unit: str | None = None,
) -> tuple[list[Dataset], Labels]:
    """A table for each state's rate, from splines through each series. With a `scale`, the
    `times` are seconds on it, and the rates are for each `unit`, or for a handy one."""
    table, names = as_table(states, headers)
    require_finite(table, names)
    instants = as_vector(times, "times", len(table))
    clock = scale and elapse(instants, scale, unit)
    runs = as_groups(np.zeros(len(table)) if series is None else series, "series", len(table))
    pieces = []
    for code, label in enumerate(runs.labels):
        rows = np.flatnonzero(runs.codes == code)
        rows = rows[np.argsort(instants[rows], kind="stable")]
        name = "the series" if series is None else f"the series {label!r}"
        if len(rows) < FEWEST_ROWS:
            raise ValueError(f"{name} has {len(rows)} rows; its rates need at least {FEWEST_ROWS}")
        if (repeats := np.diff(instants[rows]) == 0).any():
            raise ValueError(
                f"{name} has the time {instants[rows][1:][repeats][0]} twice;"
                " label each run as a series"
            )
        pieces.append(_smooth(instants[rows], table[rows]))
    values, rates, weights = (np.concatenate(each) for each in zip(*pieces, strict=True))
    targets = [
        Dataset(values, np.ascontiguousarray(rates[:, k]), names, weights / weights.max())
        for k in range(len(names))
    ]
    return targets, Labels(headers, list(map(_rate_name, names)), several=True, clock=clock)


def _rate_name(state: str) -> str:
    return f"d{state}/dt"


def _smooth(times: Array, table: Array) -> tuple[Array, Array, Array]:
    """States, rates and weights at one time between each pair of knots, where their errors are
    nearly independent. The ends of a spline are the least certain, and are left out."""
    from scipy.interpolate import make_lsq_spline

    sizes = np.abs(table).max(axis=0) + 1e-300

    def fit(pieces: float) -> Any:
        knots = np.quantile(times, np.linspace(0, 1, int(pieces) + 1))
        padded = np.pad(knots, DEGREE, "edge")
        # The default method takes a time that grows with the rows times the knots.
        return make_lsq_spline(times, table / sizes, padded, DEGREE, method="norm-eq")

    def cross_validate(pieces: float) -> Array:
        errors: Array = np.mean((fit(pieces)(times) - table / sizes) ** 2, axis=0)
        return errors / (1 - (int(pieces) + DEGREE) / len(times)) ** 2

    most = min(len(times) / FEWEST_ROWS_PER_KNOT, MOST_KNOTS)
    counts = np.geomspace(FEWEST_KNOTS, most, 2 + int(math.log(most / FEWEST_KNOTS, KNOT_GROWTH)))
    best = counts[np.argmin([cross_validate(pieces) for pieces in counts], axis=0)].max()
    pieces = int(min(EXTRA_KNOTS * best, most))
    spline = fit(pieces)
    at = np.quantile(times, (np.arange(1, pieces - 1) + 0.5) / pieces)
    widths = np.diff(np.quantile(times, np.arange(1, pieces) / pieces))
    return spline(at) * sizes, spline.derivative()(at) * sizes, widths**2 * len(times) / pieces
