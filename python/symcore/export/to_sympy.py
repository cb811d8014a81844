"""Formulas as sympy expressions. No text is ever evaluated.

Sums and products are flat and in sympy's order, so that they equal those that a user writes.
Nothing else is simplified: sympy would split exp(x - 800.0) into factors that no double holds,
work out 9**9**9 in full, and load its tensor algebra for the first sum.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cmp_to_key
from typing import Any

import numpy as np
import sympy
from sympy import Add, Expr, Mul, Pow, S

from symcore.export.walk import fold, numpy_operator
from symcore.expression import Expression

FLOAT_DIGITS = 17  # enough for any double
MOST_NODES = 100_000


def to_sympy(expression: Expression) -> Expr:
    """A part with no variable and no finite value is oo, -oo or nan, as it is in `predict`."""
    if fold(expression, _count_nodes) > MOST_NODES:
        raise ValueError(
            f"in sympy the formula would pass the limit of {MOST_NODES:,} nodes,"
            " since each cbrt holds its operand twice"
        )
    names = expression.variables

    def make(kind: str, *parts: Any) -> tuple[Expr, np.float64 | None]:
        """The expression, and its value if it has no variable."""
        if kind == "variable":
            return sympy.Symbol(names[parts[0]]), None
        if kind == "pi":
            return sympy.pi, np.float64(math.pi)
        if kind == "number":
            (size,) = parts
            exact = isinstance(size, int)
            number = sympy.Integer(size) if exact else sympy.Float(repr(size), FLOAT_DIGITS)
            return number, np.float64(size)
        operands, values = zip(*parts, strict=True)
        value = None if None in values else numpy_operator(kind)(*values)
        if value is not None and not np.isfinite(value):
            return sympy.Float(float(value)), value
        build = _OPERATORS.get(kind) or _unevaluated(getattr(sympy, kind))
        return build(*operands), value

    try:
        with np.errstate(all="ignore"):
            return fold(expression, make)[0]
    except RecursionError:
        raise ValueError("the formula is nested deeper than sympy's limit of recursion") from None


def _count_nodes(kind: str, *parts: Any) -> int:
    is_leaf = kind in ("variable", "number", "pi")
    return 1 if is_leaf else 1 + int(sum(parts)) * (2 if kind == "cbrt" else 1)


def _unevaluated(function: Callable[..., Expr]) -> Callable[..., Expr]:
    return lambda *operands: function(*operands, evaluate=False)


def _join(kind: type[Add | Mul], *operands: Expr) -> Expr:
    """Its numbers are combined, and come first."""
    parts = [part for operand in operands for part in kind.make_args(operand)]
    numbers = [part for part in parts if _is_finite_number(part)]
    number = sum(numbers, S.Zero) if kind is Add else math.prod(numbers, start=S.One)
    rest = [part for part in parts if not _is_finite_number(part)]
    rest.sort(key=cmp_to_key(sympy.Basic.compare))
    return kind(*([] if number is kind.identity else [number]), *rest, evaluate=False)


def _is_finite_number(part: Expr) -> bool:
    return bool(part.is_Rational or part.is_Float)


def _negative(x: Expr) -> Expr:
    return _join(Add, *(_join(Mul, S.NegativeOne, term) for term in Add.make_args(x)))


def _reciprocal(factor: Expr) -> Expr:
    if _is_finite_number(factor) and factor:
        return 1 / factor
    base, exponent = factor.args if factor.is_Pow else (factor, S.One)
    return _power(base, _negative(exponent))


def _power(base: Expr, exponent: Expr) -> Expr:
    return base if exponent is S.One else Pow(base, exponent, evaluate=False)


def _cube_root(x: Expr) -> Expr:
    """sympy's own is complex below 0."""
    size = _power(sympy.Abs(x, evaluate=False), sympy.Rational(1, 3))
    return _join(Mul, sympy.sign(x, evaluate=False), size)


def _logarithm(x: Expr, base: int) -> Expr:
    return _join(Mul, sympy.log(x, evaluate=False), _reciprocal(sympy.log(base)))


def _from_c99(name: str, x: Expr) -> Expr:
    """log(1 + x) and exp(x) - 1 would lose the digits that these are there to keep."""
    from sympy.codegen import cfunctions

    return getattr(cfunctions, name)(x, evaluate=False)


# The operators that are not sympy's function of the same name.
_OPERATORS: dict[str, Callable[..., Expr]] = {
    "add": lambda a, b: _join(Add, a, b),
    "sub": lambda a, b: _join(Add, a, _negative(b)),
    "mul": lambda a, b: _join(Mul, a, b),
    "div": lambda a, b: _join(Mul, a, *map(_reciprocal, Mul.make_args(b))),
    "neg": _negative,
    "pow": _power,
    "sqrt": lambda x: _power(x, S.Half),
    "cbrt": _cube_root,
    "log10": lambda x: _logarithm(x, 10),
    "log2": lambda x: _logarithm(x, 2),
    "log1p": lambda x: _from_c99("log1p", x),
    "expm1": lambda x: _from_c99("expm1", x),
    "min": _unevaluated(sympy.Min),
    "max": _unevaluated(sympy.Max),
    "abs": _unevaluated(sympy.Abs),
}
