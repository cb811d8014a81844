"""A formula as MathML, which browsers typeset with no script or font of ours."""

from __future__ import annotations

import re
import unicodedata
from typing import Any, NamedTuple

import numpy as np

from symcore.export.names import as_html
from symcore.export.walk import fold
from symcore.expression import Expression

_SUM, _PRODUCT, _POWER, _ATOM = range(4)
_MINUS, _TIMES = "<mo>&#x2212;</mo>", "<mo>&#xD7;</mo>"
_GAP = '<mspace width="0.17em"/>'


class _Part(NamedTuple):
    markup: str
    binding: int = _ATOM
    slashed: str | None = None  # of a fraction, for an exponent
    starts_with_number: bool = False

    def within(self, least: int) -> str:
        return self.markup if self.binding >= least else _brackets(self.markup)


def to_mathml(formula: Expression, target: str | None = None) -> str:
    """Fitted numbers have all the digits that they have in `formula`, which is best rounded."""
    variables = formula.variables

    def make(kind: str, *parts: Any) -> _Part:
        if kind == "variable":
            return _Part(_name(variables[parts[0]]))
        if kind == "pi":
            return _Part("<mi>&#x3C0;</mi>")
        return _number(parts[0]) if kind == "number" else _operation(kind, *parts)

    left = "" if target is None else f"{_name(target)}<mo>=</mo>"
    return f'<math displaystyle="true"><mrow>{left}{fold(formula, make).markup}</mrow></math>'


def _brackets(markup: str, marks: str = "()") -> str:
    return f"<mrow><mo>{marks[0]}</mo>{markup}<mo>{marks[1]}</mo></mrow>"


def _name(name: str) -> str:
    parts = re.fullmatch(r"([^\W\d_]+)(?:_?(\d+)|_([^\W_]+))?", name)
    if parts is None or name == "pi":
        return f"<mtext>{as_html(name)}</mtext>"
    stem, subscript = parts[1], parts[2] or parts[3]
    if stem.islower() or stem.istitle():
        case = "SMALL" if stem.islower() else "CAPITAL"
        try:
            stem = unicodedata.lookup(f"GREEK {case} LETTER {stem.upper().replace('MBD', 'MD')}")
        except KeyError:
            stem = parts[1]
    return (
        f"<msub><mi>{stem}</mi><mtext>{subscript}</mtext></msub>"
        if subscript
        else f"<mi>{stem}</mi>"
    )


def _number(value: float) -> _Part:
    text = f"{value:.12g}"
    if value >= 1e5 and text.endswith("0"):
        text = np.format_float_scientific(value, trim="-")
    digits, _, power = text.partition("e")
    if not power:
        return _Part(f"<mn>{digits}</mn>", starts_with_number=True)
    ten = f"<msup><mn>10</mn><mn>{str(int(power)).replace('-', '&#x2212;')}</mn></msup>"
    return _Part(f"<mrow><mn>{digits}</mn>{_TIMES}{ten}</mrow>", _PRODUCT, starts_with_number=True)


def _operation(kind: str, a: _Part, b: _Part | None = None) -> _Part:
    if b is None:
        if kind == "neg":
            return _Part(
                f"<mrow>{_MINUS}{a.within(_PRODUCT)}</mrow>", _PRODUCT, starts_with_number=True
            )
        marks = {
            "sqrt": "<msqrt>{}</msqrt>",
            "cbrt": "<mroot>{}<mn>3</mn></mroot>",
            "abs": _brackets("{}", "||"),
        }
        if kind in marks:
            return _Part(marks[kind].format(a.markup), _POWER)
        return _Part(f"<mrow><mi>{kind}</mi>{_brackets(a.markup)}</mrow>", _POWER)
    if kind in ("add", "sub"):
        sign = "<mo>+</mo>" if kind == "add" else _MINUS
        return _Part(f"<mrow>{a.markup}{sign}{b.within(_PRODUCT)}</mrow>", _SUM)
    if kind == "mul":
        between = "<mo>&#x22C5;</mo>" if b.starts_with_number else _GAP
        return _Part(
            f"<mrow>{a.within(_PRODUCT)}{between}{b.within(_PRODUCT)}</mrow>",
            _PRODUCT,
            None,
            a.starts_with_number,
        )
    if kind == "div":
        slashed = (
            f'<mrow>{a.within(_PRODUCT)}<mo lspace="0" rspace="0">/</mo>{b.within(_POWER)}</mrow>'
        )
        return _Part(f"<mfrac>{a.markup}{b.markup}</mfrac>", _PRODUCT, slashed, True)
    if kind == "pow":
        return _Part(
            f"<msup>{a.within(_ATOM)}{b.slashed or b.markup}</msup>",
            _POWER,
            None,
            a.starts_with_number,
        )
    return _Part(
        f"<mrow><mi>{kind}</mi>{_brackets(f'{a.markup}<mo>,</mo>{b.markup}')}</mrow>", _POWER
    )
