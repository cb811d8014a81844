"""Text files: one row on each line, with a delimiter between cells."""

from __future__ import annotations

import csv
import functools
import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, filterfalse, pairwise
from typing import Any

import numpy as np

from symcore.data.cells import is_value
from symcore.data.page import LONE_NUMBER, MOST_CELLS, OUTLINE, SPACE, Page, Rows, outline
from symcore.data.sheet import Column
from symcore.data.times import is_time

DELIMITERS = ("\t", ";", "|", ",", SPACE)  # a later one may be in a cell that an earlier one ends
TRIAL_LINES = 200
SPLIT_LINES = 1000  # at the top, each of which is outlined on its own
LONGEST_LINE = 1_000_000
MOST_LINES_ABOVE = 100_000  # a table's first row
CHUNK_BYTES = 1 << 18

_OPEN = outline([""] * MOST_CELLS)  # stands for a line that ends inside quotation marks
_NO_TABLE = re.compile(rb"(?:[ \t]*+(?:#[ #].*+)?\n){%d}+" % (MOST_LINES_ABOVE + 1))


def decode(content: bytes, encoding: str, source: str) -> bytes:
    """As UTF-8, in which each line ends with a line feed."""
    try:
        text = content.decode(encoding).removeprefix("\ufeff").encode()
    except LookupError:
        raise ValueError(f"--encoding names {encoding!r}, which is not an encoding") from None
    except UnicodeError as error:
        line = 1 + content.count(b"\n", 0, getattr(error, "start", 0))
        raise ValueError(
            f"line {line} of {source} is not {encoding} text; save it as UTF-8, or name its"
            " encoding, as in --encoding cp1252 or --encoding utf-16"
        ) from None
    text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text
    return text if text.endswith(b"\n") else text + b"\n"


class TextPage(Page):
    delimiter: str

    def __init__(self, content: bytes, source: str, delimiter: str | None = None) -> None:
        self.content, self.source = content, source
        if _NO_TABLE.match(content):  # before the place of each line is stored
            raise self._no_table()
        codes, starts = np.frombuffer(content, np.uint8), range(0, len(content), CHUNK_BYTES)
        ends = [k + 1 + np.flatnonzero(codes[k : k + CHUNK_BYTES] == ord("\n")) for k in starts]
        self.offsets = np.concatenate([[0], *ends])  # of each row in the content, and of its end
        self.lines = np.arange(1, len(self.offsets))
        if (is_long := np.diff(self.offsets) > LONGEST_LINE + 1).any():
            place = self.place(int(is_long.argmax()))
            raise ValueError(f"{place} is too long; the limit is {LONGEST_LINE:,} bytes")
        self.delimiter = delimiter or max(DELIMITERS, key=self._merit)
        cuts = [0, *(each[-1] for each in ends if len(each))]
        chunks = (content[start:end] for start, end in pairwise(cuts))
        self.outlines = np.fromiter(self._outline_lines(chunks), np.uint64).view(OUTLINE)
        self._join_quoted_lines()

    def cells(self, row: int) -> list[str]:
        return next(_split([self.text(row)], self.delimiter), [])

    def text(self, row: int) -> str:
        return self.content[self.offsets[row] : self.offsets[row + 1] - 1].decode()

    def load(
        self, rows: Rows, width: int, numbers: list[Column], texts: list[Column]
    ) -> Callable[[int], Any]:
        import pandas as pd

        runs = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)
        view = memoryview(self.content)
        body = b"".join(view[self.offsets[run[0]] : self.offsets[run[-1] + 1]] for run in runs)
        marks = [each.notation.mark for each in numbers if each.notation.mark != self.delimiter]
        mark = max(".,", key=marks.count)
        spelled = {each.position for each in texts}
        spelled |= {each.position for each in numbers if each.notation.mark != mark}
        plain = {each.position for each in numbers} - spelled
        is_exact = tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)
        precision: Any = {} if is_exact else {"float_precision": "round_trip"}
        gaps: Any = dict.fromkeys(plain, ("", "NA", "NaN", "nan"))
        # A column that it cannot read as numbers comes with its text, for our own rules.
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame: Any = pd.read_csv(
                io.BytesIO(body),
                sep=r"\s+" if self.delimiter == SPACE else self.delimiter,
                names=range(width),
                usecols=[*plain, *spelled],
                dtype=dict.fromkeys(spelled, object),
                na_values=gaps,
                keep_default_na=False,
                decimal=mark,
                index_col=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                **precision,
            )
        return lambda position: frame[position]

    def _merit(self, delimiter: str) -> float:
        """A good delimiter gives many rows of one length, with several values and few words."""
        rows = np.unique(np.linspace(0, len(self.lines) - 1, TRIAL_LINES, dtype=int))
        lines = filterfalse(is_time, map(self.text, rows))  # a date and its time are one cell
        own = np.array([_outline(line, delimiter) for line in lines], np.uint64).view(OUTLINE)
        own = own[(own["length"] > 1) & (own["values"] > 0) & ~own["comment"]]
        has_several = own["values"] > 1  # unlike settings, which count only if no row has
        weights = (has_several if has_several.any() else LONE_NUMBER) / (1 + own["words"])
        return float(np.bincount(own["length"], weights, minlength=1).max())

    def _outline_lines(self, chunks: Iterable[bytes]) -> Iterator[int]:
        """Past the top of the file, a line with the skeleton of a row of data shares its outline,
        and is not split. If it is no such row, its cells are reported when they are read."""
        shared: dict[bytes, int] = {}
        has_values = False
        skeletons = chain.from_iterable(_skeletons(chunk, self.delimiter) for chunk in chunks)
        for row, skeleton in enumerate(skeletons):
            if (code := shared.get(skeleton)) is None:
                code = _outline(self.text(row), self.delimiter)
                own = np.array(code, np.uint64).view(OUTLINE)
                has_values = has_values or bool(own["values"])
                if row >= MOST_LINES_ABOVE and not has_values:
                    raise self._no_table()
                if row >= SPLIT_LINES and own["values"] and not own["marked"]:
                    shared[skeleton] = code
            yield code

    def _no_table(self) -> ValueError:
        return ValueError(
            f"{self.source} has no table within the limit of {MOST_LINES_ABOVE:,} lines"
        )

    def _join_quoted_lines(self) -> None:
        """A cell in quotation marks may hold line breaks. Its lines then become one row."""
        is_kept, codes = np.ones(len(self.offsets), bool), self.outlines.view(np.uint64)
        for row in (row for row in np.flatnonzero(codes == _OPEN).tolist() if is_kept[row]):
            lines = (self.text(k) + "\n" for k in range(row, len(self.lines)))
            reader = _split(lines, self.delimiter, strict=True)
            try:
                codes[row] = outline(next(reader))
                is_kept[row + 1 : row + reader.line_num] = False
            except csv.Error:
                codes[row] = outline(["remark"])  # where a stray mark does no harm
                is_long = len(self.text(row)) > csv.field_size_limit()
                if is_long or any(map(is_value, self.cells(row))):
                    raise ValueError(
                        f"{self.place(row)} has a quotation mark that is never closed, or a cell"
                        f" that is too long; the limit is {csv.field_size_limit():,} characters"
                    ) from None
        if not is_kept.all():
            self.offsets = self.offsets[is_kept]
            self.lines, self.outlines = self.lines[is_kept[:-1]], self.outlines[is_kept[:-1]]


def _split(lines: Iterable[str], delimiter: str, strict: bool = False) -> Any:
    if delimiter == SPACE:
        lines = (line.replace("\t", SPACE).strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


@functools.lru_cache(1 << 10)
def _outline(line: str, delimiter: str) -> int:
    try:
        cells = next(_split([line + "\n"], delimiter)) if line.strip(" ") else []
    except csv.Error:
        return _OPEN
    is_open = cells and cells[-1].endswith("\n") and not line.lstrip().startswith("#")
    return _OPEN if is_open else outline(cells)


def _skeletons(text: bytes, delimiter: str) -> list[bytes]:
    """Of each line: its delimiters, its quotation marks, and the class of each character that
    follows one. So `-2.5,,"wet"` is `1,,"a"`."""
    marks = '\n"' + (" \t" if delimiter == SPACE else delimiter)
    classes = bytearray(b"a" * 256)
    for code in b"0123456789+-.":
        classes[code] = ord("1")
    for code in f"#{marks}".encode():
        classes[code] = code
    spaces = bytes(code for code in b" \t" if chr(code) not in marks)
    codes = np.frombuffer(text.translate(classes, spaces), np.uint8)
    is_mark = (codes != ord("a")) & (codes != ord("1"))
    return bytes(codes[is_mark | np.roll(is_mark, 1)]).split(b"\n")[:-1]
