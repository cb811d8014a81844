"""What a fit took the errors to be like."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from symcore.data.arrays import Array


@dataclass(frozen=True)
class Noise:
    """Errors are in proportion to (|prediction| + knee) ** power, and may have heavy tails."""

    power: float = 0
    knee: float = 0
    tails: str | None = None  # "huber" or "absolute"

    def scale(self, predicted: Array) -> Array | float:
        return 1.0 if self.power == 0 else (np.abs(predicted) + self.knee) ** self.power
