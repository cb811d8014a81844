"""The tokens of formulas, and which may follow which. cpp/neural/grammar.hpp defines them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from symcore import _core

Tokens = list[str]


class Syntax(NamedTuple):
    """Where a formula stands after each of its tokens."""

    owed: Tensor  # operands that are still missing
    first_column: Tensor  # that may come next; past the last, outside a monomial
    uses: Tensor  # of each column so far, on a new last axis


class Vocabulary:
    """Id 0 starts, ends and pads a formula. The variables come last, column by column."""

    END = 0

    def __init__(self, names: Sequence[str]) -> None:
        self.names = tuple(names)
        self._ids = {name: index for index, name in enumerate(names, start=1)}
        parts = [name.partition("^") for name in names]
        columns = [int(base[1:]) if base.startswith("x") else -1 for base, _, _ in parts]
        self.columns = max(columns) + 1
        self.powers = columns.count(0)
        self.first_variable = len(self) - self.columns * self.powers
        self.is_plain = "c" not in names

        def operands(name: str) -> int:
            return 1 if "^" in name else _core.ARITY.get(name, 0)

        self._column = torch.tensor([-1, *columns])
        self._change = torch.tensor([0, *(operands(name) - 1 for name in names)])
        self._opens_monomial = torch.tensor([False, *(name in ("c", "-c") for name in names)])

    def __len__(self) -> int:
        return len(self.names) + 1

    def covers(self, formula: Iterable[str]) -> bool:
        return all(token in self._ids for token in formula)

    def encode(self, formulas: Sequence[Sequence[str]]) -> Tensor:
        """Ids of shape (formulas, longest + 1): each row ends with at least one END."""
        width = max(map(len, formulas)) + 1
        return torch.tensor(
            [
                [self._ids[token] for token in formula] + [self.END] * (width - len(formula))
                for formula in formulas
            ]
        )

    def decode(self, ids: Iterable[int]) -> Tokens:
        return [self.names[index - 1] for index in ids if index != self.END]

    def column(self, ids: Tensor) -> Tensor:
        """Of each variable, and -1 for any other token."""
        return self._column.to(ids.device)[ids]

    def follow(self, ids: Tensor, before: Syntax | None = None) -> Syntax:
        """`ids` is (formulas, length), and continues from `before`, which has length 1."""
        column = self.column(ids)
        in_monomial = (column >= 0) | self._opens_monomial.to(ids.device)[ids]
        is_column = column[..., None] == torch.arange(self.columns, device=ids.device)
        return Syntax(
            self._change.to(ids.device)[ids].cumsum(1) + (1 if before is None else before.owed),
            torch.where(in_monomial, column + 1, self.columns),
            is_column.cumsum(1) + (0 if before is None else before.uses),
        )

    def allowed(self, syntax: Syntax, room: Tensor, present: Tensor) -> Tensor:
        """Which tokens may come next, on a new last axis, if the formula is to end within `room`
        more. `present` is (formulas, columns). Plain trees are left to repair, as in the paper."""
        owed = syntax.owed[..., None]
        if self.is_plain:
            others = present.new_ones(len(present), self.first_variable - 1)
            tokens = torch.cat([others, present], dim=-1)[:, None] & (room[..., None] > 0)
            return torch.cat([torch.ones_like(owed, dtype=torch.bool), tokens], dim=-1)
        change = self._change[1 : self.first_variable].to(owed.device)
        others = (owed > 0) & (owed + change < room[..., None])
        later = torch.arange(self.columns, device=owed.device) >= syntax.first_column[..., None]
        columns = later & present[:, None] & (owed < room[..., None])
        return torch.cat([owed <= 0, others, columns.repeat_interleave(self.powers, -1)], dim=-1)
