"""Numbers that stand for a missing value, such as -99.99."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

import numpy as np

from symcore.data.arrays import Array

VAST = 1e20
FAR = 10  # the least gap between a code and the measurements, in their steps or their range

# Nines; or the vast numbers with which instruments and netCDF mark an overflow or a gap.
_CODE = re.compile(r"-?(0\.)?9\.?9+(\.9+)?|-?(9\.9\d*|1)e\+(20|3\d)")


def blank_codes(values: Array, name: str, codes: Sequence[float] | None) -> Iterator[str]:
    """Puts NaN in place of the `codes`, or of those that it finds. Gives a note on each."""
    for code in _find_codes(values) if codes is None else codes:
        found = np.isclose(values, code, rtol=1e-7, atol=0)
        if found.any():
            values[found] = np.nan
            yield (
                f"Took {code:.9g} in {name!r} for a missing value, in {found.sum():,} of its rows;"
                " see --missing."
            )


def _find_codes(values: Array) -> Iterator[float]:
    """From each end of the column inwards, as the caller blanks them."""
    for extreme in (np.fmin, np.fmax):
        while _is_code(code := extreme.reduce(values), values):
            yield code


def _is_code(code: float, values: Array) -> bool:
    if not _CODE.fullmatch(text := f"{code:.7g}"):
        return False
    rest = np.unique(values[(values != code) & ~np.isnan(values)])
    is_plain = abs(code) < VAST and text.count("9") < (3 if code < 0 else 4)  # as 9.99 is
    if len(rest) < 2 or (is_plain and (values == code).sum() < 2):
        return False
    gap, spread = np.abs(rest - code).min(), rest[-1] - rest[0]
    if code < 0 <= rest[0]:  # the sign alone sets it apart, unless the column steps down to it
        return bool(gap > min(FAR * spread / len(rest), spread))
    is_outwards = abs(code) > np.abs(rest).max() * (1 if abs(code) < VAST else VAST**0.5)
    return bool(is_outwards and gap > (1 if code < 0 < rest[-1] else FAR) * spread)
