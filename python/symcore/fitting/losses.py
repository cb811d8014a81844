"""What the errors are taken to be like."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from symcore.arrays import Array, Dataset

HUBER_BEND = 1.345  # deviations: 95% as efficient as least squares, if the noise is Gaussian
WILD = 4.0  # deviations, past which a row is kept from the search
MOST_WILD_SHARE = 0.3
DEVIATIONS_PER_MEDIAN = 1.4826
ROUNDING_ERROR = 1e-13


@dataclass(frozen=True)
class Loss:
    """Errors are in proportion to (|prediction| + knee) ** power, and may have heavy tails."""

    power: float = 0
    knee: float = 0
    tails: str | None = None  # "huber" or "absolute"

    @classmethod
    def named(cls, name: str, y: Array) -> Loss:
        typical = float(np.abs(y).mean()) or 1.0
        if name == "poisson":
            if y.min() < 0:
                raise ValueError(
                    f"the poisson loss is for counts, but y is {y.min()} in row {y.argmin()}"
                )
            return cls(0.5, 1e-3 * typical)
        if name == "relative":
            return cls(1, 0.01 * (float(np.median(np.abs(y))) or typical))
        return cls(tails=name if name in ("huber", "absolute") else None)

    @property
    def is_squared(self) -> bool:
        return self.power == 0 and self.tails is None

    def scale(self, predicted: Array) -> Array:
        if self.power == 0:
            return np.ones_like(predicted)
        scale: Array = (np.abs(predicted) + self.knee) ** self.power
        return scale

    def precision(self, data: Dataset, predicted: Array) -> Array:
        """What each row's residual is multiplied by, to make them all alike."""
        return (1 if data.weights is None else np.sqrt(data.weights)) / self.scale(predicted)

    def deviation(self, data: Dataset, predicted: Array) -> float:
        """Of those residuals. Heavy tails do not count."""
        precision = self.precision(data, predicted)
        residuals = np.abs(precision * (data.y - predicted))
        few = slice(None, None, 1 + len(data.y) // 64)
        typical = np.abs(precision[few] * data.y[few])
        floor = ROUNDING_ERROR * float(np.sort(typical)[len(typical) // 2]) or 1e-150
        if self.tails:
            return max(DEVIATIONS_PER_MEDIAN * float(np.median(residuals)), floor)
        unit = float(residuals.max()) or 1.0
        return max(unit * float(np.sqrt(np.mean((residuals / unit) ** 2))), floor)

    def fitting_precision(self, data: Dataset, predicted: Array) -> Array:
        """For the next step of iteratively reweighted least squares."""
        precision = self.precision(data, predicted)
        if not self.tails:
            return precision
        bend = self.deviation(data, predicted) * (HUBER_BEND if self.tails == "huber" else 1e-3)
        return precision * np.sqrt(
            bend / np.maximum(np.abs(precision * (data.y - predicted)), bend)
        )

    def search_weights(self, data: Dataset, predicted: Array) -> Array:
        """On top of the data's own. The search fits by least squares, so it sees no wild rows."""
        if not self.tails:
            scale = self.scale(predicted)
            return np.minimum(np.median(scale) / scale, 1e3) ** 2
        residuals = np.abs(self.precision(data, predicted) * (data.y - predicted))
        limit = WILD * self.deviation(data, predicted)
        return (residuals <= max(limit, np.quantile(residuals, 1 - MOST_WILD_SHARE))).astype(float)

    def inefficiency(self, standardised: Array) -> float:
        """The variance of an estimate, over that of least squares on Gaussian noise."""
        if self.tails == "huber":
            clipped = np.clip(standardised, -HUBER_BEND, HUBER_BEND)
            return float(np.mean(clipped**2) / np.mean(clipped == standardised) ** 2)
        if self.tails == "absolute":  # from the density at the median
            share = min(len(standardised) ** -0.25, 0.45)
            low, high = np.quantile(standardised, [0.5 - share, 0.5 + share])
            return float(((high - low) / (4 * share)) ** 2)
        return 1.0
