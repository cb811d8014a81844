"""Reads the formulas that a user writes: templates and guesses."""

from __future__ import annotations

import reprlib
from typing import NamedTuple

from symcore import _core
from symcore.data.arrays import Dataset
from symcore.data.names import find_matches
from symcore.data.unit_text import parse_unit
from symcore.data.units import read_header
from symcore.export.names import GREEK
from symcore.expression import Expression
from symcore.options import Options

LONGEST_QUOTE = 200  # characters of a formula, in a message

_ARITHMETIC = ("add", "sub", "mul", "div", "neg")
_FUNCTIONS = [
    *(name for name in _core.ARITY if name not in _ARITHMETIC),
    *(text.partition("(")[0] for text in _core.SYNONYMS),
]


class Written(NamedTuple):
    body: Expression  # in the columns, and then its constants and unknown functions
    holes: dict[str, list[Expression]]  # the arguments of each unknown function

    def columns(self, count: int) -> set[int]:
        """Those that it uses, of a table that has so many."""
        parts = [self.body, *(each for arguments in self.holes.values() for each in arguments)]
        return {column for part in parts for column in part._columns() if column < count}


def read_written(text: str, data: Dataset, options: Options, noun: str) -> Written:
    """A name is a column's as it is in `--target`, where `t` finds `t (s)`."""
    columns, quoted = data.names, reprlib.Repr()
    quoted.maxstring = LONGEST_QUOTE
    try:
        first = Written(*_core.parse_template(text, columns, options.definitions()))
        for name in first.holes:
            _refuse_slip(name)
        spellings = _spell_columns(first, data, list(options.constants or ()))
        body, holes = _core.parse_template(text, spellings, options.definitions())
        if not Written(body, holes).columns(len(columns)):
            raise ValueError(f"it uses none of the columns, which are {reprlib.repr([*columns])}")
    except ValueError as error:
        raise ValueError(f"in the {noun} {quoted.repr(text)}: {error}") from None

    def renamed(formula: Expression) -> Expression:
        return _core.rename(formula, [*columns, *body.variables[len(columns) :]])

    return Written(renamed(body), {name: [*map(renamed, each)] for name, each in holes.items()})


def _spell_columns(written: Written, data: Dataset, constants: list[str]) -> list[str]:
    """The formula's name for each column. One that it names exactly has no second name, and a
    single letter keeps its case: beside a column `t`, the period `T` is a constant."""
    columns = data.names
    spellings, used = list(columns), written.columns(len(columns))
    names = written.body.variables[len(columns) :]
    for name in (name for name in names if name not in (*constants, *written.holes)):
        unnamed = [each for k, each in enumerate(columns) if k not in used]
        found = [each for each in find_matches(name, unnamed) if len(name) > 1 or name in each[:1]]
        found = found or _find_by_header(name, data)
        if len(found) > 1:
            raise ValueError(f"{name!r} may mean {found[0]!r} or {found[1]!r}; give the whole name")
        if found and found[0] not in unnamed:
            raise ValueError(f"it has a second name, {name!r}, for the column {found[0]!r}")
        if found:
            used.add(columns.index(found[0]))
            spellings[columns.index(found[0])] = name
    return spellings


def _find_by_header(header: str, data: Dataset) -> list[str]:
    """The variable `t` came from the header `t [s]`, and is not `t [ms]`."""
    name, unit = read_header(header)
    if name == header or name not in data.names or data.units is None:
        return []
    own = data.units.columns[data.names.index(name)]
    if unit and own and parse_unit(unit) != parse_unit(own):
        raise ValueError(f"it has {header!r}, but the column {name!r} is in {own}")
    return [name]


def _refuse_slip(name: str) -> None:
    """Names of one or two letters, and Greek ones, are what people call their unknown functions."""
    for known in _FUNCTIONS:
        is_near = len(name) > 2 and len(known) > 2 and _is_one_slip(name.lower(), known)
        if name.lower() == known or (is_near and name not in GREEK):
            raise ValueError(
                f"there is no function {name!r}; write {known}, or if it is one to search for,"
                " give it a name such as f"
            )


def _is_one_slip(a: str, b: str) -> bool:
    """A letter more, fewer or changed, or two swapped."""
    while a[:1] == b[:1] != "":
        a, b = a[1:], b[1:]
    return a[1:] in (b, b[1:]) or a == b[1:] or a == b[1::-1] + b[2:]
