"""A formula as a trainable torch module."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn

from symcore.export.walk import ARITHMETIC, compute
from symcore.result.estimates import Estimates

_FUNCTIONS: dict[str, Any] = {
    **ARITHMETIC,
    "min": torch.minimum,
    "max": torch.maximum,
    "sign": lambda x: x.sign().where(~x.isnan(), x),
    "cbrt": lambda x: x.sign() * x.abs() ** (1 / 3),
}


class FormulaModule(nn.Module):
    """Maps (rows, variables) to (rows,), in float64. `constants` holds the fitted numbers, in the
    order of `names`. Any that vary by group are the last columns of its input."""

    def __init__(self, estimates: Estimates) -> None:
        super().__init__()
        form = estimates.form
        self.formula = form.expression
        self.inputs = [*form.variables, *form.varying]
        self.names = list(form.shared)
        self.constants = nn.Parameter(torch.tensor(estimates.values[: len(form.shared)]))

    def forward(self, X: Tensor) -> Tensor:
        columns = X.to(self.constants.dtype).unbind(-1)
        if len(columns) != len(self.inputs):
            raise ValueError(f"X must have a column for each of {self.inputs}")
        values = dict(zip([*self.inputs, *self.names], [*columns, *self.constants], strict=True))
        inputs = [values[name] for name in self.formula.variables]
        result = compute(self.formula, inputs.__getitem__, self.constants.new_tensor, _operation)
        return result.expand_as(columns[0])

    def extra_repr(self) -> str:
        return str(self.formula)


def _operation(kind: str, *operands: Tensor) -> Tensor:
    result: Tensor = (_FUNCTIONS.get(kind) or getattr(torch, kind))(*operands)
    return result
