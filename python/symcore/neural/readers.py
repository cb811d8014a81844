"""The two ways in which a table becomes the encoder's input. Both read numbers as P1000 tokens.

A reader returns one vector for each column that is present, and perhaps more after them.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from symcore import _core
from symcore.neural import numbers


def feed_forward(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


class NumberEmbedding(nn.Module):
    """The sum of three tokens' embeddings, beside two smooth functions of the number they spell.

    Without those, a small model spends most of its training on the order of a thousand mantissas.
    """

    def __init__(self, learned: int) -> None:
        super().__init__()
        kinds = (numbers.SIGNS, numbers.MANTISSAS, numbers.EXPONENTS)
        self.tables = nn.ParameterList(torch.zeros(count, learned) for count in kinds)
        self.width = learned + 2

    def forward(self, values: Tensor) -> Tensor:  # (..., numbers) to (..., numbers * width)
        tokens = numbers.encode_numbers(values)
        signs, mantissas, exponents = (
            table.index_select(0, ids.flatten())
            for table, ids in zip(self.tables, tokens, strict=True)
        )
        learned = (signs + mantissas + exponents).view(*values.shape[:-1], -1)
        value = numbers.decode_numbers(tokens)
        size = (40 * value.abs()).log1p().copysign(value) / 2
        return torch.cat([learned, (2 * value).clamp(-5, 5), size], dim=-1)


class PortraitReader(nn.Module):
    """Reads (tables, columns, traits), as cpp/neural/portrait.hpp draws them."""

    PAIR_WIDTH = 16

    def __init__(self, width: int) -> None:
        super().__init__()
        self.numbers = NumberEmbedding(learned=1)
        self.pair = feed_forward(_core.PAIR_TRAITS * self.numbers.width, 64, self.PAIR_WIDTH)
        own, pairs = _core.COLUMN_TRAITS * self.numbers.width, _core.PORTRAIT_COLUMNS + 1
        self.column = feed_forward(own + pairs * self.PAIR_WIDTH, 3 * width, width)

    @staticmethod
    def count_columns(portraits: Tensor) -> Tensor:
        return portraits[..., 0].isfinite().sum(dim=1)

    def forward(self, portraits: Tensor, columns: int) -> Tensor:
        own = portraits[:, :columns, : _core.COLUMN_TRAITS]
        pairs = portraits[:, :columns, _core.COLUMN_TRAITS :].view(
            len(own), columns, -1, _core.PAIR_TRAITS
        )
        pairs = pairs[:, :, :columns]
        ties = self.pair(self.numbers(pairs)) * pairs[..., :1].isfinite()
        padded = functional.pad(ties, (0, 0, 0, _core.PORTRAIT_COLUMNS - columns)).flatten(2)
        vectors: Tensor = self.column(torch.cat([self.numbers(own), padded, ties.sum(2)], dim=-1))
        return vectors


class PointReader(nn.Module):
    """Reads (tables, rows, columns + 1), after Kamienny et al. (2022). The target is last, absent
    columns are NaN, and each point becomes one vector."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.numbers = NumberEmbedding(learned=8)
        inputs = (_core.PORTRAIT_COLUMNS + 1) * self.numbers.width
        self.point = feed_forward(inputs, 2 * width, width)

    @staticmethod
    def count_columns(points: Tensor) -> Tensor:
        return points[:, 0, :-1].isfinite().sum(dim=1)

    def forward(self, points: Tensor, columns: int) -> Tensor:
        return functional.pad(self.point(self.numbers(points)), (0, 0, columns, 0))
