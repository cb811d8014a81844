"""Measures a workbook before it is loaded. A small file can describe a vast sheet, and calamine
ends the whole process if it runs out of memory."""

from __future__ import annotations

import re
from collections.abc import Iterator
from zipfile import ZipFile

MOST_BYTES = 500_000_000  # once unpacked, with each shared text in every cell that has it
MOST_CELLS = 10_000_000  # from A1 to a sheet's last row and column with a value
CHUNK_BYTES = 1 << 22
SHARED_TEXTS = "xl/sharedStrings.xml"

_REFERENCE = re.compile(rb' r="([A-Z]{1,3})(\d{1,10})"[^<>/]*>')  # of a cell that is not empty
_SHARED_TEXT = re.compile(rb't="s"[^<>]*><v>(\d{1,10})')


def require_modest(archive: ZipFile, source: str) -> None:
    parts = [part for part in archive.infolist() if not part.filename.startswith("xl/media/")]
    size = sum(part.file_size for part in parts)
    _require_bytes(size, source)
    lengths = [
        len(text)
        for chunk in _chunks(archive, SHARED_TEXTS, b"</si>")
        for text in chunk.split(b"</si>")[:-1]
    ]
    for part in parts:
        if not part.filename.startswith("xl/worksheets/"):
            continue
        filled = rows = columns = 0
        for chunk in _chunks(archive, part.filename, b"</row>"):
            # Cells need not say where they are, so they are counted as well.
            widths = [row.count(b"</c>") for row in chunk.split(b"</row>")]
            filled += sum(map(bool, widths))
            places = _REFERENCE.findall(chunk)
            rows = max(rows, filled, *map(int, {row for _, row in places}))
            columns = max(columns, *widths, *map(_column_number, {name for name, _ in places}))
            if rows * columns > MOST_CELLS:
                raise ValueError(
                    f"{source} has a sheet of at least {rows:,} rows and {columns:,} columns; the"
                    f" limit is {MOST_CELLS:,} cells, so clear any stray ones or save it as CSV"
                )
            size += sum(
                lengths[k] for k in map(int, _SHARED_TEXT.findall(chunk)) if k < len(lengths)
            )
            _require_bytes(size, source)


def _require_bytes(size: int, source: str) -> None:
    if size > MOST_BYTES:
        raise ValueError(
            f"{source} unpacks to at least {size:,} bytes; the limit is {MOST_BYTES:,}, so save it"
            " as CSV"
        )


def _chunks(archive: ZipFile, name: str, end_tag: bytes) -> Iterator[bytes]:
    """Each ends with the tag, unless an element is longer than a chunk."""
    if name not in archive.namelist():
        return
    rest = b""
    with archive.open(name) as xml:
        while chunk := xml.read(CHUNK_BYTES):
            whole, tag, part = chunk.rpartition(end_tag)
            yield rest + whole + tag
            rest = part
    yield rest


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number
