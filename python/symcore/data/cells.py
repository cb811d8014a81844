"""What the text of a cell means: a number, a time, a missing value or a word."""

from __future__ import annotations

import functools
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import Enum

from symcore.data.names import as_text
from symcore.data.times import is_time

Cell = str | float  # only a workbook has cells that are numbers already

MARKS = {".": "point", ",": "comma"}
LONGEST_QUOTED = 40  # characters of a cell, in a message

_MISSING = re.compile(
    r"|n/?a|<na>|na[nt]|null|none|\?|\*+|[-\u2013\u2014]+|#(n/a|name\?|(div/\d|value|ref|num|null)!)",
    re.IGNORECASE,
)
_SPELLINGS = str.maketrans("\u2212\u2013\u2019Dd", "--'ee")  # Fortran writes 1.5D+03
_ONES = str.maketrans("23456789", "1" * 8)  # cells that differ only in these digits read alike
_GROUPED = r"[-+]?[1-9]\d{{0,2}}(?:[{0}]\d{{3}})+(?:[{1}]\d*)?"
_THOUSANDS = {
    (mark, grouped): re.compile(_GROUPED.format(" '" + other * grouped, mark))
    for mark, other in (".,", ",.")
    for grouped in (False, True)
}
_QUANTITY = re.compile(r"([$€£]?)\s*[-+\u2212]?\d[\d.,]*\s*(\D*)")


class Kind(Enum):
    """What a cell or a column holds."""

    NUMBERS = "numbers"
    TIMES = "dates or times"
    TEXT = "text"
    NOTHING = "no values"


@dataclass(frozen=True)
class Notation:
    """How a column writes its numbers."""

    mark: str = "."  # before the decimals
    grouped: bool = False  # whether the other mark may stand between thousands
    in_percent: bool = False  # whether 1% is 1, and not 0.01

    def read(self, cell: Cell | None) -> float | None:
        """NaN for a missing value, and None for a word."""
        if not isinstance(cell, str):
            return math.nan if cell is None else float(cell)
        if (number := self._read_plain(cell)) is not None:
            return number
        text = unicodedata.normalize("NFKC", cell).strip()
        if _MISSING.fullmatch(text):
            return math.nan
        if not cell.isascii() and any(sign.isnumeric() != sign.isdecimal() for sign in cell):
            return None  # 10² has just become 102
        text = re.sub(" ?%$", "" if self.in_percent else "e-2", text.translate(_SPELLINGS))
        if text.endswith("-"):
            text = "-" + text[:-1]
        if _THOUSANDS[self.mark, self.grouped].fullmatch(text):
            text = re.sub(rf"[^-+\d{self.mark}]", "", text)
        return self._read_plain(text)

    def _read_plain(self, text: str) -> float | None:
        if self.mark == ",":
            text = text.replace(".", "_").replace(",", ".")
        try:
            return None if "_" in text else float(text)  # float reads 1_2 as 12
        except ValueError:
            return None

    def explain(self, cell: Cell) -> str:
        """Why the cell is not read as a finite number, and what to do."""
        values = _readings(cell)
        if len(set(values.values())) > 1:
            return (
                f"it is {values['.']:g} with --decimal point, and {values[',']:g} with"
                " --decimal comma; give one of them"
            )
        if values and self.read(cell) is None:
            return (
                f"the column's other numbers are written like 1234{self.mark}5; write them all"
                f" alike, or give --decimal {MARKS[next(iter(values))]}"
            )
        return "not a plain, finite number; correct it, or leave the column out with --columns"


def _readings(cell: Cell) -> dict[str, float]:
    """The cell's value with each decimal mark that makes it a number."""
    values = {mark: Notation(mark, grouped=True).read(cell) for mark in MARKS}
    return {mark: value for mark, value in values.items() if value is not None}


def kind_of(cell: Cell) -> Kind:
    return _kind_of_pattern(cell.translate(_ONES)) if isinstance(cell, str) else Kind.NUMBERS


@functools.lru_cache(1 << 12)
def _kind_of_pattern(text: str) -> Kind:
    if _MISSING.fullmatch(text := text.strip()):
        return Kind.NOTHING
    if not re.search(r"\d", text) or text.endswith(","):
        return Kind.TEXT
    return Kind.NUMBERS if _readings(text) else Kind.TIMES if is_time(text) else Kind.TEXT


def is_value(cell: Cell) -> bool:
    return kind_of(cell) in (Kind.NUMBERS, Kind.TIMES)


def is_word(cell: Cell) -> bool:
    return kind_of(cell) is Kind.TEXT


def quote(cell: Cell) -> str:
    text = as_text(cell)
    return repr(text if len(text) <= LONGEST_QUOTED else text[:LONGEST_QUOTED] + "...")


def kind_of_column(cells: Collection[Cell]) -> Kind:
    """A few words among numbers are mistakes, and so is a unit beside each number: the column
    counts as numbers, so that they are reported and it is not lost."""
    counts = Counter(map(kind_of, cells))
    if not (present := len(cells) - counts[Kind.NOTHING]):
        return Kind.NOTHING
    for kind in (Kind.NUMBERS, Kind.TIMES):
        if 2 * counts[kind] >= present:
            return kind
    quantities = (_QUANTITY.fullmatch(as_text(cell)) for cell in filter(is_word, cells))
    affixes = {parts and parts.groups() for parts in quantities}
    return Kind.NUMBERS if len(affixes) == 1 and None not in affixes else Kind.TEXT


def infer_notations(columns: Iterable[Collection[Cell]], usual: str) -> list[Notation]:
    """A column's decimal mark is the one that its own numbers prove, or else the one that the
    other columns agree on, or else the `usual` one. Marks between thousands need proof in the
    column itself, as 1,234.5 is and 1,234 is not."""
    proven = list(map(_prove_notation, columns))
    if len(agreed := {notation.mark for notation in proven if notation}) == 1:
        (usual,) = agreed
    return [notation or Notation(usual) for notation in proven]


def _prove_notation(cells: Collection[Cell]) -> Notation | None:
    patterns = {cell.translate(_ONES) for cell in cells if isinstance(cell, str)}
    readings = {cell: list(_readings(cell)) for cell in patterns}
    proofs = {mark: [cell for cell in readings if readings[cell] == [mark]] for mark in MARKS}
    mark = max(proofs, key=lambda mark: len(proofs[mark]))
    grouped = None in map(Notation(mark).read, proofs[mark])
    return Notation(mark, grouped) if proofs[mark] else None
