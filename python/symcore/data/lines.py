"""From the bytes of a text file to its lines, and from lines to rows of cells."""

from __future__ import annotations

import csv
import itertools
import re
from collections.abc import Iterable, Iterator

from bs4.dammit import UnicodeDammit

from symcore.data.cells import as_text, is_number
from symcore.data.rows import Row

SPACE = " "  # as a delimiter, any run of spaces and tabs
LONGEST_LINE = 1_000_000
BLOCK_CHARACTERS = 1 << 16
COMMENT = re.compile(r"\s*#[\s#]")


class Lines:
    """The lines of a text file. They are cut from its text a block at a time, since a list of them
    all would take more memory than the text."""

    def __init__(self, content: bytes, source: str) -> None:
        if not content:
            raise ValueError(f"{source} has no rows")
        text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
        start = text[:BLOCK_CHARACTERS]
        if 10 * len(re.findall(r"[\x00-\x08\x0e-\x1a\ufffd]", start)) > len(start) + 10:
            raise ValueError(
                f"{source} is not text in UTF-8, Windows-1252 or UTF-16 with a byte-order mark,"
                " nor an xlsx, Parquet or npy file"
            )
        self.text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
        self.source = source

    def __iter__(self) -> Iterator[str]:
        return itertools.chain.from_iterable(self.blocks())

    def blocks(self) -> Iterator[list[str]]:
        start = 0
        while start < len(self.text):
            end = self.text.find("\n", start + BLOCK_CHARACTERS)
            end = len(self.text) if end < 0 else end
            if end - self.text.rfind("\n", 0, end) - 1 > LONGEST_LINE:
                line = self.text.count("\n", 0, end) + 1
                raise ValueError(
                    f"line {line} of {self.source} is too long; the limit is {LONGEST_LINE:,}"
                    " characters"
                )
            yield self.text[start:end].split("\n")
            start = end + 1

    def last(self, count: int) -> dict[int, str]:
        """By line number."""
        lines = self.text[-LONGEST_LINE:].removesuffix("\n").rsplit("\n", count)[-count:]
        total = self.text.count("\n") + (not self.text.endswith("\n"))
        return dict(enumerate(lines, total - len(lines) + 1))


class Splitter(Iterator[Row]):
    """Rows from lines, of which the first has the number `line`."""

    def __init__(self, lines: Iterable[str], delimiter: str, source: str, line: int = 1) -> None:
        self.delimiter, self.source = delimiter, source
        self.first = self.line = line
        self.reader = csv.reader(
            map(self._prepare, lines), delimiter=delimiter, skipinitialspace=True
        )

    def _prepare(self, line: str) -> str:
        if "#" in line and COMMENT.match(line) and line.count('"') % 2:
            line = line.replace('"', "")
        return (line.replace("\t", " ").strip() if self.delimiter == SPACE else line) + "\n"

    def __next__(self) -> Row:
        line = self.line
        try:
            cells = next(self.reader)
        except csv.Error:
            raise ValueError(
                f"line {line} of {self.source} has a quotation mark that is never closed, or a cell"
                f" that is too long; the limit is {csv.field_size_limit():,} characters"
            ) from None
        self.line = self.first + self.reader.line_num
        if self.line > line + 1 and any(self._holds_rows(cell, len(cells)) for cell in cells):
            raise ValueError(
                f"cannot read line {line} of {self.source}: a quotation mark opens there, and takes"
                " in the rows after it"
            )
        return Row(line, cells)

    def _holds_rows(self, cell: str, width: int) -> bool:
        later = cell.partition("\n")[2]
        return later.count(self.delimiter) >= max(width - 1, 1) and any(
            map(is_number, later.replace("\n", self.delimiter).split(self.delimiter))
        )


def split_line(line: str, delimiter: str) -> list[str]:
    """Of a line on its own, which may be part of a row or be split by another delimiter."""
    try:
        return list(map(as_text, next(Splitter([line], delimiter, "")).cells))
    except ValueError:
        return [line]
