"""NumPy's files: a table of numbers, or a structured array whose fields are its columns."""

from __future__ import annotations

import io
from collections.abc import Iterator
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symcore.arrays import Array
from symcore.data.cells import Kind, as_text
from symcore.data.sheet import BLOCK_VALUES, SAMPLE_ROWS, Block, Sheet, require_width

KINDS = dict.fromkeys("biuf", Kind.NUMBERS) | dict.fromkeys("Mm", Kind.DATES)


class NumpyFile(Sheet):
    def __init__(self, file: Path | bytes, source: str) -> None:
        self.file, self.source = file, source
        self.array = array = self._load()
        self.fields = array.dtype.names
        if array.ndim not in ((1,) if self.fields else (1, 2)) or not array.size:
            raise ValueError(f"{source} has the shape {array.shape}: not rows and columns")
        width = len(self.fields) if self.fields else array[0].size
        require_width(width, source)
        headers = list(map(as_text, self.fields)) if self.fields else [""] * width
        super().__init__(source, headers, bool(self.fields), len(array))
        for name, position in self.positions.items():
            column = self._column(array, position)
            if column.ndim > 1 or column.dtype.kind in "cV":
                raise ValueError(f"column {name!r} of {source} does not hold single real numbers")

    def _load(self) -> NDArray[Any]:
        try:
            if isinstance(self.file, bytes):
                return np.asarray(np.load(io.BytesIO(self.file), allow_pickle=False))
            return np.asarray(np.load(self.file, mmap_mode="r", allow_pickle=False))
        except (ValueError, EOFError, TokenError) as error:
            raise ValueError(
                f"{self.source} is damaged, or holds pickles, which are never loaded: {error}"
            ) from None

    def _column(self, rows: NDArray[Any], position: int) -> NDArray[Any]:
        return rows[self.fields[position]] if self.fields else np.atleast_2d(rows.T)[position]

    def kind(self, name: str) -> Kind:
        return KINDS.get(self._column(self.array, self.positions[name]).dtype.kind, Kind.TEXT)

    def first_numbers(self, name: str) -> Array:
        return self._column(self.array[:SAMPLE_ROWS], self.positions[name]).astype(float)

    def blocks(self, numbers: list[int], labels: list[int]) -> Iterator[Block]:
        count = max(BLOCK_VALUES // len(self.positions), SAMPLE_ROWS)
        for start in range(0, self.most_rows, count):
            # A new map of the file for each block lets go of the pages that have been read.
            array = self.array if isinstance(self.file, bytes) else self._load()
            rows = array[start : start + count]
            yield Block.of_arrays(
                len(rows), *([self._column(rows, k) for k in each] for each in (numbers, labels))
            )
