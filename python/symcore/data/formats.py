"""Opens a file by what it holds, whatever its name. A format's library loads only when needed."""

from __future__ import annotations

import io
import sys
from pathlib import Path

from symcore.data.sheet import Dialect, Sheet

STANDARD_INPUT = Path("-")
UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected workbook; save it as xlsx or CSV",
    b"\x1f\x8b": "compressed; unpack it, or pipe it in and give - as the file",
}


def open_sheet(path: Path, dialect: Dialect | None = None, keeps_empty: bool = False) -> Sheet:
    """`keeps_empty` keeps rows of empty cells, so that output lines up with the file."""
    dialect = dialect or Dialect()
    source = "standard input" if path == STANDARD_INPUT else str(path)
    file: Path | bytes
    if path == STANDARD_INPUT:
        file = start = sys.stdin.buffer.read()
    elif path.is_file():
        with path.open("rb") as stream:
            file, start = path, stream.read(8)
    else:  # a pipe can be read only once
        file = start = path.read_bytes()

    for signature, cause in UNREADABLE.items():
        if start.startswith(signature):
            raise ValueError(f"{source} is {cause}")
    if start.startswith(b"PK\x03\x04"):
        from symcore.data.workbook import Worksheet

        with io.BytesIO(file) if isinstance(file, bytes) else file.open("rb") as archive:
            return Worksheet(archive, source, dialect, keeps_empty)
    if dialect.sheet is not None:
        raise ValueError(f"--sheet is for workbooks, and {source} is not one")
    if start.startswith(b"\x93NUMPY"):
        from symcore.data.npy import NumpyFile

        return NumpyFile(file, source)
    if start.startswith(b"PAR1\x15"):  # a CSV file may start with a column named PAR1
        try:
            from symcore.data.parquet import ParquetFile
        except ModuleNotFoundError:
            raise ValueError(
                f"{source} is Parquet, which needs an extra: install symcore with [parquet]"
            ) from None
        return ParquetFile(file, source)
    from symcore.data.delimited import TextFile
    from symcore.data.lines import Lines

    lines = Lines(file if isinstance(file, bytes) else file.read_bytes(), source)
    return TextFile(lines, dialect, keeps_empty)
