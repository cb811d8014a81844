"""The standard errors of a formula's constants, and of its predictions.

All of it is conditional on the formula: it says nothing of whether that is the law.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from symcore import _core
from symcore.arrays import Array, Dataset, Groups
from symcore.fitting.blocks import map_blocks
from symcore.fitting.digits import enough_digits
from symcore.fitting.fit import Fit
from symcore.fitting.form import Codes, Form
from symcore.fitting.losses import Loss

REDUNDANT = 1e-7  # a singular value, against the largest, that counts as none
FEWEST_CORRELATED_ROWS = 20
CLEAR_CORRELATION = 2.5  # standard errors
STRONGEST_CORRELATION = 0.99
NOISE_SHARE = 0.1  # by which a printed formula may differ from the fit, on any row
SPREAD_SHARE = 1e-9  # of its own range, by which it may in any case


@dataclass(frozen=True, eq=False)
class Estimates:
    form: Form
    values: Array
    root: Array  # the covariance is root @ root.T, which holds in any units
    undetermined: list[bool]  # of each value: whether others can stand in for it
    freedom: float  # degrees, for Student's t; infinite if the errors were given
    loss: Loss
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

    def prediction_errors(self, X: Array, codes: Codes, with_noise: bool) -> Array:
        """Of the formula's value, or `with_noise` of a new measurement."""
        predicted, slopes = self.form.linearise(self.values, X, codes)
        errors = _row_lengths(slopes @ self.root)
        noise = self.deviation * self.loss.scale(predicted) if with_noise else 0
        return np.where(np.isfinite(predicted), np.hypot(errors, noise), math.nan)

    def band(
        self, X: Array, groups: Groups | None, level: float, with_noise: bool
    ) -> tuple[Array, Array]:
        codes = self.form.codes(groups)
        reach = self.reach(level) * self.prediction_errors(X, codes, with_noise)
        predicted = self.form.evaluate(self.values, X, codes)
        return predicted - reach, predicted + reach

    def format(self, group: int | None = None) -> str:
        """The formula, with its numbers rounded."""
        digits = self.digits or [0] * len(self.values)
        places = occurrences(self.form, self.values, group)
        wanted = [0 if place is None else digits[place] for place in places]
        return self.form.bind(self.values, group).format(wanted)


def estimate(fit: Fit, data: Dataset, threads: int = 1) -> Estimates:
    """From the rows that the constants were fitted to, in their order."""
    form, loss, rows, size = fit.form, fit.loss, len(data.y), len(fit.values)
    parts = map_blocks(partial(_Part.of, fit), data, threads, size)
    root, undetermined = _decompose(np.vstack([part.triangle for part in parts]))
    used = float(root.any(axis=0).sum())
    deviation = math.hypot(*(part.deviation for part in parts)) / math.sqrt(len(parts))

    reduced_chi2 = None
    if data.unit_error is not None and loss.power == 0:
        length = math.hypot(*(part.length for part in parts)) / data.unit_error
        reduced_chi2 = min(length, 1e150) ** 2 / max(rows - used, 1)
    correlation = _correlation(parts, rows, used)
    freedom = (rows - used) * (1 - abs(correlation)) / (1 + abs(correlation))
    if correlation and used:
        overlap = np.sum(
            map_blocks(partial(_overlap, fit, root, correlation), data, threads, size), axis=0
        )
        spectrum, axes = np.linalg.eigh(overlap)
        root, used = root @ axes * np.sqrt(spectrum.clip(0)), float(np.trace(overlap))
    deviation *= math.sqrt(rows / max(rows - used, 0.5))
    if rows <= used:
        undetermined[:] = data.unit_error is None

    if data.unit_error is not None and loss.power == 0:
        deviation, freedom = data.unit_error, math.inf
    root *= deviation * math.sqrt(sum(part.inefficiency for part in parts) / len(parts))
    typical_weight = 1 if data.weights is None else np.median(data.weights[:: len(parts)])
    return Estimates(
        form,
        fit.values,
        np.nan_to_num(root),
        undetermined.tolist(),
        max(freedom, 1),
        loss,
        deviation / math.sqrt(typical_weight),
        correlation,
        reduced_chi2,
        _units(fit, data),
    )


def with_digits(estimates: Estimates, rows: Dataset) -> Estimates:
    """Enough for the printed formula to give the fit on these rows."""
    form, codes = estimates.form, estimates.form.codes(rows.groups)
    fitted = form.evaluate(estimates.values, rows.X, codes)
    with np.errstate(all="ignore"):
        precision = estimates.loss.precision(rows, fitted)
        if rows.weights is not None:
            precision /= np.sqrt(np.median(rows.weights))
        allowed = np.maximum(
            NOISE_SHARE * estimates.deviation / precision, SPREAD_SHARE * np.ptp(fitted)
        )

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


def _units(fit: Fit, data: Dataset) -> list[str] | None:
    found = None if data.units is None else data.units.of_numbers(fit.form.bind(fit.values, 0))
    if found is None:
        return None
    names = fit.form.names
    places = occurrences(fit.form, fit.values, 0)
    if any(k is None and unit != "1" for k, unit in zip(places, found, strict=True)):
        return None  # a fixed number may have units of its own, which nobody has stated
    by_name = {names[k]: unit for k, unit in zip(places, found, strict=True) if k is not None}
    return [by_name.get(name, "1") for name in names]


def _row_lengths(matrix: Array) -> Array:
    lengths: Array = np.hypot.reduce(matrix, axis=1, initial=0)
    return lengths


@dataclass(frozen=True)
class _Part:
    """What one block of rows says of a fit."""

    triangle: Array  # R, from the QR factors of the weighted Jacobian
    deviation: float
    length: float  # of the weighted residuals
    energy: float  # of the standardised ones, clipped: the sum of their squares,
    echo: float  # and of each times the next
    inefficiency: float

    @classmethod
    def of(cls, fit: Fit, block: Dataset) -> _Part:
        predicted, precision, slopes = _weighted_slopes(fit, block)
        deviation = fit.loss.deviation(block, predicted)
        standardised = precision * (block.y - predicted) / deviation
        clipped = np.clip(standardised, -4, 4)
        return cls(
            np.asarray(np.linalg.qr(slopes, mode="r")),
            deviation,
            float(np.linalg.norm(standardised)) * deviation,
            float(clipped @ clipped),
            float(clipped[1:] @ clipped[:-1]),
            fit.loss.inefficiency(standardised),
        )


def _weighted_slopes(fit: Fit, block: Dataset) -> tuple[Array, Array, Array]:
    """The predictions, each row's precision, and the Jacobian times that."""
    predicted, slopes = fit.form.linearise(fit.values, block.X, fit.form.codes(block.groups))
    precision = fit.loss.precision(block, predicted)
    slopes *= precision[:, None]
    return predicted, precision, slopes


def _decompose(slopes: Array) -> tuple[Array, Any]:
    """A root of (J'J)^-1, and which values are redundant."""
    size = slopes.shape[1]
    slopes = np.nan_to_num(slopes, posinf=0, neginf=0)
    units = np.abs(slopes).max(axis=0, initial=0)
    units[units == 0] = 1
    padded = np.vstack([slopes / units, np.zeros((size, size))])
    _, singular, axes = np.linalg.svd(padded, full_matrices=False)
    kept = singular > REDUNDANT * singular.max(initial=0)
    root = axes.T * (kept / np.where(kept, singular, 1)) / units[:, None]
    return root, (np.abs(axes[~kept]) > 0.01).any(axis=0)


def _correlation(parts: list[_Part], rows: int, constants: float) -> float:
    """Of each residual with the next, less the bias of a short series (Marriott and Pope, 1954)."""
    energy = sum(part.energy for part in parts)
    if rows < FEWEST_CORRELATED_ROWS or not energy > 0.1 * rows:  # as when only rounding is left
        return 0
    correlation = sum(part.echo for part in parts) / energy
    if correlation < CLEAR_CORRELATION / math.sqrt(rows):
        return 0
    return min(
        correlation + (constants * (1 + correlation) + 2 * correlation) / rows,
        STRONGEST_CORRELATION,
    )


def _overlap(fit: Fit, root: Array, correlation: float, block: Dataset) -> Array:
    """The middle of the sandwich estimator: B'CB, where B is an orthonormal basis of the slopes
    and C[i, j] = correlation ** |i - j|."""
    basis = _weighted_slopes(fit, block)[2] @ root
    smoothed, lag = basis.copy(), 1
    while (
        lag < len(basis) and correlation**lag > 1e-9
    ):  # row i becomes the sum over j <= i, by doubling
        smoothed[lag:] += correlation**lag * smoothed[:-lag]
        lag *= 2
    half = basis.T @ smoothed
    overlap: Array = half + half.T - basis.T @ basis
    return overlap
