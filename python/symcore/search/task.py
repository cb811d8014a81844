"""Hands a table to the engine with all that the user knows of its law, and takes the results."""

from __future__ import annotations

import math
from collections.abc import Sequence

from symcore import _core
from symcore.data.arrays import Dataset
from symcore.data.names import find_index
from symcore.expression import Expression
from symcore.options import Options, as_bounds
from symcore.result.doubt import Axis, Doubt
from symcore.result.estimates import Estimates, units_of
from symcore.result.form import Form, fresh_names
from symcore.result.front import Equation, Exponent
from symcore.result.noise import NAMES, Noise
from symcore.search.template import Template, read_guess
from symcore.search.textbook import textbook_for
from symcore.search.written import read_written


class Task:
    """It may be of some `columns` alone. Formulas come and go in all of them."""

    def __init__(
        self,
        table: Dataset,
        options: Options,
        held_out: Dataset | None = None,
        columns: Sequence[int] | None = None,
    ) -> None:
        self.options, self._table, self._definitions = options, table, options.definitions()
        self.data = data = table if columns is None else table.select(columns)
        if held_out is not None and columns is not None:
            held_out = held_out.select(columns)
        if options.loss == "poisson" and data.y.min() < 0:
            raise ValueError(
                f"the poisson loss is for counts, but y is {data.y.min()} in row {data.y.argmin()}"
            )
        self.template = None if options.template is None else Template(data, options)
        self.guesses = [
            self.template.read_guess(text) if self.template else read_guess(text, data, options)
            for text in options.guesses or ()
        ]
        self.core = _core.Task(
            _as_table(data),
            make_rules(options),
            _knowledge(data, options),
            self.template.core if self.template else None,
            _core.Loss.__members__.get(options.loss),
            data.unit_error or 0,
            _as_table(held_out) if held_out else None,
            len(table.names) - len(data.names),
            textbook_for(self.template is None and options.textbook, len(table.names)),
            options.unary_operators is not None or options.binary_operators is not None,
        )

    def model_of(self, equation: Equation) -> _core.Model:
        """Of an earlier fit, which may have been of other groups."""
        form, values = equation.estimates.form, self.values_of(equation)
        formula = _core.substitute(form.expression, {}, [*self.data.names, *form.constants])
        if self.template is not None:
            return _core.Model(formula, [self.template.constant(*each) for each in values.items()])
        named = equation.is_guess
        return _core.Model(
            formula, [_core.Constant(each, name=name * named) for name, each in values.items()]
        )

    def values_of(self, equation: Equation) -> dict[str, list[float]]:
        form = equation.estimates.form
        values: dict[str, list[float]] = {name: [] for name in form.constants}
        for name, value in zip(form.names, equation.estimates.values.tolist(), strict=True):
            if not values[name] or form.groups == self._groups:
                values[name].append(value)
        return values

    def form_of(self, model: _core.Model) -> Form:
        """A constant keeps any name that the user gave it, unless that is taken."""
        constants, taken = model.constants, list(self._table.names)
        given = [each.name for each in constants]
        reserved = [*taken, *given, *(self.template.names if self.template else ())]
        fresh = iter(fresh_names(len(constants), reserved))
        for name in given:
            taken.append(name if name and name not in taken else next(fresh))
        names = taken[len(self._table.names) :]
        formula = model.expression([*self.data.names, *names], self._definitions)
        if self.data is not self._table:
            formula = _core.substitute(formula, {}, taken)
        varying = tuple(name for name, each in zip(names, constants, strict=True) if each.varies)
        shared = tuple(name for name in names if name not in varying)
        return Form(formula, shared, varying, self._groups if varying else ())

    def expression_of(self, model: _core.Model) -> Expression:
        return self.form_of(model).bind(model.values)

    def equation_of(self, result: _core.Result) -> Equation:
        model, loss = result.model, result.loss.name
        form, values = self.form_of(model), model.values
        estimates = Estimates(
            form,
            values,
            result.root.reshape(len(values), len(values)),
            result.undetermined,
            result.freedom,
            Noise(NAMES.get(loss, loss), result.power, result.knee),
            result.deviation,
            result.correlation,
            result.reduced_chi2,
            units_of(form, values, self._table.units) if self._table.units else None,
        )
        return Equation(
            estimates,
            result.error,
            result.r2,
            result.length,
            result.holdout_r2,
            result.is_guess,
            has_converged=result.has_converged,
            weight=min(result.weight, 1),
            name=model.title or None,
            exponents=[
                Exponent(self.data.names[each.column], each.simple, each.estimate, each.error)
                for each in result.exponents
            ],
        )

    def doubt_of(self, doubt: _core.Doubt) -> Doubt:
        base, mean = self.equation_of(doubt.base), doubt.mean
        columns = [self._table.names.index(self.data.names[axis.column]) for axis in doubt.axes]
        return Doubt(
            base.weight,
            base.estimates,
            [
                Axis(column, axis.is_logarithmic, axis.centre, axis.reach)
                for column, axis in zip(columns, doubt.axes, strict=True)
            ],
            doubt.frequencies.reshape(-1, len(columns)),
            mean,
            doubt.root.reshape(len(mean), len(mean)),
            doubt.deviation,
        )

    @property
    def _groups(self) -> tuple[str, ...]:
        return () if self.data.groups is None else self.data.groups.labels


def make_rules(options: Options) -> _core.Rules:
    return _core.Rules(
        options.operators(),
        options.definitions(),
        options.maxsize,
        options.settings.without,
        options.nestings(),
    )


def named_columns(data: Dataset, options: Options) -> set[int]:
    """Those that the user's options speak of."""
    named = [*(options.required_variables or ()), *(options.monotonic or ())]
    columns = {find_index(name, data.names, "an option") for name in named}
    for text in [*filter(None, [options.template]), *(options.guesses or ())]:
        if "=" not in text:
            columns |= read_written(text, data, options, "formula").columns(len(data.names))
    return columns


def _as_table(data: Dataset) -> _core.Table:
    if data.groups is None or len(data.groups.labels) == 1:
        return _core.Table(data.X, data.y, data.weights)
    return _core.Table(data.X, data.y, data.weights, data.groups.codes, len(data.groups.labels))


def _knowledge(data: Dataset, options: Options) -> _core.Knowledge:
    rises = {}
    for name, direction in (options.monotonic or {}).items():
        if direction not in (1, -1):
            raise ValueError(
                f"monotonic[{name!r}] must be 1 to rise or -1 to fall, not {direction!r}"
            )
        rises[find_index(name, data.names, "monotonic")] = direction == 1
    required = options.required_variables or ()
    return _core.Knowledge(
        data.units.dimensions() if data.units else None,
        [find_index(name, data.names, "required_variables") for name in required],
        rises,
        (-math.inf, math.inf) if options.bounds is None else as_bounds(options.bounds, "bounds"),
    )
