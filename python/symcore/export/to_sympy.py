"""Formulas as sympy expressions, and through them as LaTeX. No text is ever evaluated.

Sums and products are flat and in sympy's order, so that they equal those that a user writes.
Nothing else is simplified: sympy would split exp(x - 800.0) into factors that no double holds,
work out 9**9**9 in full, and load its tensor algebra for the first sum.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from functools import cmp_to_key
from typing import Any

import numpy as np
import sympy
from sympy import Add, Expr, Mul, Pow, S
from sympy.core.alphabets import greeks

from symcore.export.names import as_latex_text
from symcore.export.walk import fold, numpy_operator
from symcore.expression import Expression
from symcore.front import Front

FLOAT_DIGITS = 17  # enough for any double
SHOWN_DIGITS = 12  # at the most


def to_sympy(expression: Expression, digits: int = FLOAT_DIGITS) -> Expr:
    """A part with no variable and no finite value is oo, -oo or nan, as it is in `predict`."""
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
            number = sympy.Integer(size) if exact else sympy.Float(repr(size), digits)
            return number, np.float64(size)
        operands, values = zip(*parts, strict=True)
        value = None if None in values else numpy_operator(kind)(*values)
        if value is not None and not np.isfinite(value):
            return sympy.Float(float(value)), value
        build = _OPERATORS.get(kind) or _unevaluated(getattr(sympy, kind))
        return build(*operands), value

    with np.errstate(all="ignore"):
        return fold(expression, make)[0]


def to_latex(rounded: Expression) -> str:
    variables = rounded.variables
    names = {sympy.Symbol(variables[k]): _latex_name(variables[k]) for k in rounded._columns()}
    return str(sympy.latex(to_sympy(rounded, SHOWN_DIGITS), symbol_names=names, min=-4, max=6))


def to_latex_table(front: Front, target: str, digits: int | None) -> str:
    rows = [
        rf"${_latex_name(target)} = {to_latex(each.rounded(digits))}$"
        rf" & {each.expression.complexity} & {each.loss:.3g} & {each.r2:z.6f} \\"
        for each in front.equations
    ]
    head = [r"\begin{tabular}{lrrr}", r"\toprule", r"Formula & Size & Loss & $R^2$ \\", r"\midrule"]
    return "\n".join([*head, *rows, r"\bottomrule", r"\end{tabular}"])


def _latex_name(name: str) -> str:
    """A letter with a subscript is set as maths, and any other name as text. Left to itself, sympy
    would set Tabs as |T|."""
    parts = re.fullmatch(r"([A-Za-z]+)(?:([0-9]+)|_([A-Za-z][A-Za-z0-9]*))?", name)
    if parts is None or name == "pi" or (len(parts[1]) > 1 and parts[1] not in greeks):
        return as_latex_text(name)
    letter, subscript = sympy.latex(sympy.Symbol(parts[1])), parts[2] or parts[3]
    return f"{letter}_{{{subscript}}}" if subscript else str(letter)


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
    "min": _unevaluated(sympy.Min),
    "max": _unevaluated(sympy.Max),
    "abs": _unevaluated(sympy.Abs),
}
