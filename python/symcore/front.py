"""The result of a search: the best formula of each size, and the one that is chosen."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from symcore.arrays import Array, Dataset
from symcore.expression import Expression, evaluate


@dataclass(frozen=True)
class Equation:
    expression: Expression
    loss: float  # the weighted mean squared error, on all rows
    r2: float
    description_length: float  # nats

    def record(self) -> dict[str, object]:
        """As it stands in JSON."""
        return {
            "formula": str(self.expression),
            "complexity": self.expression.complexity,
            "loss": self.loss,
            "r2": self.r2,
            "description_length": self.description_length,
        }


@dataclass(frozen=True)
class Front:
    equations: tuple[Equation, ...]  # smallest first

    @classmethod
    def measure(
        cls, formulas: Sequence[tuple[Expression, float]], data: Dataset, threads: int
    ) -> Front:
        """Run each formula as it is printed, and keep those that improve on every smaller one."""
        # In units of the largest value, squares neither overflow nor vanish.
        unit = float(np.abs(data.y).max()) or 1.0

        def mean_square(errors: Array) -> float:
            with np.errstate(all="ignore"):
                return float(np.average((errors / unit) ** 2, weights=data.weights))

        variance = mean_square(data.y - np.average(data.y, weights=data.weights))
        finite = []
        for expression, length in formulas:
            error = mean_square(evaluate([expression], data.X, threads)[0] - data.y)
            if math.isfinite(error):
                r2 = 1 - error / variance if variance > 1e-30 else float(error <= 1e-30)
                loss = min(error * unit * unit, sys.float_info.max)
                finite.append(Equation(expression, loss, r2, length))
        if not finite:
            raise ValueError("no formula is finite on these data; rescale the largest values")

        best = min(finite, key=lambda equation: equation.description_length)
        kept: list[Equation] = []
        for equation in finite:
            if equation is best or all(equation.r2 > other.r2 for other in kept):
                kept.append(equation)
        return cls(tuple(kept))

    @property
    def chosen(self) -> int:
        """The index of the formula with the shortest description."""
        lengths = [equation.description_length for equation in self.equations]
        return lengths.index(min(lengths))

    @property
    def variables(self) -> list[str]:
        return self.equations[0].expression.variables

    def scores(self) -> list[float]:
        """How fast the logarithm of the loss falls with size, from each formula's predecessor."""
        sizes = [equation.expression.complexity for equation in self.equations]
        losses = np.log([max(equation.loss, np.finfo(float).tiny) for equation in self.equations])
        return [0.0, *(-np.diff(losses) / np.diff(sizes)).tolist()]
