"""What a fit leaves."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

from symcore.data.labels import Labels
from symcore.options import Options
from symcore.result.bands import Bands
from symcore.result.diagnosis import FormulaWarning
from symcore.result.front import Equation, Front


@dataclass(frozen=True)
class Model:
    fronts: list[Front]  # for each target
    labels: Labels
    options: Options

    @property
    def variables(self) -> list[str]:
        return self.fronts[0].variables

    def pick(
        self, index: int | Sequence[int] | None = None, selection: str | None = None
    ) -> list[Equation]:
        """For each target: the chosen formula, or row `index` of its front."""
        indices = list(index) if isinstance(index, Sequence) else [index] * len(self.fronts)
        if len(indices) != len(self.fronts):
            raise ValueError(f"index needs one row for each of {len(self.fronts)} targets")
        picked = []
        for front, row in zip(self.fronts, indices, strict=True):
            count = len(front.equations)
            if row is not None and not -count <= row < count:
                raise IndexError(f"index is {row}, but equations_ has {count} rows")
            chosen = front.choose(selection or self.options.model_selection)
            picked.append(front.equations[chosen if row is None else row])
        return picked

    def bands(
        self, index: int | Sequence[int] | None = None, selection: str | None = None
    ) -> list[Bands]:
        """Around those formulas. With an `index` they are conditional on them."""
        each = zip(self.pick(index, selection), self.fronts, strict=True)
        return [Bands(equation, front if index is None else None) for equation, front in each]

    def warn(self) -> None:
        for target, equation in zip(self.labels.targets, self.pick(), strict=True):
            for text in equation.warnings:
                warnings.warn(
                    f"{target}: {text}" if self.labels.several else text, FormulaWarning, 3
                )
