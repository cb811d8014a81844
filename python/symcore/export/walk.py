"""Turns a formula into anything that has numbers, variables and the operators."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np

from symcore.expression import Expression

Value = TypeVar("Value")

ARITHMETIC: Mapping[str, Callable[..., Any]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "pow": operator.pow,
    "neg": operator.neg,
}
NOT_IN_NUMPY = ("erf", "erfc")
NUMPY_NAMES = {
    "pow": "power",
    "asin": "arcsin",
    "acos": "arccos",
    "atan": "arctan",
    "asinh": "arcsinh",
    "acosh": "arccosh",
    "atanh": "arctanh",
    "min": "minimum",
    "max": "maximum",
}


def numpy_operator(kind: str) -> Callable[..., Any]:
    """For NumPy's arrays and scalars."""
    if kind in NOT_IN_NUMPY:
        return np.vectorize(getattr(math, kind), otypes=[float])
    return ARITHMETIC.get(kind) or getattr(np, NUMPY_NAMES.get(kind, kind))


def fold(formula: Expression, make: Callable[..., Value]) -> Value:
    """Calls `make("variable", column)`, `make("number", value)`, `make("pi")`, and
    `make(operator, *operands)`. An exact number is an int. Own operators are written out."""
    values: list[Value] = []
    for kind, operands, payload in reversed(formula._nodes()):  # with no recursion, for any depth
        values.append(make(kind, *payload, *(values.pop() for _ in range(operands))))
    return values[0]


def compute(
    formula: Expression,
    variable: Callable[[int], Value],
    number: Callable[[float], Value],
    operation: Callable[..., Value],
) -> Value:
    """`fold` in floating point, where pi and exact numbers are like any other. It calls
    `operation(operator, *operands)`."""

    def make(kind: str, *parts: Any) -> Value:
        if kind == "variable":
            return variable(*parts)
        if kind in ("number", "pi"):
            return number(float(parts[0]) if parts else math.pi)
        return operation(kind, *parts)

    return fold(formula, make)
