"""The internals of a search, which few users need to change."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

from symcore import _core

CONTROLS = ("other data", "generator")
LARGEST_WHOLE = 10**9
LIMITS = {
    "islands": 10_000,
    "chunks": 100,
    "beam_width": 10_000,
    "population": 100_000,
    "cycles": 100,
}


@dataclass(frozen=True)
class Settings:
    """Pass as `SymbolicRegressor(settings=Settings(...))`. docs/reference.md describes each."""

    # The engine
    islands: int = 16
    patience: int = 100_000
    without: Sequence[str] = ()
    plain: bool = False

    # Seeding
    weights: str | None = None
    seed_epoch: int = 27
    chunks: int = 1
    chunk_rows: int = 1000
    beam_width: int = 384
    population: int = 56
    seeded_share: float = 0.95
    control: str | None = None

    # SymbolicDPO
    cycles: int = 4
    cycle_epochs: int = 8
    m1: int = 4
    m2: int = 3
    first_beta: float = 0.01
    beta_growth: float = 5.0
    dpo_steps: int = 3
    learning_rate: float = 3e-4

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if field.type == "int":
                least = 0 if field.name in ("seed_epoch", "dpo_steps") else 1
                require_whole(field.name, value, least, LIMITS.get(field.name, LARGEST_WHOLE))
            elif field.type == "float":
                require_positive(field.name, value)
        if not set(self.without) <= set(_core.PARTS):
            raise ValueError(f"without must be a list drawn from {_core.PARTS}")
        object.__setattr__(self, "without", tuple(self.without))
        if self.control not in (None, *CONTROLS):
            raise ValueError(f"control must be None or one of {CONTROLS}, not {self.control!r}")
        if self.seeded_share > 1:
            raise ValueError(f"seeded_share must be at most 1, not {self.seeded_share}")
        if self.m2 >= self.m1:
            raise ValueError(f"m2 must be less than m1, but they are {self.m2} and {self.m1}")

    @property
    def betas(self) -> list[float]:
        """DPO's beta in each cycle."""
        return [self.first_beta * self.beta_growth**cycle for cycle in range(self.cycles)]


def require_whole(name: str, value: object, least: int, most: float = LARGEST_WHOLE) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")
    if int(value) > most:
        raise ValueError(f"{name} is {value}; the limit is {most:,}")
    return int(value)


def require_positive(name: str, value: object) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise ValueError(f"{name} must be a number above 0, not {value!r}")
    return float(value)


def require_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def as_settings(given: Any) -> Any:
    """None stands for the defaults, and a dict for those with some changed."""
    return Settings(**given or {}) if isinstance(given, Mapping | None) else given
