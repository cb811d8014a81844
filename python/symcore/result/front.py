"""The result for one target: the best formula of each size, and the rivals of the one chosen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from symcore.data.arrays import Array, as_groups
from symcore.expression import Expression
from symcore.result.doubt import Doubt
from symcore.result.estimates import Estimates


@dataclass(frozen=True)
class Exponent:
    """One that is shown as `simple`, and what it comes to when it is fitted."""

    variable: str
    simple: float
    estimate: float
    std_error: float


@dataclass(frozen=True, eq=False)
class Equation:
    estimates: Estimates
    loss: float  # the weighted mean squared error, on all rows
    r2: float
    description_length: float  # nats
    holdout_r2: float | None = None
    is_guess: bool = False
    warnings: Sequence[str] = ()  # only looked for if some model_selection chooses it
    has_converged: bool = True
    weight: float = 0  # the chance that its shape is the law
    name: str | None = None  # in the textbook
    exponents: Sequence[Exponent] = ()

    @cached_property
    def expression(self) -> Expression:
        """Any constants that vary by group are its last variables."""
        return self.estimates.form.bind(self.estimates.values)

    def in_group(self, label: object) -> Expression:
        """With the constants of one group, if one is named."""
        return self.estimates.form.bind(self.estimates.values, self._place(label))

    def rounded(self, digits: int | None = None, group: object = None) -> Expression:
        """For showing: its fitted numbers have so many digits, or those that their errors allow."""
        formula = self.in_group(group)
        text = (
            self.estimates.format(self._place(group)) if digits is None else formula.format(digits)
        )
        return Expression.parse(text, formula.variables, formula.operators)

    def _place(self, group: object) -> int | None:
        codes = None if group is None else self.estimates.form.codes(as_groups([group], "group", 1))
        return None if codes is None else int(codes[0])

    def record(self) -> dict[str, Any]:
        """As it stands in JSON."""
        own = {each.name: getattr(self, each.name) for each in fields(self)[1:]}
        return {"formula": str(self.expression), "complexity": self.expression.complexity, **own}


@dataclass(frozen=True)
class Lineage:
    """What a warm start must know of the fits before it."""

    holdout_seed: int
    generation: int = 0
    fingerprint: str = ""  # of the data and the loss
    evaluations: int = 0  # that the run has spent on this target
    seconds: float = 0
    fillings: list[str] = field(default_factory=list)  # of a template's open functions

    def next(self) -> Lineage:
        return replace(self, generation=self.generation + 1)


@dataclass(frozen=True, eq=False)
class Front:
    equations: tuple[Equation, ...]  # smallest first
    alternatives: tuple[Equation, ...]  # the likeliest first, with the user's guesses among them
    ranges: Array  # the least and the greatest value of each column
    rows: int
    lineage: Lineage
    doubts: tuple[Doubt, ...] = ()
    is_approximation: bool = False  # whether no formula is as likely as that none is the law
    outliers: tuple[int, ...] = ()  # rows of the user's table, that were set aside

    @property
    def variables(self) -> list[str]:
        return self.equations[0].estimates.form.variables

    @property
    def operators(self) -> list[str]:
        return self.equations[0].expression.operators

    def choose(self, selection: str = "best") -> int:
        """An index of `equations`."""
        if selection == "score":
            return int(np.argmax(self.scores()))
        key = "loss" if selection == "accuracy" else "description_length"
        return int(np.argmin([getattr(equation, key) for equation in self.equations]))

    def scores(self) -> list[float]:
        """How fast the logarithm of the loss falls with size, from each formula's predecessor."""
        sizes = [equation.expression.complexity for equation in self.equations]
        losses = np.log([max(equation.loss, np.finfo(float).tiny) for equation in self.equations])
        return [0.0, *(-np.diff(losses) / np.maximum(np.diff(sizes), 1)).tolist()]

    @property
    def doubt(self) -> float:
        """The chance that none of the alternatives is the law."""
        return max(1 - sum(each.weight for each in self.alternatives), 0)
