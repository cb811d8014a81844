"""Bands that allow for doubt about the formula: a mixture of all the rivals, by their weights."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from symcore.data.arrays import Array, Groups
from symcore.result.front import Equation, Front

LEAST_WEIGHT = 2e-3  # of a rival that counts
BLOCK_ROWS = 8192
HALVINGS = 20
USUAL_LEVEL = 0.95


@dataclass(frozen=True)
class Bands:
    """Around one formula. Without a `front`, they are conditional on it."""

    equation: Equation
    front: Front | None

    def band(
        self, X: Array, groups: Groups | None, level: float, with_noise: bool
    ) -> tuple[Array, Array]:
        """It always holds the formula's own value."""
        own = self.equation.estimates
        rivals = self._rivals(groups)
        if self.front is None or (rivals in ([], [self.equation]) and not self.front.doubts):
            return own.band(X, groups, level, with_noise)
        ends = np.empty((2, len(X)))
        for first in range(0, len(X), BLOCK_ROWS):
            rows = slice(first, first + BLOCK_ROWS)
            some = groups and Groups(groups.labels, groups.codes[rows])
            with np.errstate(all="ignore"):
                parts = [
                    (each.weight, *each.estimates.band(X[rows], some, level, with_noise))
                    for each in rivals
                ]
                for doubt in self.front.doubts:
                    values, errors = doubt.predict(X[rows], with_noise)
                    reach = doubt.base.reach(level) * errors
                    parts.append((doubt.weight, values - reach, values + reach))
                ends[:, rows] = _mix(parts, level)
        values = own.form.evaluate(own.values, X, own.form.codes(groups))
        low, high = np.where(np.isfinite(values), ends, math.nan)
        return np.minimum(low, values), np.maximum(high, values)

    def errors(self, X: Array, groups: Groups | None) -> Array:
        """Those that would give the usual confidence band its width. A variance would be at the
        mercy of one unlikely rival that is far out."""
        low, high = self.band(X, groups, USUAL_LEVEL, False)
        return (high - low) / (2 * self.equation.estimates.reach(USUAL_LEVEL))

    def _rivals(self, groups: Groups | None) -> list[Equation]:
        """One with constants for each group has no value but in those groups."""
        return [
            each
            for each in (self.front.alternatives if self.front else ())
            if each.weight > LEAST_WEIGHT
            and (
                not each.estimates.form.varying
                or (groups is not None and set(groups.labels) <= set(each.estimates.form.groups))
            )
        ]


def _mix(parts: list[tuple[float, Array, Array]], level: float) -> Array:
    """Each part has a weight and a band, and is taken to be the Gaussian that has that band. On a
    row where it has no value, the others share its weight."""
    from scipy.special import ndtr, ndtri

    weights, lows, highs = map(np.array, zip(*parts, strict=True))
    has_value = np.isfinite(highs - lows)
    shares = weights[:, None] * has_value
    shares /= shares.sum(axis=0)
    tail = (1 - level) / 2
    means = np.where(has_value, (lows + highs) / 2, 0)
    errors = np.where(has_value, (lows - highs) / (2 * ndtri(tail)), 1) + np.finfo(float).tiny

    def quantile(share: float, own: Array) -> Array:
        """It is between two of the parts' own, which may be many powers of ten apart."""
        own = np.sort(np.where(has_value, own, own.min(0, initial=np.inf, where=has_value)), axis=0)
        passed = sum((shares * ndtr((end - means) / errors)).sum(axis=0) < share for end in own)
        places = np.clip([passed - 1, passed], 0, len(own) - 1)
        low, high = np.take_along_axis(own, places, axis=0)
        # Halved on a scale that is even near the likeliest part, and logarithmic far from it.
        likeliest = shares.argmax(axis=0)[None]
        centre = np.take_along_axis(means, likeliest, axis=0)[0]
        unit = np.take_along_axis(errors, likeliest, axis=0)[0] + 1e-12 * np.abs(centre) + 1e-200
        low, high = np.arcsinh((low - centre) / unit), np.arcsinh((high - centre) / unit)
        for _ in range(HALVINGS):
            middle = (low + high) / 2
            gaps = centre + unit * np.sinh(middle) - means
            is_short = (shares * ndtr(gaps / errors)).sum(axis=0) < share
            low, high = np.where(is_short, middle, low), np.where(is_short, high, middle)
        end: Array = centre + unit * np.sinh((low + high) / 2)
        return end

    return np.array([quantile(tail, lows), quantile(1 - tail, highs)])
