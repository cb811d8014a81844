"""What the data were called."""

from __future__ import annotations

from dataclasses import dataclass, field

from symcore.data.times import Timescale


@dataclass(frozen=True)
class Labels:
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
