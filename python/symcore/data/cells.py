"""What the text of a cell means: a number, a missing value or a word."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

Cell = str | float  # only a workbook has cells that are numbers already

MARKS = {".": "point", ",": "comma"}
SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
MISSING = frozenset(
    ["", "na", "n/a", "<na>", "nan", "null", "none", "?", "-", "--", "\u2013", "\u2014"]
).union(SPREADSHEET_ERRORS)
LONGEST_QUOTED = 40  # characters of a cell, in a message

_SPELLINGS = str.maketrans("\u2212\u2013\u2019Dd", "--'ee")  # Fortran writes 1.5D+03
_GROUPED = r"[-+]?[1-9]\d{{0,2}}(?:[{0}]\d{{3}})+(?:[{1}]\d*)?"
_THOUSANDS = {
    (mark, grouped): re.compile(_GROUPED.format(" '" + other * grouped, mark))
    for mark, other in (".,", ",.")
    for grouped in (False, True)
}
_DATE = re.compile(r"\d{1,4}([-/.])\w{1,3}\1\d{1,4}|\d{1,2}:\d\d")
_QUANTITY = re.compile(r"([$€£]?)\s*[-+\u2212]?\d[\d.,]*\s*(\D*)")


class Kind(Enum):
    """What a column holds."""

    NUMBERS = "numbers"
    TEXT = "text"
    DATES = "dates"
    NOTHING = "no values"


@dataclass(frozen=True)
class Notation:
    """How a column writes its numbers."""

    mark: str = "."  # before the decimals
    grouped: bool = False  # whether the other mark may stand between thousands

    def read(self, cell: Cell) -> float | None:
        """NaN for a missing value, and None for a word."""
        if not isinstance(cell, str):
            return cell
        if (number := self._read_plain(cell)) is not None:
            return number
        text = unicodedata.normalize("NFKC", cell).strip()
        if text.lower() in MISSING:
            return math.nan
        if not cell.isascii() and any(sign.isnumeric() != sign.isdecimal() for sign in cell):
            return None  # 10² has just become 102
        text = text.translate(_SPELLINGS)
        if _THOUSANDS[self.mark, self.grouped].fullmatch(text):
            text = re.sub(rf"[^-+\d{self.mark}]", "", text)
        return self._read_plain(text)

    def _read_plain(self, text: str) -> float | None:
        if self.mark == ",":
            text = text.replace(".", "_").replace(",", ".")
        try:
            number = float(text)
        except ValueError:
            return None
        return None if "_" in text or math.isinf(number) else number  # float reads 1_2 as 12

    def explain(self, cell: Cell) -> str:
        """Why `read` takes the cell for a word, and what to do."""
        values = readings(cell)
        if len(set(values.values())) > 1:
            return (
                f"it is {values['.']:g} with --decimal point, and {values[',']:g} with"
                " --decimal comma; give one of them"
            )
        if values:
            return (
                f"the column's other numbers are written like 1234{self.mark}5; write them all"
                f" alike, or give --decimal {MARKS[next(iter(values))]}"
            )
        return "not a plain number; correct it, or leave the column out with --columns"


_LENIENT = {mark: Notation(mark, grouped=True) for mark in MARKS}


def readings(cell: Cell) -> dict[str, float]:
    """The cell's value with each decimal mark that makes it a number."""
    values = {mark: notation.read(cell) for mark, notation in _LENIENT.items()}
    return {mark: value for mark, value in values.items() if value is not None}


def is_missing(cell: Cell) -> bool:
    return isinstance(cell, str) and cell.strip().lower() in MISSING


def is_number(cell: Cell) -> bool:
    return not is_missing(cell) and any(each.read(cell) is not None for each in _LENIENT.values())


def is_word(cell: Cell) -> bool:
    return not is_missing(cell) and not is_number(cell)


def as_text(cell: Cell) -> str:
    """One spelling for what looks the same: composed accents, and single spaces."""
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", " ".join(cell.split()))
    return str(cell).removesuffix(".0")


def quote(cell: Cell) -> str:
    text = as_text(cell)
    return repr(text if len(text) <= LONGEST_QUOTED else text[:LONGEST_QUOTED] + "...")


def kind_of(cells: Sequence[Cell]) -> Kind:
    """A few words among numbers are mistakes, and so is a unit beside each number: the column
    counts as numbers, so that they are reported and it is not lost."""
    present = [cell for cell in cells if not is_missing(cell)]
    words = [as_text(cell) for cell in present if not is_number(cell)]
    if not present:
        return Kind.NOTHING
    if 2 * len(words) <= len(present):
        return Kind.NUMBERS
    if all(map(_DATE.match, words)):
        return Kind.DATES
    affixes = {parts and parts.groups() for parts in map(_QUANTITY.fullmatch, words)}
    return Kind.NUMBERS if len(affixes) == 1 and None not in affixes else Kind.TEXT


def infer_notations(columns: Sequence[Sequence[Cell]], usual: str) -> list[Notation]:
    """A column's decimal mark is the one that its own numbers prove, or else the one that the
    other columns agree on, or else the `usual` one. Marks between thousands need proof in the
    column itself, as 1,234.5 is and 1,234 is not."""
    proven = list(map(_prove_notation, columns))
    if len(agreed := {notation.mark for notation in proven if notation}) == 1:
        (usual,) = agreed
    return [notation or Notation(usual) for notation in proven]


def _prove_notation(cells: Sequence[Cell]) -> Notation | None:
    proofs: dict[str, list[Cell]] = {mark: [] for mark in MARKS}
    for cell in cells:
        if len(marks := readings(cell)) == 1:
            proofs[next(iter(marks))].append(cell)
    mark = max(proofs, key=lambda mark: len(proofs[mark]))
    if not proofs[mark]:
        return None
    return Notation(mark, grouped=None in map(Notation(mark).read, proofs[mark]))
