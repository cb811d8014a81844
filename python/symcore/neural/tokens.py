"""Numbers as P1000 tokens (Charton, 2021), and formulas as token ids."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor

LARGEST_EXPONENT = 12
"""Columns are scaled before they are read, so sizes beyond 1e12 and 1e-12 are clipped."""

SIGNS = 3  # plus, minus, and absent
MANTISSAS = 1000
EXPONENTS = 2 * LARGEST_EXPONENT + 1
ABSENT = 2


def encode_numbers(values: Tensor) -> Tensor:
    """Each number as a sign, a three-digit mantissa and an exponent, on a new last axis.

    3.14159 becomes (0, 314, 12): the exponent token counts from -LARGEST_EXPONENT, and is that of
    the leading digit. Zero has mantissa 0, and NaN stands for a column that is absent.
    """
    size = values.abs().nan_to_num(0.0).clamp(max=9.99 * 10.0**LARGEST_EXPONENT)
    # A mantissa that would round up to 1000 belongs to the next exponent.
    exponent = (size / 0.9995).log10().floor().clamp(min=-LARGEST_EXPONENT)
    mantissa = (size * 10.0 ** (2 - exponent)).round().clamp(max=MANTISSAS - 1)
    sign = torch.where(values.isnan(), ABSENT, values < 0)
    return torch.stack([sign, mantissa.long(), exponent.long() + LARGEST_EXPONENT], dim=-1)


def decode_numbers(tokens: Tensor) -> Tensor:
    """The numbers that `encode_numbers` spelled, to three digits; 0 where one is absent."""
    sign, mantissa, exponent = tokens.unbind(-1)
    size = mantissa * 10.0 ** (exponent - LARGEST_EXPONENT - 2)
    return torch.where(sign == 1, -size, size)


class Vocabulary:
    """The tokens of formulas. Id 0 is not one of them: it starts, ends and pads a formula."""

    END = 0

    def __init__(self, names: Sequence[str]) -> None:
        self.names = tuple(names)
        self._ids = {name: index for index, name in enumerate(names, start=1)}

    def __len__(self) -> int:
        return len(self.names) + 1

    def covers(self, formula: Iterable[str]) -> bool:
        return all(token in self._ids for token in formula)

    def encode(self, formulas: Sequence[Sequence[str]]) -> Tensor:
        """Ids of shape (formulas, longest + 1): each row ends with at least one END."""
        width = max(map(len, formulas)) + 1
        return torch.tensor(
            [
                [self._ids[token] for token in formula] + [self.END] * (width - len(formula))
                for formula in formulas
            ]
        )

    def decode(self, ids: Iterable[int]) -> list[str]:
        return [self.names[index - 1] for index in ids if index != self.END]
