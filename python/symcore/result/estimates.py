"""The standard errors of a formula's constants, and of its predictions.

All of it is conditional on the formula: it says nothing of whether that is the law.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from symcore import _core
from symcore.data.arrays import Array, Dataset, Groups
from symcore.data.units import Units
from symcore.result.digits import enough_digits
from symcore.result.form import Form
from symcore.result.noise import Noise

NOISE_SHARE = 0.1  # by which a printed formula may differ from the fit, on any row
SPREAD_SHARE = 1e-9  # of its own range, by which it may in any case


@dataclass(frozen=True, eq=False)
class Estimates:
    form: Form
    values: Array
    root: Array  # the covariance is root @ root.T, which holds in any units
    undetermined: list[bool]  # of each value: whether others can stand in for it
    freedom: float  # degrees, for Student's t; infinite if the errors were given
    loss: Noise
    deviation: float  # of a typical row's noise, on the loss's scale
    correlation: float = 0  # of each residual with the next, if that is clear
    reduced_chi2: float | None = None
    units: list[str] | None = None
    digits: list[int] | None = None  # of each value, that are printed; by default, all

    @property
    def errors(self) -> Array:
        return np.where(self.undetermined, math.inf, _row_lengths(self.root))

    @property
    def covariance(self) -> Array:
        with np.errstate(over="ignore", under="ignore"):
            covariance: Array = self.root @ self.root.T
        covariance[self.undetermined, self.undetermined] = math.inf
        return covariance

    def reach(self, level: float) -> float:
        """The standard errors on each side of an interval that has this probability."""
        from scipy.special import stdtrit

        if not 0 < level < 1:
            raise ValueError(f"level must be between 0 and 1, not {level}")
        return float(stdtrit(self.freedom, (1 + level) / 2))

    def predict(self, data: Dataset) -> Array:
        return self.form.evaluate(self.values, data.X, self.form.codes(data.groups))

    def band(
        self, X: Array, groups: Groups | None, level: float, with_noise: bool
    ) -> tuple[Array, Array]:
        """For the formula's value, or `with_noise` for a new measurement."""
        codes = self.form.codes(groups)
        predicted = self.form.evaluate(self.values, X, codes)
        errors = _row_lengths(self.form.linearise(self.values, X, codes)[1] @ self.root)
        noise = self.deviation * self.loss.scale(predicted) if with_noise else 0
        reach = self.reach(level) * np.hypot(errors, noise)
        reach = np.where(np.isfinite(predicted), reach, math.nan)
        return predicted - reach, predicted + reach

    def format(self, group: int | None = None) -> str:
        """The formula, with its numbers rounded."""
        digits = self.digits or [0] * len(self.values)
        places = occurrences(self.form, self.values, group)
        wanted = [0 if place is None else digits[place] for place in places]
        return self.form.bind(self.values, group).format(wanted)


def with_digits(estimates: Estimates, rows: Dataset) -> Estimates:
    """Enough for the printed formula to give the fit on these rows."""
    form, codes = estimates.form, estimates.form.codes(rows.groups)
    if not len(estimates.values):
        return replace(estimates, digits=[])
    fitted = form.evaluate(estimates.values, rows.X, codes)
    with np.errstate(all="ignore"):
        noise = estimates.deviation * estimates.loss.scale(fitted)
        if rows.weights is not None:
            noise = noise * np.sqrt(np.median(rows.weights) / rows.weights)
        allowed = np.maximum(NOISE_SHARE * noise, SPREAD_SHARE * np.ptp(fitted))

        def stray(values: Array) -> float:
            gap = np.max(np.abs(form.evaluate(values, rows.X, codes) - fitted) / allowed)
            return math.inf if math.isnan(gap) else float(gap)

        return replace(estimates, digits=enough_digits(estimates.values, estimates.errors, stray))


def occurrences(form: Form, values: Array, group: int | None) -> list[int | None]:
    """For each fitted number of the bound formula, the index of its value. A template's own
    numbers have none."""
    marks = math.pi * (1 + np.arange(len(values))) * 1e-300
    places = {mark: place for place, mark in enumerate(marks.tolist())}
    return [places.get(number) for number in _core.numbers(form.bind(marks, group))]


def units_of(form: Form, values: Array, units: Units) -> list[str] | None:
    """Of each value."""
    if (found := units.of_numbers(form.bind(values, 0))) is None:
        return None
    names, places = form.names, occurrences(form, values, 0)
    if any(k is None and unit != "1" for k, unit in zip(places, found, strict=True)):
        return None  # a fixed number may have units of its own, which nobody has stated
    by_name = {names[k]: unit for k, unit in zip(places, found, strict=True) if k is not None}
    return [by_name.get(name, "1") for name in names]


def _row_lengths(matrix: Array) -> Array:
    lengths: Array = np.hypot.reduce(matrix, axis=1, initial=0)
    return lengths
