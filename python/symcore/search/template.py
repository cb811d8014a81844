"""The user's template and guesses, as the engine's models."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from symcore import _core
from symcore.data.arrays import Dataset
from symcore.data.names import find_index
from symcore.expression import Expression
from symcore.options import Options, as_bounds
from symcore.result.form import Form, fresh_names
from symcore.search.written import read_written

_FILLING = re.compile(r"\s*(?P<name>\w+)\s*\((?P<arguments>[^=]*)\)\s*=(?P<formula>.*)", re.DOTALL)


@dataclass(frozen=True)
class Constant:
    start: float | None = None
    bounds: Sequence[float | None] = (None, None)
    fixed: float | None = None
    shared: bool | None = None  # by all groups

    @classmethod
    def of(cls, name: str, given: Any) -> Constant:
        """From a start, a pair of bounds, or a dict of any fields."""
        fields = (
            given
            if isinstance(given, Mapping)
            else {"start" if isinstance(given, Real) else "bounds": given}
        )
        for key, value in fields.items():
            find_index(key, list(cls.__annotations__), f"constants[{name!r}]")
            if key in ("start", "fixed") and not (isinstance(value, Real) and math.isfinite(value)):
                raise ValueError(f"the {key} value of {name!r} must be a number, not {value!r}")
        constant = cls(**fields)
        low, high = as_bounds(constant.bounds, f"the bounds of {name!r}")
        if constant.start is not None and not low <= constant.start <= high:
            raise ValueError(f"the start of {name!r} is outside its bounds")
        return constant


class Template:
    def __init__(self, data: Dataset, options: Options) -> None:
        self._data, self._options = data, options
        body, holes = read_written(str(options.template), data, options, "template")
        names = [name for name in body.variables[len(data.names) :] if name not in holes]
        given = options.constants or {}
        for name in given:
            find_index(name, names, "constants")
        constants = {name: Constant.of(name, given.get(name, {})) for name in names}
        fixed = {name: each.fixed for name, each in constants.items() if each.fixed is not None}
        self._free = {name: each for name, each in constants.items() if name not in fixed}
        known = [*data.names, *self._free]
        self._holes = {
            name: [_core.substitute(each, fixed, known) for each in arguments]
            for name, arguments in holes.items()
        }
        body = _core.substitute(body, fixed, [*known, *holes])
        self.names = body.variables[len(data.names) :]  # that no other constant may take
        self.core = _core.Template(body, self._constants({}), list(self._holes.values()))

    def constant(self, name: str, values: Sequence[float] | None) -> _core.Constant:
        """One of its own, or else one of what fills it."""
        if name not in self._free:
            return _core.Constant(values or [math.nan], is_shared=True)
        own = self._free[name]
        start = math.nan if own.start is None else own.start
        return _core.Constant(values or [start], as_bounds(own.bounds, name), own.shared, name)

    def fillings(self, model: _core.Model) -> list[str]:
        """What stands in each hole, with its numbers, in the arguments u0, u1, ..."""
        texts = []
        for hole, function in zip(self._holes, self.core.functions_in(model), strict=False):
            constants = tuple(f"c{k}" for k in range(len(function.constants)))
            names = [*self._arguments(hole), *constants]
            form = Form(function.expression(names, self._options.definitions()), constants)
            texts.append(str(form.bind(function.values)))
        return texts

    def filled(
        self, fillings: Sequence[str], values: Mapping[str, Sequence[float]]
    ) -> list[_core.Model]:
        """With what `fillings` gave; or nothing, if that was for a template with other holes."""
        try:
            functions = [
                _as_model(
                    Expression.parse(text, self._arguments(hole), self._options.definitions())
                )
                for hole, text in zip(self._holes, fillings, strict=True)
            ]
        except ValueError:
            return []
        return [self.core.fill(self._constants(values), functions)]

    def read_guess(self, text: str) -> _core.Model:
        """It fills holes, as in "f(u) = a*u**2; g(u) = 1/u", or one hole whose arguments are the
        only columns that it uses. Any other is a whole formula."""
        parts = [_FILLING.fullmatch(part) for part in text.split(";")]
        functions = {}
        for part in filter(None, parts if all(parts) else ()):
            hole = list(self._holes)[find_index(part["name"], list(self._holes), "a guess")]
            names = [name.strip().strip("`") for name in part["arguments"].split(",")]
            if len(names) != len(self._holes[hole]):
                raise ValueError(f"the template gives {hole} {len(self._holes[hole])} arguments")
            table = Dataset(np.empty((0, len(names))), np.empty(0), names)
            functions[hole] = _as_model(*_read_formula(part["formula"], table, self._options))
        if not functions:
            formula, constants = _read_formula(text, self._data, self._options)
            used = {formula.variables[k] for k in formula._columns()} - set(constants)
            hole = next((name for name in self._holes if used <= set(self._columns(name))), "")
            if not hole:
                return _as_model(formula, constants)
            inner = _core.substitute(formula, {}, [*self._columns(hole), *constants])
            functions[hole] = _as_model(inner, constants)
        return self.core.fill(
            self._constants({}),
            [functions.get(hole) or self._unknown(hole) for hole in self._holes],
        )

    def _constants(self, values: Mapping[str, Sequence[float]]) -> list[_core.Constant]:
        return [self.constant(name, values.get(name)) for name in self._free]

    def _arguments(self, hole: str) -> list[str]:
        return [f"u{place}" for place in range(len(self._holes[hole]))]

    def _columns(self, hole: str) -> list[str]:
        """The column that each argument is. One that is more than that gets no valid name."""
        return [
            each.variables[each._columns()[0]] if each.complexity == 1 and each._columns() else ""
            for each in self._holes[hole]
        ]

    def _unknown(self, hole: str) -> _core.Model:
        return _as_model(Expression.parse("c", [*self._arguments(hole), "c"]), ["c"])


def read_guess(text: str, data: Dataset, options: Options) -> _core.Model:
    return _as_model(*_read_formula(text, data, options))


def _read_formula(text: str, data: Dataset, options: Options) -> tuple[Expression, list[str]]:
    """With the names in it that are not columns."""
    formula, holes = read_written(text, data, options, "guess")
    if holes:
        raise ValueError(f"a guess has an unknown function, {next(iter(holes))!r}")
    return formula, formula.variables[len(data.names) :]


def _as_model(formula: Expression, names: Sequence[str] = ()) -> _core.Model:
    """Its last variables, `names`, have no starts. Its fitted numbers start as they are."""
    numbers = _core.numbers(formula)
    more = fresh_names(len(numbers), formula.variables)
    starts = zip([*names, *more], [math.nan] * len(names) + numbers, strict=True)
    constants = [_core.Constant([start], name=name) for name, start in starts]
    return _core.Model(_core.lift(formula, more), constants)
