"""A smooth function that stands for the formulas which were not listed."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from symcore.data.arrays import Array
from symcore.result.estimates import Estimates


@dataclass(frozen=True)
class Axis:
    """How a column is mapped to the range from -1 to 1."""

    column: int
    is_logarithmic: bool
    centre: float
    reach: float

    def place(self, X: Array) -> Array:
        values = X[:, self.column]
        return ((np.log(values) if self.is_logarithmic else values) - self.centre) / self.reach


@dataclass(frozen=True, eq=False)
class Doubt:
    """A formula, and terms with Gaussian amplitudes: its slope by each constant, and then the
    cosines and the sines of some waves, in proportion to the noise."""

    weight: float
    base: Estimates
    axes: list[Axis]
    frequencies: Array  # of each wave, along each axis
    mean: Array
    root: Array
    deviation: float  # of the noise that is left

    def predict(self, X: Array, with_noise: bool) -> tuple[Array, Array]:
        """Its values, and their standard errors or those of new measurements."""
        values, slopes = self.base.form.linearise(self.base.values, X, None)
        scale = self.base.loss.scale(values)
        phases = np.column_stack([axis.place(X) for axis in self.axes]) @ self.frequencies.T
        waves = np.hstack([np.cos(phases), np.sin(phases)]) * np.reshape(scale, (-1, 1))
        terms = np.hstack([slopes, waves])
        errors = np.linalg.norm(terms @ self.root, axis=1)
        return values + terms @ self.mean, np.hypot(errors, with_noise * self.deviation * scale)
