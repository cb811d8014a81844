"""What the transformer reads of a table."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from symcore.arrays import Array
from symcore.neural.tokens import encode_numbers

EXTRA_NUMBERS = 2
"""Beside its variables, each point holds the target, and what a power law leaves of it."""

RIDGE = 1e-6


def encode_tables(tables: Sequence[tuple[Array, Array]], variables: int) -> Tensor:
    """P1000 tokens of shape (tables, 1 + rows, variables + EXTRA_NUMBERS, 3).

    The tables, each an (X, y) with the same number of rows, may have up to `variables` columns.
    Columns are scaled and never shifted, so their units do not matter. The model's job is the shape
    of the law, so it is handed the easy part: the first row holds the exponents of the best power
    law and how far the target strays from it, and every other row ends with its own deviation.
    """
    rows = len(tables[0][1])
    padded = np.full((len(tables), rows, variables + 1), np.nan)
    for table, (X, y) in zip(padded, tables, strict=True):
        table[:, : X.shape[1]] = X
        table[:, -1] = y
    values = torch.from_numpy(padded)

    logs = values.abs().log().nan_to_num(nan=torch.nan, neginf=torch.nan)
    centres = logs.nanmean(dim=1, keepdim=True).nan_to_num(0.0)
    logs = (logs - centres).nan_to_num(0.0)
    inputs, target = logs[..., :-1], logs[..., -1:]

    gram = inputs.mT @ inputs + RIDGE * torch.eye(variables)
    exponents = torch.linalg.solve(gram, inputs.mT @ target)
    deviations = target - inputs @ exponents
    spread = deviations.square().mean(dim=1, keepdim=True).sqrt()

    absent = values[:, :1, :-1].isnan()
    summary = torch.cat([exponents.mT.masked_fill(absent, torch.nan), spread, spread], dim=-1)
    points = torch.cat([values / centres.exp(), deviations / (spread + RIDGE)], dim=-1)
    return encode_numbers(torch.cat([summary, points], dim=1).float())
