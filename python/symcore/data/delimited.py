"""Text files: one row on each line, with a delimiter between cells."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from symcore.data.cells import as_text
from symcore.data.delimiter import DELIMITERS, find_delimiter
from symcore.data.grid import Grid
from symcore.data.lines import SPACE, Lines, Splitter, split_line
from symcore.data.rows import FOOTER_ROWS, Row, take_sample
from symcore.data.sheet import Block, Dialect

BLOCK_CELLS = 10_000
FEWEST_BLOCK_ROWS = 100


class TextFile(Grid):
    def __init__(self, file: Lines, dialect: Dialect, keeps_empty: bool) -> None:
        self.file, source = file, file.source
        self.delimiter = dialect.delimiter or find_delimiter(self.file)
        sample = take_sample(Splitter(self.file, self.delimiter, source), source)
        last_rows = [
            Row(number, split_line(line, self.delimiter))
            for number, line in self.file.last(FOOTER_ROWS).items()
        ]
        usual_mark = "," if self.delimiter == ";" else "."
        super().__init__(source, sample, last_rows, dialect, keeps_empty, usual_mark)
        self.cells_in_line = max(self.width, len(sample[-1].cells))  # with empty ones at its end

    def blocks(self, numbers: list[int], labels: list[int]) -> Iterator[Block]:
        lines = itertools.islice(self.file, self.lines.start - 1, self.lines.stop - 1)
        number, count = self.lines.start, max(BLOCK_CELLS // self.width, FEWEST_BLOCK_ROWS)
        while block := list(itertools.islice(lines, count)):
            if (plain := self._read_plain(block, numbers, labels)) is not None:
                number += len(block)
                yield plain
                continue
            # A quoted cell may go on past the end of the block.
            rows, end = [], number + len(block)
            splitter = Splitter(itertools.chain(block, lines), self.delimiter, self.source, number)
            while splitter.line < end:
                rows.append(next(splitter))
            number = splitter.line
            yield self.convert(rows, numbers, labels)

    def _read_plain(self, lines: list[str], numbers: list[int], labels: list[int]) -> Block | None:
        """What `convert` would give, several times as fast, if each line is a whole row and each
        number is in the plainest notation. Otherwise None: every rule is in `convert`."""
        text, marks = "\n".join(lines), {self.notations[k].mark for k in numbers}
        has_quotes = '"' in text
        if (
            len(marks) != 1
            or not text.strip()
            or ("#" in text and re.search(r'(?m)^[ \t"]*#', text))
            or (has_quotes and (lines[-1].count('"') % 2 or (labels and ' "' in text)))
            or set(numbers) & set(labels)
        ):
            return None
        if marks == {","}:
            if labels or self.delimiter == ",":
                return None
            text = text.replace(".", "_").replace(",", ".")
        types = dict.fromkeys(numbers, "f8") | dict.fromkeys(labels, "O")
        table = self._load(text, types)
        if table is None and not labels and self.delimiter != SPACE:
            table = self._load(_fill_gaps(text, self.delimiter), types)
        if table is None or (has_quotes and len(table) != len(lines)):
            return None
        block = Block.of_arrays(
            len(table), *([table[str(k)] for k in each] for each in (numbers, labels))
        )
        may_be_empty = np.isnan(block.numbers).all(axis=1)
        return None if may_be_empty.any() or np.isinf(block.numbers).any() else block

    def _load(self, text: str, types: dict[int, str]) -> NDArray[np.void] | None:
        """Other columns are cut to one character: they are only counted."""
        try:
            table = np.loadtxt(
                text.split("\n"),
                [(str(k), types.get(k, "U1")) for k in range(self.cells_in_line)],
                comments=None,
                delimiter=None if self.delimiter == SPACE else self.delimiter,
                quotechar='"',
                ndmin=1,
            )
        except ValueError:
            return None
        spare = (table[str(k)] != "" for k in range(self.width, self.cells_in_line))
        return None if any(each.any() for each in spare) else table


def _fill_gaps(text: str, delimiter: str) -> str:
    """Spells the commonest missing values as NumPy does."""
    text = f"\n{text}\n"
    between = (delimiter, delimiter)  # twice, since two gaps side by side share a delimiter
    for gap in ("", "NA") if "NA" in text else ("",):
        for left, right in (between, between, ("\n", delimiter), (delimiter, "\n")):
            text = text.replace(left + gap + right, f"{left}nan{right}")
    return text


def read_records(content: bytes, source: str) -> dict[int, dict[str, str]]:
    """For a table of text, whose first row is its header: the cells of each row, by line number
    and then by lower-case column name."""
    file = Lines(content, source)
    first = next((line for line in file if line.strip() and not line.startswith("#")), "")
    delimiter = next((mark for mark in DELIMITERS if mark in first), SPACE)
    rows = [row for row in Splitter(file, delimiter, source) if not (row.is_empty or row.is_marked)]
    if not rows:
        raise ValueError(f"{source} has no rows")
    names = [as_text(cell).lower() for cell in rows[0].cells]
    for line, cells in rows:
        if len(cells) != len(names):
            raise ValueError(
                f"line {line} of {source} has {len(cells)} values, but its header has {len(names)}"
            )
    return {line: dict(zip(names, map(as_text, cells), strict=True)) for line, cells in rows[1:]}
