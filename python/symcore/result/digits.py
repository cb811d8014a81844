"""How many digits of each constant are shown: what is printed is what runs."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from symcore.data.arrays import Array

USUAL_DIGITS = 6  # where the error is unknown
MOST_DIGITS = 10  # that an error alone asks for
LONGEST_WHOLE = 4  # digits that are all shown, so that 200 is not 2e+02


def count_digits(value: float, error: float) -> int:
    """Down to the first digit of the error, or the second if that is 1."""
    if not (math.isfinite(error) and error > 0 and value != 0):
        return MOST_DIGITS if error == 0 else USUAL_DIGITS
    whole = 1 + math.floor(math.log10(abs(value)))
    digits = whole - math.floor(math.log10(error) - math.log10(2))
    return min(max(digits, whole if whole <= LONGEST_WHOLE else 1, 1), MOST_DIGITS)


def enough_digits(values: Array, errors: Array, stray: Callable[[Array], float]) -> list[int]:
    """Those that the errors allow, and then more until the rounded constants still give the fit.
    `stray` says how far other constants take the formula from it, where 1 is too far."""
    digits = list(map(count_digits, values, errors))
    places = np.arange(len(values))
    while stray(rounded := _round(values, digits)) > 1 and (rounded != values).any():
        alone = np.array(
            [
                stray(np.where(places == k, rounded, values)) if rounded[k] != values[k] else -1
                for k in places
            ]
        )
        for k in np.flatnonzero(alone >= min(alone.max(), 1)):
            digits[k] += 1
    return digits


def format_measurement(value: float, error: float, with_error: bool = True) -> str:
    text = f"{value:#.{count_digits(value, error)}g}".replace(".e", "e").removesuffix(".")
    if not with_error:
        return text
    return f"{text} ± {error:.2g}" if math.isfinite(error) else f"{text} (not determined)"


def _round(values: Array, digits: list[int]) -> Array:
    return np.array([float(f"{v:.{count}g}") for v, count in zip(values, digits, strict=True)])
