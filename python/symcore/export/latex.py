"""Formulas as LaTeX, which needs amsmath, and booktabs for a table."""

from __future__ import annotations

from symcore.export.names import GREEK, as_symbol, printable
from symcore.export.typeset import Notation, typeset
from symcore.expression import Expression
from symcore.result.front import Front

_PATTERNS = {
    "pi": r"\pi",
    "number": "%s",
    "scientific": r"%s \cdot 10^{%s}",
    "brackets": r"\left(%s\right)",
    "call": "%s{%s}",
    "comma": "%s, %s",
    "neg": "-%s",
    "add": "%s + %s",
    "sub": "%s - %s",
    "mul": "%s %s",
    "dot": r"%s \cdot %s",
    "div": r"\frac{%s}{%s}",
    "slash": "%s/%s",
    "pow": "%s^{%s}",
    "sqrt": r"\sqrt{%s}",
    "cbrt": r"\sqrt[3]{%s}",
    "abs": r"\left|%s\right|",
}
_FUNCTIONS = {
    **{name: name for name in ("exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh")},
    "min": "min",
    "max": "max",
    **{f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan")},
    **{f"log{base}": f"log_{{{base}}}" for base in (2, 10)},
}
_LETTERS = {letter: f"\\{name}" for name, letter in GREEK.items()}
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    # pdflatex has Greek letters in maths alone.
    | {letter: rf"\ensuremath{{{command}}}" for letter, command in _LETTERS.items()}
)


def to_latex(rounded: Expression) -> str:
    return typeset(rounded, Notation(_name, _function, _PATTERNS))


def to_latex_table(front: Front, target: str, digits: int | None) -> str:
    rows = [
        rf"${_name(target)} = {to_latex(each.rounded(digits))}$"
        rf" & {each.expression.complexity} & {each.loss:.3g} & {each.r2:z.6f} \\"
        for each in front.equations
    ]
    head = [r"\begin{tabular}{lrrr}", r"\toprule", r"Formula & Size & Loss & $R^2$ \\", r"\midrule"]
    return "\n".join([*head, *rows, r"\bottomrule", r"\end{tabular}"])


def _name(name: str) -> str:
    if (symbol := as_symbol(name)) is None:
        return rf"\text{{{printable(name).translate(_ESCAPES)}}}"
    letter, subscript = _LETTERS.get(symbol[0], symbol[0]), symbol[1]
    return f"{letter}_{{{subscript}}}" if subscript else letter


def _function(operator: str) -> str:
    return "\\" + _FUNCTIONS.get(operator, f"operatorname{{{operator}}}")
