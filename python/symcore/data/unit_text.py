"""Units as people spell them, put into the notation that pint reads."""

from __future__ import annotations

import functools
import re
from typing import Any

LONGEST_UNIT = 100
PURE = ("", "1", "-")

# What pint lacks; and what it would take for something else, as it takes Nm for a count of yarn.
DEFINITIONS = (
    "newton_meter = newton * meter = Nm",
    "solar_mass = 1.98841e30 * kilogram = M_sun = Msun = Msol = solMass",
    "solar_radius = 6.957e8 * meter = R_sun = Rsun = Rsol = solRad",
    "solar_luminosity = 3.828e26 * watt = L_sun = Lsun = Lsol = solLum",
    "earth_mass = 5.9722e24 * kilogram = M_earth = Mearth",
    "earth_radius = 6.3781e6 * meter = R_earth = Rearth",
    "jupiter_mass = 1.8981e27 * kilogram = M_jup = Mjup",
    "jupiter_radius = 7.1492e7 * meter = R_jup = Rjup",
    "jansky = 1e-26 * watt / meter**2 / hertz = Jy",
    "magnitude_of_light = 1 = mag",
    "parts_per_billion = 1e-9 = ppb",
)
_ARBITRARY = re.compile(r"(?i:a\.? ?u\.|a\. ?u|arb(\.|itrary)?( ?u(nits?|\.)?)?|unknown)|AU|\?")
_DIGITS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_RESPELLINGS = {
    r"\s+vs\.?\s.*": "",  # V vs. Ref.
    r"^(pH|OD|(?i:unitless|dimensionless|none))$": "dimensionless",
    r"(?i)\b(wt|vol|mol|at|mass)\.?[ -]?%|%\s*\(?(wt|vol|RH|[wv]/[wv])\.?\)?": "%",
    r"(?i:deg(?:rees?)?\.?[ _]?|[°º˚] ?)([CF])\b": r"deg\1",
    "℃": "degC",
    "℉": "degF",
    "°K": "K",
    "_?[☉⊙]": "_sun",
    r"\b(\w?)(Ohms?|Torr)\b": lambda parts: parts[1] + parts[2].lower(),
    r"\bK(g|m|Hz|Pa|J|W|N|V|ohm)\b": r"k\1",
    r"(Pa|Nm)s\b": r"\1 s",  # which are not plurals
    r"[\u2212\u2013]": "-",
    r"(?<=\w)\.(?=$|[\s/])": "",
    r"⁻?[⁰¹²³⁴-⁹]+": lambda parts: f"^{parts[0].translate(_DIGITS)} ",
    r"\^[{(]([-+]?\d+)[})]": r"^\1",
}
_FACTOR = r"((?:[^\W\d]++(?:2O)?|[%‰°]))(?:(?:\s*(?:\^|\*\*)\s*)?([-+]?\d++(?:\.\d+)?+))?"
_PRODUCT = re.compile(rf"{_FACTOR}(?:[\s·⋅.-]*+{_FACTOR})*+")
_RUN_TOGETHER = re.compile(r"([kmµμu]?(?:N|V|A|W|J|g|mol|ohm|Ω))(c?m|s|K)")


@functools.cache
def registry() -> Any:
    import pint

    units: Any = pint.UnitRegistry(on_redefinition="ignore")
    for definition in DEFINITIONS:
        units.define(definition)
    return units


@functools.lru_cache(1 << 14)
def parse_unit(text: str) -> Any:
    """pint's unit, or None for an arbitrary one. Factors that stand side by side belong together,
    so that J/kg K is J/(kg*K). With a star, J/kg*K is read as arithmetic has it."""
    # pint would work out a tower of powers, however long that takes.
    if len(text) > LONGEST_UNIT or re.search(r"\d[\s)]*(\*\*|\^|[⁰¹²³⁴-⁹])", text):
        raise ValueError(f"the unit {text[:LONGEST_UNIT]!r} is too long, or has a power of a power")
    if _ARBITRARY.fullmatch(plain := text.strip()):
        return None
    for pattern, spelling in _RESPELLINGS.items():
        plain = re.sub(pattern, spelling, plain)  # type: ignore[call-overload]
    try:
        plain = re.sub("^/", "1/", _PRODUCT.sub(_multiply, plain.replace(" per ", "/")))
        return registry().parse_units("" if plain in PURE else plain)
    except Exception as error:  # pint's tokenizer raises many kinds
        raise ValueError(f"cannot read the unit {text!r}; write it like 'kg*m/s^2'") from error


def _multiply(product: re.Match[str]) -> str:
    factors = re.findall(_FACTOR, product[0])
    return "(" + "*".join(f"{_known(word)}**{power or 1}" for word, power in factors) + ")"


def _known(word: str) -> str:
    """Instruments write Volt, and people Vs or kgm2, in which the power is of the last unit."""
    if word in registry():
        return word
    if parts := _RUN_TOGETHER.fullmatch(word):
        return "*".join(parts.groups())
    return word.lower() if len(word) > 3 else word
