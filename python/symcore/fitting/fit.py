"""Fits the named constants of a form, with bounds and any loss."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from symcore import _core
from symcore.arrays import Array, Dataset
from symcore.expression import Expression
from symcore.fitting.form import Form
from symcore.fitting.losses import Loss

Bounds = Mapping[str, tuple[float, float]]

FARTHEST_BEHIND = _core.FARTHEST_BEHIND  # nats, of a formula that is still a rival of the best
MOST_REWEIGHTINGS = 40
SETTLED = 1e-9  # a relative change in the constants
ROUGHLY_SETTLED = 1e-5
FAR = 1e30  # a residual where the formula is not finite


@dataclass(frozen=True)
class Fit:
    form: Form
    values: Array
    loss: Loss
    length: float = math.inf  # of its description, in nats
    saw_all_rows: bool = False  # of a table from which its outcome's are a sample

    @classmethod
    def of(cls, found: _core.Found, names: list[str] | None = None) -> Fit:
        """In these variables, if the search saw only some."""
        formula = (
            found.expression if names is None else _core.substitute(found.expression, {}, names)
        )
        return cls(*Form.of(formula), Loss(float(found.knee > 0), found.knee), found.length)

    @property
    def sizes(self) -> Array:
        """A unit for each constant."""
        return np.where(self.values == 0, 1, np.abs(self.values))

    @cached_property
    def expression(self) -> Expression:
        return self.form.bind(self.values)

    def predict(self, data: Dataset) -> Array:
        inputs = self.form.inputs(self.values, data.X, self.form.codes(data.groups))
        predicted: Array = _core.evaluate((self.expression,), inputs, 1)[0]
        return predicted


def fit_constants(start: Fit, data: Dataset, bounds: Bounds | None = None, steps: int = 100) -> Fit:
    """Its length is infinite unless it is finite on every row."""
    fit = Fit(start.form, start.values, start.loss)
    predicted = fit.predict(data)
    for turn in range(1 if fit.loss.is_squared else MOST_REWEIGHTINGS):
        if not np.isfinite(predicted).all():
            return fit
        if not len(fit.values):
            break
        # A poor start says nothing of how the noise varies, but the data do.
        guide = data.y if turn == 0 and fit.loss.power == 1 else predicted
        before = fit.values
        precision = fit.loss.fitting_precision(data, guide)
        fit = Fit(fit.form, _least_squares(fit, data, precision, bounds or {}, steps), fit.loss)
        predicted = fit.predict(data)
        if np.allclose(
            fit.values, before, rtol=SETTLED if steps >= 100 else ROUGHLY_SETTLED, atol=0
        ):
            break
    return Fit(fit.form, fit.values, fit.loss, _description_length(fit, data, predicted))


def _least_squares(fit: Fit, data: Dataset, precision: Array, bounds: Bounds, steps: int) -> Array:
    from scipy.optimize import least_squares

    form, codes = fit.form, fit.form.codes(data.groups)
    units = fit.sizes
    weights = precision / (np.abs(precision * data.y).max() or 1)
    limits = np.array([bounds.get(name, (-math.inf, math.inf)) for name in form.names]).T / units

    def residuals(scaled: Array) -> Array:
        errors = weights * (form.evaluate(units * scaled, data.X, codes) - data.y)
        return np.where(np.abs(errors) < FAR, errors, FAR)

    def jacobian(scaled: Array) -> Array:
        slopes = weights[:, None] * form.linearise(units * scaled, data.X, codes)[1] * units
        return np.clip(slopes, -FAR, FAR)

    is_free = np.isinf(limits).all() and len(data.y) >= len(units)
    with np.errstate(all="ignore"):
        solution = least_squares(
            residuals,
            np.clip(fit.values / units, *limits),
            jacobian,
            tuple(limits),
            "lm" if is_free else "trf",
            ftol=1e-10 if steps >= 100 else 1e-4,
            xtol=1e-14,
            gtol=1e-15,
            x_scale="jac",
            max_nfev=steps,
        )
    values: Array = units * solution.x
    return values if np.isfinite(values).all() else fit.values


def _description_length(fit: Fit, data: Dataset, predicted: Array) -> float:
    """On a scale where the best constant leaves an error of about 1, as in the engine."""
    if not np.isfinite(predicted).all():
        return math.inf
    middle = np.full(len(data.y), np.median(data.y))
    spread = Loss(tails=fit.loss.tails).deviation(data, middle)
    with np.errstate(all="ignore"):
        error = fit.loss.deviation(data, predicted) * np.exp(
            np.log(fit.loss.scale(predicted)).mean()
        )
    formula = fit.form.bind(fit.values, 0)
    ratio = min(error / spread, 1e100)
    return _core.description_length(formula, len(fit.values), len(data.y), ratio**2)
