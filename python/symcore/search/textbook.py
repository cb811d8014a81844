"""The curves that handbooks name, as models for the engine. docs/reference.md has the format."""

from __future__ import annotations

import csv
import functools
import io
import math
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

from symcore import _core
from symcore.expression import Expression

BUILT_IN = Path(__file__).with_name("textbook.csv")
VARIABLES = ["x", "z"]
UNUSED = "unused column"
BASELINE = "baseline"
OWN_SHARE = 4.0  # of a user's curve that states none: that of the commonest
MOST_CURVES = 500


@dataclass(frozen=True)
class Curve:
    name: str
    formula: str
    positive: tuple[str, ...]
    share: float

    def written(self, columns: int) -> list[tuple[Expression, list[_core.Constant]]]:
        """In each way in which its variables may be a table's columns."""
        body, holes = _core.parse_template(self.formula, VARIABLES, [])
        used = [VARIABLES[k] for k in body._columns() if k < len(VARIABLES)]
        names = body.variables[len(VARIABLES) :]
        if holes or not used or not set(self.positive) <= set(names):
            raise ValueError(
                "it must be a formula in x, or x and z, with no unknown function, and `positive`"
                " must list its constants"
            )
        constants = [
            _core.Constant(
                [math.nan], (0 if name in self.positive else -math.inf, math.inf), name=name
            )
            for name in names
        ]
        body = _core.substitute(body, {}, [*used, *names])
        orders = sorted({*permutations([*used, ""][:columns])}) if len(used) <= columns else []
        return [
            (_core.substitute(body, {}, [*(each or UNUSED for each in order), *names]), constants)
            for order in orders
        ]


def textbook_for(choice: bool | str, columns: int) -> list[_core.Model]:
    """The built-in curves, after those of any file that `choice` names."""
    if choice is False or columns > len(VARIABLES):
        return []
    if choice is True:
        return _models("", columns)
    try:
        return _models(Path(choice).read_text("utf-8-sig"), columns)
    except (ValueError, csv.Error) as error:
        raise ValueError(f"in the textbook {choice}: {error}") from None


@functools.lru_cache(4)
def _models(own: str, columns: int) -> list[_core.Model]:
    curves = (_read(own) if own else []) + _read(BUILT_IN.read_text("utf-8"))
    ways = []
    for curve in curves:
        try:
            ways.append(curve.written(columns))
        except ValueError as error:
            raise ValueError(f"the curve {curve.name!r}: {error}") from None
    total = sum(curve.share for curve, own in zip(curves, ways, strict=True) if own)
    return [
        _core.Model(formula, constants, curve.name, curve.share / total / len(own))
        for curve, own in zip(curves, ways, strict=True)
        for formula, constants in own
    ]


def _read(text: str) -> list[Curve]:
    rows = csv.DictReader(io.StringIO(text), skipinitialspace=True, restval="")
    if not {"name", "formula"} <= set(rows.fieldnames or ()):
        raise ValueError("its first line must name the columns `name` and `formula`, with commas")
    curves = []
    for row in rows:
        if not any(row.values()):
            continue
        name, formula = row["name"].strip(), row["formula"]
        share, baseline = (
            float(row.get("share") or OWN_SHARE),
            row.get(BASELINE, "").strip().lower(),
        )
        if None in row or not name or not 0 < share < math.inf or baseline not in ("yes", "no", ""):
            raise ValueError(
                f"line {rows.line_num} needs a name, quotes around a formula with a comma, a share"
                " above 0, and yes or no as its baseline"
            )
        positive = tuple(row.get("positive", "").split())
        if baseline == "yes":
            curves.append(Curve(name, formula, positive, share / 2))
            name, formula, share = f"{name} on a baseline", f"{formula} + {BASELINE}", share / 2
        curves.append(Curve(name, formula, positive, share))
        if len(curves) > MOST_CURVES:
            raise ValueError(f"it passes the limit of {MOST_CURVES} curves")
    return curves
