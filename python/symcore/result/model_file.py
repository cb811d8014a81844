"""The file of a model: versioned JSON. docs/reference.md describes the format.

A file that opens is usable. Its types are checked against the dataclasses that it fills, and what
types cannot say, such as that two lengths agree, is checked here.
"""

from __future__ import annotations

import json
import math
from collections.abc import Sequence, Sized
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from symcore import _core
from symcore.data.arrays import Array
from symcore.expression import Expression, count_threads
from symcore.files import MODEL, write_output
from symcore.options import Options
from symcore.result.as_json import Writers, encode
from symcore.result.doubt import Doubt
from symcore.result.estimates import Estimates
from symcore.result.form import Form
from symcore.result.front import Equation
from symcore.result.migration import from_version_1
from symcore.result.model import Model
from symcore.result.noise import DESCRIPTIONS

FORMAT = "symcore-model"
VERSION = 2
MOST_MEGABYTES = 256
MOST_NAMES = 5_000_000  # equations times columns, since each formula holds every column's name


@dataclass(frozen=True)
class _Stamp:
    """What every version of the format starts with."""

    format: str
    version: int


@dataclass(frozen=True)
class _Vocabulary:
    """What the formulas are written in."""

    variables: list[str]
    options: Options


@dataclass(frozen=True)
class _WrittenForm:
    formula: str
    constants: list[str]
    varying: tuple[str, ...]
    groups: tuple[str, ...]

    @classmethod
    def of(cls, form: Form) -> _WrittenForm:
        return cls(str(form.expression), form.constants, form.varying, form.groups)

    def parse(self, vocabulary: _Vocabulary) -> Form:
        names, varying = vocabulary.variables + self.constants, set(self.varying)
        _require(_are_distinct(names), "two of its columns or constants have one name")
        _require(
            len(varying.intersection(self.constants)) == len(self.varying),
            "each name in `varying` must be another of its constants",
        )
        _require(
            _are_distinct(self.groups) and bool(self.groups or not varying),
            "its groups are missing or repeated",
        )
        shared = tuple(name for name in self.constants if name not in varying)
        formula = Expression.parse(self.formula, names, vocabulary.options.definitions())
        return Form(formula, shared, self.varying, self.groups)


_WRITERS: Writers = {
    Form: _WrittenForm.of,
    Equation: lambda equation: equation.record() | {"estimates": equation.estimates},
}


def write_model(model: Model, path: Path) -> None:
    head = {"format": FORMAT, "version": VERSION, "variables": model.variables}
    text = json.dumps(head | encode(model, _WRITERS), indent=1)
    write_output(path, text.encode() + b"\n", MODEL)


def read_model(path: Path) -> Model:
    try:
        return _decode_model(_read_json(path))
    except ValueError as error:
        cause = str(error)
    except RecursionError:
        cause = "its JSON is nested deeper than Python's limit"
    except MemoryError:
        cause = "it passes the limit of the memory"
    raise ValueError(f"cannot open {path} as a symcore model: {cause}")


def _read_json(path: Path) -> Any:
    _require(
        path.stat().st_size <= MOST_MEGABYTES * 10**6,
        f"it is larger than the limit of {MOST_MEGABYTES} MB",
    )
    try:
        return msgspec.json.decode(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"it is not JSON, or is cut short ({error})") from None


def _decode_model(content: Any) -> Model:
    """The conversion is not strict, so that "inf" is a number."""
    stamp = msgspec.convert(content, _Stamp)
    _require(stamp.format == FORMAT, f"its format is {stamp.format!r}")
    _require(stamp.version <= VERSION, "it is from a newer symcore; upgrade to open it")
    _require(stamp.version >= 1, f"there is no version {stamp.version}")
    if stamp.version == 1:
        from_version_1(content)
    vocabulary = msgspec.convert(content, _Vocabulary, strict=False)
    columns, forms = len(vocabulary.variables), count(1)
    _require(columns > 0, "it has no columns")
    _require(
        columns <= _core.MOST_COLUMNS,
        f"it has {columns} columns; the limit is {_core.MOST_COLUMNS}",
    )

    def read(kind: type, record: Any) -> Form | Array:
        if kind is not Form:
            return _read_array(record)
        _require(
            next(forms) * columns <= MOST_NAMES,
            f"its equations times its columns pass the limit of {MOST_NAMES:,}",
        )
        return msgspec.convert(record, _WrittenForm).parse(vocabulary)

    return _checked_model(msgspec.convert(content, Model, strict=False, dec_hook=read))


def _read_array(record: Any) -> Array:
    if not isinstance(record, list) or not any(isinstance(row, list) for row in record[:1]):
        return np.array(msgspec.convert(record, list[float]), float)
    rows = msgspec.convert(record, list[list[float]])
    _require(_have_length(len(rows[0]), *rows), "a table's rows differ in length")
    return np.array(rows, float)


def _check_estimates(estimates: Estimates) -> None:
    form, noise = estimates.form, estimates.loss
    size = len(form.shared) + len(form.varying) * len(form.groups)
    if not size and not estimates.root.size:
        estimates.root.shape = (0, 0)
    _require(
        estimates.values.shape == (size,)
        and estimates.root.shape == (size, size)
        and _have_length(size, estimates.undetermined, estimates.units, estimates.digits),
        f"an equation does not have a value, an error and any unit for each of {size} constants",
    )
    _require(
        estimates.freedom >= 1
        and noise.name in DESCRIPTIONS
        and all(x >= 0 for x in (estimates.deviation, noise.power, noise.knee)),
        "an equation describes noise that cannot be",
    )
    form.bind(estimates.values)  # signs may take the formula past a limit
    form.bind_each(estimates.values)


def _check_equation(equation: Equation) -> None:
    _check_estimates(equation.estimates)
    scores = (equation.loss, equation.r2, equation.description_length, equation.holdout_r2 or 0)
    _require(not any(map(math.isnan, scores)), "an equation has a score that is not a number")
    _require(0 <= equation.weight <= 1, "an equation has a weight that is not from 0 to 1")


def _check_doubt(doubt: Doubt) -> None:
    _check_estimates(doubt.base)
    terms = len(doubt.base.values) + 2 * len(doubt.frequencies)
    _require(
        0 <= doubt.weight <= 1
        and not doubt.base.form.varying
        and bool(doubt.axes)
        and all(0 <= axis.column < len(doubt.base.form.variables) for axis in doubt.axes)
        and doubt.frequencies.shape[1:] == (len(doubt.axes),)
        and (doubt.mean.shape, doubt.root.shape) == ((terms,), (terms, terms)),
        "the parts of a smooth function do not agree",
    )


def _checked_model(model: Model) -> Model:
    fronts, labels = model.fronts, model.labels
    _require(
        bool(fronts)
        and _have_length(len(fronts), labels.targets, labels.y_units)
        and (labels.several or len(fronts) == 1),
        "it does not have a front for each target",
    )
    for front in fronts:
        _require(bool(front.equations and front.alternatives), "a front has no equations")
        for equation in front.equations + front.alternatives:
            _check_equation(equation)
        for doubt in front.doubts:
            _check_doubt(doubt)
        _require(
            front.ranges.shape == (2, len(front.variables))
            and _have_length(len(front.variables), labels.headers, labels.X_units),
            "it does not have a range, and any header or unit, for each column",
        )
    _require(set(labels.times) <= set(model.variables), "it has a time that is not a column")
    count_threads(model.options.n_jobs)  # which refuses 0, and a number past its limit
    return model


def _are_distinct(names: Sequence[str]) -> bool:
    return len(set(names)) == len(names)


def _have_length(length: int, *lists: Sized | None) -> bool:
    return all(each is None or len(each) == length for each in lists)


def _require(holds: bool, complaint: str) -> None:
    if not holds:
        raise ValueError(complaint)
