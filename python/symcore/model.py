"""What a fit leaves."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from symcore.data.times import Timescale
from symcore.fitting.diagnosis import FormulaWarning
from symcore.front import Equation, Front
from symcore.model_file import read_model, write_model
from symcore.options import Options


@dataclass(frozen=True)
class Labels:
    """What the data were called."""

    headers: list[str] | None  # of the inputs, with any units, if they had names
    targets: list[str]
    several: bool = False  # whether the targets came as a table, even of one column
    groups: str | None = None  # the column of a file
    X_units: list[str | None] | None = None
    y_units: list[str | None] | None = None
    times: dict[str, Timescale] = field(default_factory=dict)  # of the variables that are times
    clock: Timescale | None = None  # of t in a system's d/dt, if it came as times

    def describe_times(self) -> list[str]:
        """What a reader of the formula must know to use it."""
        rates = [f"In each d/dt, t is {self.clock}."] if self.clock else []
        return [f"{name!r} is {scale}." for name, scale in self.times.items()] + rates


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

    def warn(self) -> None:
        for target, equation in zip(self.labels.targets, self.pick(), strict=True):
            for text in equation.warnings:
                warnings.warn(
                    f"{target}: {text}" if self.labels.several else text, FormulaWarning, 3
                )

    def write(self, path: Path) -> None:
        write_model(self, path)

    @classmethod
    def read(cls, path: Path) -> Model:
        return read_model(cls, path)
