"""Files whose columns have types: NumPy's, and Parquet."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from symcore.data.cells import Kind
from symcore.data.names import as_text
from symcore.data.sheet import SAMPLE_ROWS, Column, Dialect, Sheet, require_width

KINDS = dict.fromkeys("biuf", Kind.NUMBERS) | dict.fromkeys("Mm", Kind.TIMES)


class NumpyFile(Sheet):
    """A table of numbers, or a structured array whose fields are its columns."""

    def __init__(self, file: Path | bytes, source: str, dialect: Dialect) -> None:
        try:
            array = np.load(io.BytesIO(file)) if isinstance(file, bytes) else np.load(file, "r")
        except (ValueError, EOFError, TokenError) as error:
            raise ValueError(
                f"{source} is damaged, or holds pickles, which are never loaded: {error}"
            ) from None
        fields = array.dtype.names or ()
        if array.ndim not in ((1,) if fields else (1, 2)) or not array.size:
            raise ValueError(f"{source} has the shape {array.shape}: not rows and columns")
        require_width(len(fields) or array[0].size, source)
        self.arrays = [array[name] for name in fields] or list(np.atleast_2d(array.T))
        columns = []
        for k, values in enumerate(self.arrays):
            if values.ndim > 1 or values.dtype.kind in "cV":
                raise ValueError(f"column {k + 1} of {source} does not hold single real numbers")
            name, kind = (
                as_text(fields[k]) if fields else "",
                KINDS.get(values.dtype.kind, Kind.TEXT),
            )
            columns.append(Column(k, name, kind, values[:SAMPLE_ROWS]))
        super().__init__(source, columns, bool(fields), len(array), dialect)

    def load(self, numbers: list[Column], texts: list[Column]) -> Callable[[int], Any]:
        return self.arrays.__getitem__


class ParquetFile(Sheet):
    """pandas stores a frame's index last, or as a range in the metadata. Here it comes first, as
    in a CSV file, so that it is not taken for the target."""

    def __init__(self, file: Path | bytes, source: str, dialect: Dialect) -> None:
        self.source = source
        with self._explained() as pa:
            stream = io.BytesIO(file) if isinstance(file, bytes) else file
            self.file = pa.parquet.ParquetFile(stream)
            schema, self.rows = self.file.schema_arrow, self.file.metadata.num_rows
            require_width(len(schema), source)
            index = (schema.pandas_metadata or {}).get("index_columns", [])
            top = next(self.file.iter_batches(SAMPLE_ROWS, use_threads=False), schema.empty_table())
        ranges = [each for each in index if isinstance(each, dict)]
        ranges = [each for each in ranges if each["name"] not in (None, *schema.names)]
        self.fields = [*ranges, *sorted(schema.names, key=lambda name: name not in index)]
        columns = []
        for k, field in enumerate(self.fields):
            is_range = k < len(ranges)
            name = re.sub("^__index_level_.*", "", as_text(field["name"] if is_range else field))
            kind = Kind.NUMBERS if is_range else _kind_of_type(schema.field(field).type)
            columns.append(Column(k, name, kind, _values(field, top, len(top))))
        super().__init__(source, columns, True, self.rows, dialect)

    def load(self, numbers: list[Column], texts: list[Column]) -> Callable[[int], Any]:
        def read(position: int) -> Any:
            with self._explained():
                field = self.fields[position]
                table = self.file.read([field] if isinstance(field, str) else [], use_threads=False)
                return _values(field, table, self.rows)

        return read

    @contextmanager
    def _explained(self) -> Iterator[Any]:
        try:
            import pyarrow.parquet
        except ModuleNotFoundError:
            raise ValueError(
                f"{self.source} is Parquet, which needs an extra: install symcore with [parquet]"
            ) from None
        try:
            yield pyarrow
        except (pyarrow.ArrowException, OSError, json.JSONDecodeError) as error:
            raise ValueError(f"cannot read {self.source} as Parquet: {error}") from None


def _kind_of_type(own: Any) -> Kind:
    from pyarrow import types

    own = own.value_type if types.is_dictionary(own) else own
    if types.is_null(own):
        return Kind.NOTHING
    if types.is_temporal(own):
        return Kind.TIMES
    return Kind.NUMBERS if types.is_primitive(own) or types.is_decimal(own) else Kind.TEXT


def _values(field: Any, table: Any, rows: int) -> Any:
    """Of a stored column, or of a range that the metadata describe."""
    if isinstance(field, str):
        return table[field].to_pandas()
    return field["start"] + field["step"] * np.arange(rows)
