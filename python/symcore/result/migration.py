"""Brings the content of an earlier model file up to date, in place.

What is malformed is left as it is, for the checks of the present version to name.
"""

from __future__ import annotations

import math
from contextlib import suppress
from typing import Any

from symcore.result.noise import NAMES

_MALFORMED = (LookupError, TypeError, AttributeError, ValueError, ArithmeticError)


def from_version_1(content: Any) -> None:
    with suppress(*_MALFORMED):
        without = content["options"]["settings"]["without"]
        without[:] = [part for part in without if part not in ("lookahead", "shapes")]
    with suppress(*_MALFORMED):
        for front in content["fronts"]:
            for equation in front["equations"] + front["alternatives"]:
                _name_noise(equation["estimates"]["loss"])
            _weigh(front["alternatives"])


def _name_noise(noise: Any) -> None:
    loss = noise.pop("tails", None) or {0.5: "poisson", 1: "relative"}.get(
        noise["power"], "squared"
    )
    noise["name"] = NAMES.get(loss, loss)


def _weigh(alternatives: Any) -> None:
    """Their weights were shared out by their lengths alone."""
    lengths = [float(each["description_length"]) for each in alternatives]
    least = min(lengths)
    odds = [math.exp(least - length) for length in lengths]
    total = sum(odds)
    for each, own in zip(alternatives, odds, strict=True):
        each["weight"] = own / total
