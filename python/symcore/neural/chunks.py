"""The samples of a table that the transformer reads."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
import torch
from torch import Tensor

from symcore import _core
from symcore.data.arrays import Array, Dataset
from symcore.neural.vocabulary import Tokens
from symcore.settings import Settings

RANKED_ROWS = 2000  # enough to rank a wide table's columns


@dataclass(frozen=True)
class Chunks:
    tables: Tensor
    columns: list[list[int]]  # for each chunk, the table's column behind each of the model's

    def to_table(self, tokens: Tokens, chunk: int) -> Tokens:
        return _renumber(tokens, dict(enumerate(self.columns[chunk])))

    def to_model(self, tokens: Tokens, chunk: int) -> Tokens:
        """The model's own spelling, or none at all if it does not read one of the variables."""
        places = {column: place for place, column in enumerate(self.columns[chunk])}
        renumbered = _renumber(tokens, places)
        return renumbered if "?" in renumbered else _core.respell(renumbered, len(places)) or ["?"]


def draw_chunks(
    data: Dataset,
    settings: Settings,
    random: np.random.Generator,
    as_points: bool,
    favoured: Sequence[int] = (),
) -> Chunks:
    """A table that is no longer than a chunk is read once."""
    rows = len(data.y)
    relevant = _relevant_columns(data, random.choice(rows, min(rows, RANKED_ROWS), False), favoured)
    tables, columns = [], []
    for _ in range(settings.chunks if rows > settings.chunk_rows else 1):
        chunk = random.choice(rows, min(rows, settings.chunk_rows), replace=False)
        X, y = data.X[chunk[:, None], relevant], data.y[chunk]
        if settings.control is not None:
            X, y = _other_problem(len(relevant), random)
        table, order = (
            (as_points_of(X, y), range(X.shape[1])) if as_points else _core.portrait(X, y)
        )
        tables.append(torch.from_numpy(table))
        columns.append([relevant[place] for place in order])
    return Chunks(torch.stack(tables), columns)


def as_points_of(X: Array, y: Array) -> np.ndarray:
    """What a PointReader takes."""
    points = np.full((len(y), _core.PORTRAIT_COLUMNS + 1), np.nan, np.float32)
    with np.errstate(over="ignore"):
        points[:, : X.shape[1]], points[:, -1] = X, y
    return points


def _renumber(tokens: Tokens, numbers: dict[int, int]) -> Tokens:
    names = {f"x{old}": f"x{new}" for old, new in numbers.items()}

    def rename(base: str, caret: str, power: str) -> str:
        return names[base] + caret + power if base in names else "?"

    return [rename(*each.partition("^")) if each.startswith("x") else each for each in tokens]


def _relevant_columns(data: Dataset, rows: np.ndarray, favoured: Sequence[int]) -> list[int]:
    """All the columns if the model can read so many. Else the favoured ones, and then those whose
    ranks follow the target's."""
    if data.X.shape[1] <= _core.PORTRAIT_COLUMNS:
        return list(range(data.X.shape[1]))
    table = np.column_stack([data.X[rows], data.y[rows]])
    ranks = table.argsort(axis=0, kind="stable").argsort(axis=0) / len(rows) - 0.5
    strength = np.abs((ranks[:, :-1] * ranks[:, -1:]).mean(axis=0))
    strength[list(favoured)] += 1
    return sorted(np.argsort(-strength, kind="stable")[: _core.PORTRAIT_COLUMNS].tolist())


def _other_problem(columns: int, random: np.random.Generator) -> tuple[Array, Array]:
    generator, seed = _core.Generator([], []), int(random.integers(2**63))
    tables = (generator.table(seed, index) for index in count())
    X, y, _ = next(table for table in tables if table[0].shape[1] == columns)
    return X[:, random.permutation(columns)], y
