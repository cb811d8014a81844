"""Text files: one row on each line, with a delimiter between cells."""

from __future__ import annotations

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from bs4.dammit import UnicodeDammit

from symcore.data.cells import as_text, is_number, is_word
from symcore.data.grid import Grid
from symcore.data.layout import FOOTER_ROWS, Row, take_sample
from symcore.data.sheet import Block, Dialect

SPACE = " "  # as a delimiter, any run of spaces and tabs
DELIMITERS = ("\t", ";", ",", "|")  # a later one may be part of a cell that an earlier one ends
LONGEST_LINE = 1_000_000
BLOCK_CHARACTERS = 1 << 16
BLOCK_CELLS = 10_000
FEWEST_BLOCK_ROWS = 100
TRIAL_LINES = 100  # from which the delimiter is told

_COMMENT = re.compile(r"\s*#[\s#]")


class Lines:
    """The lines of a text file. They are cut from its text a block at a time, since a list of them
    all would take more memory than the text."""

    def __init__(self, content: bytes, source: str) -> None:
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


class TextFile(Grid):
    def __init__(self, file: Lines, dialect: Dialect, keeps_empty: bool) -> None:
        self.file, source = file, file.source
        self.delimiter = dialect.delimiter or _find_delimiter(self.file)
        sample = take_sample(Splitter(self.file, self.delimiter, source), source)
        last_rows = [
            Row(number, _split_line(line, self.delimiter))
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
            lines = text.replace(".", "_").replace(",", ".").split("\n")
        types = dict.fromkeys(numbers, "f8") | dict.fromkeys(labels, "O")
        try:
            table = np.loadtxt(
                lines,
                [(str(k), types.get(k, "U1")) for k in range(self.cells_in_line)],
                comments=None,
                delimiter=None if self.delimiter == SPACE else self.delimiter,
                quotechar='"',
                ndmin=1,
            )
        except ValueError:
            return None
        spare = (table[str(k)] != "" for k in range(self.width, self.cells_in_line))
        if (has_quotes and len(table) != len(lines)) or any(each.any() for each in spare):
            return None
        block = Block.of_arrays(
            len(table), *([table[str(k)] for k in each] for each in (numbers, labels))
        )
        return None if np.isinf(block.numbers).any() else block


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


class Splitter(Iterator[Row]):
    """Rows from lines, of which the first has the number `line`."""

    def __init__(self, lines: Iterable[str], delimiter: str, source: str, line: int = 1) -> None:
        self.delimiter, self.source = delimiter, source
        self.first = self.line = line
        self.reader = csv.reader(
            map(self._prepare, lines), delimiter=delimiter, skipinitialspace=True
        )

    def _prepare(self, line: str) -> str:
        if "#" in line and _COMMENT.match(line) and line.count('"') % 2:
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


def _split_line(line: str, delimiter: str) -> list[str]:
    """Of a line on its own, which may be part of a row or be split by another delimiter."""
    try:
        return list(map(as_text, next(Splitter([line], delimiter, "")).cells))
    except ValueError:
        return [line]


class _Trial(NamedTuple):
    """How well a delimiter splits the first lines."""

    split: int  # lines that it splits
    with_numbers: int  # of those
    regular: int  # lines with the usual number of cells
    numbers: int
    words: int

    @classmethod
    def of(cls, lines: list[str], delimiter: str) -> _Trial:
        rows = [_split_line(line, delimiter) for line in lines]
        split = [cells for cells in rows if len(cells) > 1]
        data = [cells[:TRIAL_LINES] for cells in split if any(map(is_number, cells[:TRIAL_LINES]))]
        return cls(
            len(split),
            len(data),
            max(Counter(map(len, split)).values(), default=0),
            sum(is_number(cell) for cells in data for cell in cells),
            sum(is_word(cell) for cells in data for cell in cells),
        )


def _find_delimiter(file: Lines) -> str:
    """The first that sets numbers apart in most lines, unless spaces do it better."""
    candidates = (line for line in file if line.strip() and not _COMMENT.match(line))
    lines = [line[:BLOCK_CHARACTERS] for line in itertools.islice(candidates, TRIAL_LINES)]
    trials = {
        mark: _Trial.of(lines, mark) for mark in DELIMITERS if any(mark in line for line in lines)
    }
    most = max((trial.with_numbers for trial in trials.values()), default=0)
    usable = (
        mark
        for mark, trial in trials.items()
        if (2 * trial.with_numbers > most if most else 2 * trial.split > len(lines))
    )
    if (mark := next(usable, None)) is None:
        return SPACE
    best, spaces = trials[mark], _Trial.of(lines, SPACE)
    if spaces.numbers < max(best.numbers, 1):
        return mark
    is_tidier = spaces.words < best.words or (mark == "\t" and spaces.regular > best.regular)
    return SPACE if is_tidier or spaces.with_numbers > 2 * best.split else mark
