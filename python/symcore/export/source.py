"""A formula as Python or C source that needs nothing of symcore, and as a NumPy function."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from symcore.data.arrays import Array
from symcore.data.frames import read_inputs
from symcore.data.labels import Labels
from symcore.export.walk import NOT_IN_NUMPY, NUMPY_NAMES, compute, numpy_operator
from symcore.expression import Expression

_INFIX = {"add": ("+", 1), "sub": ("-", 1), "mul": ("*", 2), "div": ("/", 2)}
_SIGN, _ATOM = 2, 3
_DEEPEST = 50  # operators inside each other, in one statement; C99 promises 63 brackets

_PYTHON = """\
import math

import numpy as np

"""
_PYTHON_FUNCTION = """
# {target}, from the columns of X:
{legend}
def {name}(X):
    x = np.asarray(X, dtype=float).T
    with np.errstate(all="ignore"):
{steps}        return {formula} + np.zeros_like(x[0])

"""
_C = """\
#include <math.h>

/* Unlike fmin and fmax, these keep a NaN. */
static inline double minimum(double a, double b) { return a < b ? a : a >= b ? b : a + b; }
static inline double maximum(double a, double b) { return a > b ? a : a <= b ? b : a + b; }
static inline double sign(double x) { return x > 0 ? 1 : x < 0 ? -1 : x; }
"""
_C_FUNCTION = """
// {target}, from:
{legend}
double {name}(const double *x) {{
    (void)x;
{steps}    return {formula};
}}
"""


@dataclass(frozen=True)
class _Language:
    preamble: str
    function: str
    step: str  # which gives a name to a part of the formula
    comment: str
    name_of: Callable[[str], str]  # an operator


def _numpy_name(operator: str) -> str:
    if operator in NOT_IN_NUMPY:
        return f"np.vectorize(math.{operator}, otypes=[float])"
    return "np." + NUMPY_NAMES.get(operator, operator)


def _c_name(operator: str) -> str:
    return {"abs": "fabs", "min": "minimum", "max": "maximum"}.get(operator, operator)


LANGUAGES = {
    "python": _Language(_PYTHON, _PYTHON_FUNCTION, "        {} = {}\n", "#", _numpy_name),
    "c": _Language(_C, _C_FUNCTION, "    const double {} = {};\n", "//", _c_name),
}


def to_source(formulas: Sequence[Expression], labels: Labels, language: str) -> str:
    """The function is `formula`, or for several targets `formula_0`, `formula_1`, ... The user's
    names stand in comments alone."""
    style = LANGUAGES[language]
    functions = [
        style.function.format(
            target=_quoted(target) + (f", where t is {labels.clock}" if labels.clock else ""),
            legend="\n".join(
                f"{style.comment}   x[{k}]: {_quoted(name)}"
                + (f", {labels.times[name]}" if name in labels.times else "")
                for k, name in enumerate(formula.variables)
            ),
            name="formula" if len(formulas) == 1 else f"formula_{number}",
            **_write(formula, style),
        )
        for number, (formula, target) in enumerate(zip(formulas, labels.targets, strict=True))
    ]
    return (style.preamble + "".join(functions)).rstrip() + "\n"


def to_numpy(formula: Expression, labels: Labels) -> Callable[[Any], Array]:
    from scipy import special

    names = formula.variables  # which end with any constants that vary by group
    headers = labels.headers and [*labels.headers, *names[len(labels.headers) :]]

    def operation(kind: str, *parts: Any) -> Any:
        return (getattr(special, kind) if kind in NOT_IN_NUMPY else numpy_operator(kind))(*parts)

    def function(X: Any) -> Array:
        """The formula on each row of X, computed by NumPy."""
        columns = read_inputs(X, names, headers, labels.times).T
        if len(columns) != len(formula.variables):
            raise ValueError(f"X must have a column for each of {formula.variables}")
        with np.errstate(all="ignore"):
            values = compute(formula, lambda k: columns[k], np.float64, operation)
            on_each_row: Array = values + np.zeros_like(columns[0])
        return on_each_row

    return function


def _quoted(name: str) -> str:
    """On one line, in ASCII, and with nothing that Python would take for an encoding."""
    return re.sub(r"(?<=coding)[:=]", lambda found: f"\\u{ord(found[0]):04x}", json.dumps(name))


class _Code(NamedTuple):
    text: str
    binding: int = _ATOM
    depth: int = 0

    def within(self, least: int) -> str:
        return self.text if self.binding >= least else f"({self.text})"


def _write(formula: Expression, style: _Language) -> dict[str, str]:
    """The `formula`, after any `steps` that keep it shallow enough for a compiler."""
    steps: list[str] = []

    def operation(kind: str, *parts: _Code) -> _Code:
        code = _operation(kind, parts, style)._replace(depth=1 + max(part.depth for part in parts))
        if code.depth < _DEEPEST:
            return code
        name = f"part{len(steps)}"
        steps.append(style.step.format(name, code.text))
        return _Code(name)

    whole = compute(formula, lambda k: _Code(f"x[{k}]"), lambda size: _Code(repr(size)), operation)
    return {"steps": "".join(steps), "formula": whole.text}


def _operation(kind: str, parts: Sequence[_Code], style: _Language) -> _Code:
    if kind == "neg":
        return _Code(f"-{parts[0].within(_ATOM)}", _SIGN)
    if kind in _INFIX:
        symbol, binding = _INFIX[kind]
        left, right = parts
        return _Code(f"{left.within(binding)} {symbol} {right.within(binding + 1)}", binding)
    return _Code(f"{style.name_of(kind)}({', '.join(part.text for part in parts)})")
