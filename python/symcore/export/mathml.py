"""A formula as MathML, which browsers typeset with no script or font of ours."""

from __future__ import annotations

from symcore.export.names import as_html, as_symbol
from symcore.export.typeset import Notation, typeset
from symcore.expression import Expression

_PATTERNS = {
    "pi": "<mi>&#x3C0;</mi>",
    "number": "<mn>%s</mn>",
    "scientific": "<mrow><mn>%s</mn><mo>&#xD7;</mo><msup><mn>10</mn>%s</msup></mrow>",
    "brackets": "<mrow><mo>(</mo>%s<mo>)</mo></mrow>",
    "call": "<mrow>%s%s</mrow>",
    "comma": "%s<mo>,</mo>%s",
    "neg": "<mrow><mo>&#x2212;</mo>%s</mrow>",
    "add": "<mrow>%s<mo>+</mo>%s</mrow>",
    "sub": "<mrow>%s<mo>&#x2212;</mo>%s</mrow>",
    "mul": '<mrow>%s<mspace width="0.17em"/>%s</mrow>',
    "dot": "<mrow>%s<mo>&#x22C5;</mo>%s</mrow>",
    "div": "<mfrac>%s%s</mfrac>",
    "slash": '<mrow>%s<mo lspace="0" rspace="0">/</mo>%s</mrow>',
    "pow": "<msup>%s%s</msup>",
    "sqrt": "<msqrt>%s</msqrt>",
    "cbrt": "<mroot>%s<mn>3</mn></mroot>",
    "abs": "<mrow><mo>|</mo>%s<mo>|</mo></mrow>",
}


def to_mathml(formula: Expression, target: str | None = None) -> str:
    left = "" if target is None else f"{_name(target)}<mo>=</mo>"
    right = typeset(formula, Notation(_name, "<mi>{}</mi>".format, _PATTERNS))
    return f'<math displaystyle="true"><mrow>{left}{right}</mrow></math>'


def _name(name: str) -> str:
    if (symbol := as_symbol(name)) is None:
        return f"<mtext>{as_html(name)}</mtext>"
    letter, subscript = f"<mi>{symbol[0]}</mi>", symbol[1]
    return f"<msub>{letter}<mtext>{subscript}</mtext></msub>" if subscript else letter
