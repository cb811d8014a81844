"""Lays a formula out as mathematics, in the order in which it is printed, for any notation."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from symcore.export.walk import fold
from symcore.expression import Expression

_SUM, _PRODUCT, _POWER, _ATOM = range(4)


@dataclass(frozen=True)
class Notation:
    name: Callable[[str], str]  # of a variable
    function: Callable[[str], str]  # of an operator that has no sign
    patterns: Mapping[str, str]  # with a %s for each part


class _Part(NamedTuple):
    markup: str
    binding: int = _ATOM
    starts_with_number: bool = False  # so that it needs a dot as a later factor
    slashed: str | None = None  # of a fraction, for an exponent


def typeset(formula: Expression, notation: Notation) -> str:
    """Fitted numbers have the digits that they have in `formula`, which is best rounded."""
    variables, setter = formula.variables, _Typesetter(notation)

    def make(kind: str, *parts: Any) -> _Part:
        if kind == "variable":
            return _Part(notation.name(variables[parts[0]]))
        if kind == "pi":
            return _Part(notation.patterns["pi"])
        if kind == "number":
            return setter.number(*parts)
        return setter.unary(kind, *parts) if len(parts) == 1 else setter.binary(kind, *parts)

    return fold(formula, make).markup


class _Typesetter:
    def __init__(self, notation: Notation) -> None:
        self._notation = notation

    def number(self, value: float) -> _Part:
        text = repr(value).removesuffix(".0")
        if value >= 1e5 and text.endswith("0"):
            text = np.format_float_scientific(float(text), trim="-")
        digits, _, power = text.partition("e")
        if not power:
            return _Part(self._set("number", digits), _ATOM, True)
        size = self._set("number", str(abs(int(power))))
        exponent = self._set("neg", size) if int(power) < 0 else size
        return _Part(self._set("scientific", digits, exponent), _PRODUCT, True)

    def unary(self, kind: str, a: _Part) -> _Part:
        if kind == "neg":
            return _Part(self._set("neg", self._within(a, _PRODUCT)), _PRODUCT, True)
        if kind in self._notation.patterns:
            return _Part(self._set(kind, a.markup), _POWER)
        return self._call(kind, a.markup)

    def binary(self, kind: str, a: _Part, b: _Part) -> _Part:
        left, right = self._within(a, _PRODUCT), self._within(b, _PRODUCT)
        if kind in ("add", "sub"):
            return _Part(self._set(kind, a.markup, right), _SUM)
        if kind == "mul":
            markup = self._set("dot" if b.starts_with_number else "mul", left, right)
            return _Part(markup, _PRODUCT, a.starts_with_number)
        if kind == "div":
            slashed = self._set("slash", left, self._within(b, _POWER))
            return _Part(self._set("div", a.markup, b.markup), _PRODUCT, True, slashed)
        if kind == "pow":
            markup = self._set("pow", self._within(a, _ATOM), b.slashed or b.markup)
            return _Part(markup, _POWER, a.starts_with_number)
        return self._call(kind, self._set("comma", a.markup, b.markup))

    def _call(self, kind: str, operands: str) -> _Part:
        name = self._notation.function(kind)
        return _Part(self._set("call", name, self._set("brackets", operands)), _POWER)

    def _within(self, part: _Part, least: int) -> str:
        return part.markup if part.binding >= least else self._set("brackets", part.markup)

    def _set(self, pattern: str, *parts: str) -> str:
        return self._notation.patterns[pattern] % parts
