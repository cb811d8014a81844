"""Numbers as P1000 tokens (Charton, 2021)."""

from __future__ import annotations

import math
from typing import NamedTuple

import torch
from torch import Tensor

LARGEST_EXPONENT = 12
"""Sizes beyond 1e12 and 1e-12 are clipped."""

SIGNS = 3  # plus, minus, and absent
MANTISSAS = 1000
EXPONENTS = 2 * LARGEST_EXPONENT + 1
ABSENT = 2


class Numbers(NamedTuple):
    signs: Tensor
    mantissas: Tensor
    exponents: Tensor


def encode_numbers(values: Tensor) -> Numbers:
    """Each number as a sign, a three-digit mantissa and an exponent.

    3.14159 becomes (0, 314, 12): the exponent token counts from -LARGEST_EXPONENT, and is that of
    the leading digit. Zero has mantissa 0, and NaN stands for a number that is absent.
    """
    size = values.abs().nan_to_num(0.0).clamp(1e-30, 9.99 * 10.0**LARGEST_EXPONENT)
    # A mantissa that would round up to 1000 belongs to the next exponent.
    exponent = (size / 0.9995).log10().floor().clamp(min=-LARGEST_EXPONENT)
    mantissa = (size * _ten_to(2 - exponent)).round().clamp(max=MANTISSAS - 1)
    sign = torch.where(values.isnan(), ABSENT, values < 0)
    return Numbers(sign, mantissa.long(), exponent.long() + LARGEST_EXPONENT)


def decode_numbers(tokens: Numbers) -> Tensor:
    """The numbers that `encode_numbers` spelled, to three digits; 0 where one is absent."""
    size = tokens.mantissas * _ten_to(tokens.exponents - LARGEST_EXPONENT - 2)
    return torch.where(tokens.signs == 1, -size, size)


def _ten_to(powers: Tensor) -> Tensor:
    return (powers.float() * math.log(10)).exp()  # several times faster than pow
