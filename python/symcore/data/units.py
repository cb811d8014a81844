"""The units of columns, and those that they give to a formula's constants."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from symcore import _core
from symcore.data.unit_text import PURE, parse_unit, registry
from symcore.expression import Expression

Powers = Mapping[str, float]
Row = list[float] | None

HEADER = re.compile(r"(?P<name>.*\S)(?P<space>\s*)\[(?P<unit>[^][]*)\]")
_IN_ROUND_BRACKETS = re.compile(r"(?P<name>.*\S)(?P<space>\s*)\((?P<unit>([^()]|\([^()]*\))*)\)")
_FUNCTION = re.compile(r"(?i:log|ln|lg)(10|2)?(?![a-z])|(sqrt|exp|sin|cos|tan)$")  # of a quantity
_SCALE = "scale"  # the logarithm of a unit's size in SI, which adds up as a power does


@dataclass(frozen=True)
class Units:
    """As the user wrote them. None is a unit that is not known, and so is one like `a.u.`."""

    columns: tuple[str | None, ...]
    target: str | None = None

    def dimensions(self) -> tuple[list[Row], Row]:
        return self._rows(lambda unit: dict(unit.dimensionality))[1:]

    def of_numbers(self, formula: Expression) -> list[str] | None:
        """The units of its fitted numbers: in terms of the user's own units if that can be done.
        One that cannot be known is empty."""
        for powers in (_as_written, _in_base_units, _dimension_in_base_units):
            axes, columns, target = self._rows(powers)
            fits = len(axes) <= _core.MOST_BASE_UNITS
            if fits and (found := _core.units_of_numbers(formula, columns, target)) is not None:
                return [
                    "" if math.isnan(each[0]) else _write(dict(zip(axes, each, strict=False)))
                    for each in found
                ]
        return None

    def _rows(self, powers: Callable[[Any], Powers]) -> tuple[list[str], list[Row], Row]:
        units = (
            None if text is None else parse_unit(text) for text in (*self.columns, self.target)
        )
        each = [None if unit is None else powers(unit) for unit in units]
        axes = list(dict.fromkeys(axis for unit in each for axis in unit or ()))
        *columns, target = (
            None if unit is None else [float(unit.get(axis, 0)) for axis in axes] for unit in each
        )
        return axes, columns, target


def read_header(header: str) -> tuple[str, str | None]:
    """The name without a unit in square brackets, and the unit if it can be read. One in round
    brackets stays in the name, and must be plain, since `f(t)` and `mass (dry)` hold none."""
    if parts := HEADER.fullmatch(header):
        name, unit = parts["name"], parts["unit"].strip()
        is_unit = is_readable(unit) and bool(parts["space"] or not unit.isdigit())  # not x[1]
        variable = name if is_unit or parts["space"] else header
    elif parts := _IN_ROUND_BRACKETS.fullmatch(header):
        name, unit, variable = parts["name"], parts["unit"].strip(), header
        are_letters = len(name + unit) == 2 and unit != "s"
        is_call = not parts["space"] and (are_letters or _FUNCTION.match(name))
        is_unit = not is_call and (unit == "-" or looks_like_unit(unit))
    else:
        return header, None
    if unit in ("C", "F") and re.search(r"(?i:temp)|^T(?![a-z])", name):
        unit = f"°{unit}"  # and not coulombs or farads
    return variable, unit if is_unit and not _FUNCTION.match(name) else None


def looks_like_unit(text: str) -> bool:
    """A few letters are units to pint, but far more often names."""
    return text not in (*PURE, *"abcektuLPRT") and is_readable(text)


def is_readable(text: str) -> bool:
    try:
        parse_unit(text)
    except ValueError:
        return False
    return True


def spell_out(text: str | None) -> str:
    """In whole words, so that the user can see what was understood."""
    unit = None if text is None else parse_unit(text)
    if unit is None:
        return "unknown"
    words = _write({name.removeprefix("delta_"): power for name, power in (1 * unit).unit_items()})
    return "a pure number" if words == "1" else words


def _as_written(unit: Any) -> Powers:
    return {registry().get_symbol(name): power for name, power in (1 * unit).unit_items()}


def _dimension_in_base_units(unit: Any) -> Powers:
    return _as_written(registry().get_base_units(unit, check_nonmult=False)[1])


def _in_base_units(unit: Any) -> Powers:
    size = registry().get_base_units(unit, check_nonmult=False)[0]
    return {**_dimension_in_base_units(unit), _SCALE: math.log(size)}


def _write(powers: dict[str, float]) -> str:
    size = math.exp(powers.pop(_SCALE, 0))

    def part(name: str, power: float) -> str:
        return name if math.isclose(abs(power), 1) else f"{name}^{abs(power):.6g}"

    above = [part(name, power) for name, power in powers.items() if power > 1e-9]
    below = [part(name, power) for name, power in powers.items() if power < -1e-9]
    if not math.isclose(size, 1):
        above.insert(0, f"{size:.6g}")
    return "/".join(["*".join(above) or "1", *below])
