"""Units as text, through pint."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from symcore import _core
from symcore.expression import Expression

Powers = Mapping[str, float]
Rows = tuple[list[list[float]], list[float] | None]

LONGEST_UNIT = 100
HEADER = re.compile(r"(.*\S)\s*\[([^][]*)\]")
_PURE = ("", "1", "-")
_SCALE = "scale"  # the logarithm of a unit's size in SI, which adds up as a power does


@dataclass(frozen=True)
class Units:
    columns: tuple[str, ...]
    target: str | None = None

    @classmethod
    def of(
        cls, given: Sequence[str] | Mapping[str, str], target: str | None, names: list[str]
    ) -> Units:
        """A column that a mapping leaves out is a pure number."""
        if isinstance(given, Mapping):
            if unknown := [name for name in given if name not in names]:
                raise ValueError(f"X_units names {unknown[0]!r}, which is not a column")
            given = [given.get(name, "") for name in names]
        if isinstance(given, str) or len(given) != len(names):
            raise ValueError(f"X_units must be a list with a unit for each of {len(names)} columns")
        units = cls(tuple(given), target)
        units.dimensions()
        return units

    def dimensions(self) -> Rows:
        return self._rows(lambda unit: dict(unit.dimensionality))[1]

    def of_numbers(self, formula: Expression) -> list[str] | None:
        """The units of its fitted numbers: in terms of the user's own units if that can be done."""
        for powers in (_as_written, _in_base_units, _dimension_in_base_units):
            axes, rows = self._rows(powers)
            found = len(axes) <= _core.MOST_BASE_UNITS and _core.units_of_numbers(formula, *rows)
            if isinstance(found, list):
                return [_write(dict(zip(axes, each, strict=False))) for each in found]
        return None

    def _rows(self, powers: Callable[[Any], Powers]) -> tuple[list[str], Rows]:
        each = [powers(_parse(text)) for text in (*self.columns, self.target or "")]
        axes = list(dict.fromkeys(axis for unit in each for axis in unit))
        *columns, target = ([float(unit.get(axis, 0)) for axis in axes] for unit in each)
        return axes, (columns, None if self.target is None else target)


def read_headers(headers: Sequence[str]) -> tuple[list[str], list[str] | None]:
    """The names and units in headers such as `mass [kg]`. Unless every such unit can be read, and
    the names are distinct, the headers are just names."""
    found = [HEADER.fullmatch(header) for header in headers]
    names = [parts[1] if parts else header for parts, header in zip(found, headers, strict=True)]
    units = [parts[2].strip() if parts else "" for parts in found]
    if all(unit in _PURE for unit in units) or len(set(names)) < len(names):
        return list(headers), None
    try:
        Units(tuple(units)).dimensions()
    except ValueError:
        return list(headers), None
    return names, units


def read_target(header: str) -> tuple[str, str | None]:
    """Its name, and its unit if it has one."""
    parts = HEADER.fullmatch(header)
    if parts and parts[2].strip() in _PURE:
        return parts[1], "1"
    (name,), units = read_headers([header])
    return name, None if units is None else units[0]


def is_unit(text: str) -> bool:
    try:
        _parse(text)
    except ValueError:
        return False
    return True


@functools.cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


def _parse(text: str) -> Any:
    if not isinstance(text, str):
        raise ValueError(f"a unit must be text, such as 'kg*m/s^2', not {text!r}")
    # pint would work out a tower of powers, however long that takes.
    if len(text) > LONGEST_UNIT or re.search(r"\d[\s)]*(\*\*|\^|[⁰¹²³⁴-⁹])", text):
        raise ValueError(f"the unit {text[:LONGEST_UNIT]!r} is too long, or has a power of a power")
    registry = _registry()
    try:
        return registry.parse_units("" if text.strip() in _PURE else text)
    except Exception as error:  # pint's tokenizer raises many kinds
        raise ValueError(f"cannot read the unit {text!r}; write it like 'kg*m/s^2'") from error


def _as_written(unit: Any) -> Powers:
    return {_registry().get_symbol(name): power for name, power in (1 * unit).unit_items()}


def _dimension_in_base_units(unit: Any) -> Powers:
    return _as_written(_registry().get_base_units(unit, check_nonmult=False)[1])


def _in_base_units(unit: Any) -> Powers:
    size = _registry().get_base_units(unit, check_nonmult=False)[0]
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
