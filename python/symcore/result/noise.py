"""What a fit took the errors to be like."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from symcore.data.arrays import Array

NAMES = {"squared": "absolute", "absolute": "laplace"}  # of the losses that are not their own
DESCRIPTIONS = {
    "absolute": "absolute errors",
    "relative": "relative errors",
    "both": "relative errors on top of absolute ones",
    "poisson": "the errors of counts",
    "bernoulli": "draws of yes or no",
    "huber": "errors with Huber's heavy tails",
    "laplace": "errors with Laplace's heavy tails",
}


@dataclass(frozen=True)
class Noise:
    """Errors are in proportion to (|prediction| + knee) ** power, but for a yes or no."""

    name: str = "absolute"
    power: float = 0
    knee: float = 0

    def scale(self, predicted: Array) -> Array | float:
        if self.name == "bernoulli":
            return np.sqrt(np.abs(predicted * (1 - predicted)) + self.knee)
        return 1.0 if self.power == 0 else (np.abs(predicted) + self.knee) ** self.power

    def __str__(self) -> str:
        return DESCRIPTIONS[self.name]
