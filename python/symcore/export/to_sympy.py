"""Formulas as sympy expressions, and through them as LaTeX. No text is ever evaluated."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from typing import Any

import sympy
from sympy.core.alphabets import greeks

from symcore.expression import Expression

FLOAT_DIGITS = 17  # enough for any double

# The operators whose sympy function is not the one of the same name.
_FUNCTIONS: dict[str, Callable[..., sympy.Expr]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "pow": operator.pow,
    "neg": operator.neg,
    "min": sympy.Min,
    "max": sympy.Max,
    "abs": sympy.Abs,
    "cbrt": lambda x: sympy.sign(x) * sympy.cbrt(sympy.Abs(x)),  # sympy's own is complex below 0
}

_LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
)


def to_sympy(expression: Expression) -> sympy.Expr:
    symbols = [sympy.Symbol(name) for name in expression.variables]

    def convert(kind: str, *parts: Any) -> sympy.Expr:
        if kind == "variable":
            return symbols[parts[0]]
        if kind == "pi":
            return sympy.pi
        if kind == "number":
            exact = isinstance(parts[0], int)
            return sympy.Integer(parts[0]) if exact else sympy.Float(repr(parts[0]), FLOAT_DIGITS)
        function = _FUNCTIONS.get(kind) or getattr(sympy, kind)
        return function(*(convert(*part) for part in parts))

    return convert(*expression._nested())


def to_latex(expression: Expression, precision: int) -> str:
    formula = to_sympy(expression)
    rounded = {number: sympy.Float(number, precision) for number in formula.atoms(sympy.Float)}
    names = {sympy.Symbol(name): _latex_name(name) for name in expression.variables}
    with sympy.evaluate(False):
        formula = formula.xreplace(rounded)
    return str(sympy.latex(formula, symbol_names=names))


def _latex_name(name: str) -> str:
    """A letter with a subscript is set as maths, and any other name as text. Left to itself, sympy
    would set Tabs as |T|."""
    parts = re.fullmatch(r"([A-Za-z]+)(?:([0-9]+)|_([A-Za-z][A-Za-z0-9]*))?", name)
    if parts is None or name == "pi" or (len(parts[1]) > 1 and parts[1] not in greeks):
        return rf"\text{{{name.translate(_LATEX_ESCAPES)}}}"
    letter, subscript = sympy.latex(sympy.Symbol(parts[1])), parts[2] or parts[3]
    return f"{letter}_{{{subscript}}}" if subscript else str(letter)
