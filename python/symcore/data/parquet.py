"""Parquet files."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import parquet

from symcore.arrays import Array
from symcore.data.cells import Kind, as_text
from symcore.data.sheet import BLOCK_VALUES, SAMPLE_ROWS, Block, Sheet, require_width


class ParquetFile(Sheet):
    """pandas stores a frame's index last, or as a range in the metadata. Here it comes first, as
    in a CSV file, so that it is not taken for the target."""

    def __init__(self, file: Path | bytes, source: str) -> None:
        self.source = source
        with self._explained():
            self.file = parquet.ParquetFile(
                pa.BufferReader(file) if isinstance(file, bytes) else file,
                buffer_size=BLOCK_VALUES,
                pre_buffer=False,
            )
            schema = self.file.schema_arrow
            index = (schema.pandas_metadata or {}).get("index_columns", [])
        require_width(len(schema), source)
        self.ranges = {
            str(each["name"]): each
            for each in index
            if isinstance(each, dict) and each["name"] not in (None, *schema.names)
        }
        self.fields = [*self.ranges, *sorted(schema.names, key=lambda field: field not in index)]
        self.types = dict.fromkeys(self.ranges, pa.int64()) | {
            field.name: field.type for field in schema
        }
        headers = [
            "" if re.fullmatch(r"__index_level_\d+__", field) else as_text(field)
            for field in self.fields
        ]
        if not headers or not self.file.metadata.num_rows:
            raise ValueError(f"{source} has no rows")
        super().__init__(source, headers, True, self.file.metadata.num_rows)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError, json.JSONDecodeError) as error:
            raise ValueError(f"cannot read {self.source} as Parquet: {error}") from None

    def kind(self, name: str) -> Kind:
        own = self.types[self.fields[self.positions[name]]]
        if pa.types.is_dictionary(own):
            own = own.value_type
        if pa.types.is_null(own):
            return Kind.NOTHING
        if pa.types.is_temporal(own):
            return Kind.DATES
        is_numeric = pa.types.is_primitive(own) or pa.types.is_decimal(own)
        return Kind.NUMBERS if is_numeric else Kind.TEXT

    def first_numbers(self, name: str) -> Array:
        return next(self.blocks([self.positions[name]], [], SAMPLE_ROWS)).numbers[:, 0]

    def blocks(self, numbers: list[int], labels: list[int], count: int = 0) -> Iterator[Block]:
        count = count or max(BLOCK_VALUES // len(self.fields), SAMPLE_ROWS)
        stored = {self.fields[k] for k in numbers + labels} - set(self.ranges)
        start = 0
        with self._explained():
            for batch in self.file.iter_batches(count, columns=list(stored), use_threads=False):
                column = functools.partial(self._column, batch, start)
                yield Block.of_arrays(
                    len(batch),
                    [column(k, pa.float64()) for k in numbers],
                    [column(k, pa.string()) for k in labels],
                )
                start += len(batch)

    def _column(self, batch: Any, start: int, position: int, wanted: Any) -> NDArray[Any]:
        field = self.fields[position]
        if index := self.ranges.get(field):
            return np.asarray(index["start"] + index["step"] * np.arange(start, start + len(batch)))
        return np.asarray(batch[field].cast(wanted, safe=False))
