"""Opens a file by what it holds, whatever its name. A format's library loads only when needed."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from symcore.data.grid import Grid
from symcore.data.sheet import Dialect, Sheet
from symcore.data.text import TextPage, decode
from symcore.data.typed import NumpyFile, ParquetFile

STANDARD_INPUT = Path("-")
MOST_UNPACKED = 250_000_000  # bytes of a compressed file
ZIP, XLS, NPY = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x93NUMPY"
UNPACKING_ERRORS = (OSError, EOFError, RuntimeError, lzma.LZMAError, BadZipFile, zlib.error)
PARQUET = b"PAR1\x15"  # with a fifth byte, since a CSV file may start with a column named PAR1


def _open_only_file(stream: IO[bytes]) -> IO[bytes] | None:
    archive = ZipFile(stream)
    names = [name for name in archive.namelist() if not re.search("^__MACOSX/|/$", name)]
    return archive.open(names[0]) if len(names) == 1 else None


COMPRESSED: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    ZIP: _open_only_file,
    b"\xfd7zXZ": lzma.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
}


def open_sheet(path: Path, dialect: Dialect | None = None, keeps_empty: bool = False) -> Sheet:
    """`keeps_empty` keeps rows of empty cells, so that output lines up with the file."""
    dialect = dialect or Dialect()
    source = "standard input" if path == STANDARD_INPUT else str(path)
    file: Path | bytes = path
    if path == STANDARD_INPUT or not path.is_file():  # a pipe can be read only once
        file = sys.stdin.buffer.read() if path == STANDARD_INPUT else path.read_bytes()
    file = _unpack(file, source)
    with _open(file) as stream:
        start = stream.read(8)
        if start.startswith((ZIP, XLS)):
            from symcore.data.workbook import Worksheet

            worksheet = Worksheet(stream, source, dialect.sheet)
            grid = Grid(worksheet, dialect, keeps_empty)
            grid.notes[:0] = worksheet.notes
            return grid
    if dialect.sheet is not None:
        raise ValueError(f"--sheet is for workbooks, and {source} is not one")
    if start.startswith(NPY):
        return NumpyFile(file, source, dialect)
    if start.startswith(PARQUET):
        return ParquetFile(file, source, dialect)
    file = decode(file if isinstance(file, bytes) else file.read_bytes(), dialect.encoding, source)
    return Grid(TextPage(file, source, dialect.delimiter), dialect, keeps_empty)


def _open(file: Path | bytes) -> IO[bytes]:
    return io.BytesIO(file) if isinstance(file, bytes) else file.open("rb")


def _unpack(file: Path | bytes, source: str) -> Path | bytes:
    """What a compressed file holds. Any other is left as it is, and so is a workbook."""
    with _open(file) as stream:
        start = stream.read(8)
        stream.seek(0)
        opener = next((each for sign, each in COMPRESSED.items() if start.startswith(sign)), None)
        try:
            if opener is None or (inner := opener(stream)) is None:
                return file
            content: bytes = inner.read(MOST_UNPACKED + 1)
        except UNPACKING_ERRORS as error:
            raise ValueError(f"cannot unpack {source}: {error}") from None
    if len(content) > MOST_UNPACKED:
        raise ValueError(
            f"{source} unpacks to more than the limit of {MOST_UNPACKED:,} bytes; unpack it first,"
            " or pipe it in and give - as the file"
        )
    return content
