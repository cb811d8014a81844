"""Fits a formula that the user has written, and searches for the functions that it leaves open.

Near a fit, the template is linear in an open function. So what that function should be on each row,
and how much each row knows of it, make an ordinary weighted table for the engine: local scoring
(Hastie and Tibshirani, 1986). Each formula found is put in its place, all constants are refitted
together, and the next round starts from the best.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from symcore import _core
from symcore.arrays import Array, Dataset
from symcore.expression import Expression
from symcore.fitting.fit import Fit, fit_constants
from symcore.fitting.form import Form, fresh_names
from symcore.fitting.groups import share_constants, with_varying
from symcore.fitting.losses import Loss
from symcore.fitting.rounds import Outcome, Rounds
from symcore.fitting.written import read_written
from symcore.task import as_bounds, find_index

STARTS = 40
STARTS_FITTED = 8
SCREENING_ROWS = 500
SEARCH_ROWS = 4000
ROUND_SHARES = (0.04, 0.05, 0.08, 0.12, 0.2, 0.8)
FILLINGS_TRIED = 10  # of each search
SHARINGS_TRIED = 4
ROUGH_STEPS = 6  # of a fit with open functions, which would drive the constants to some limit
EXACT = -20  # nats for each row, which only rounding errors reach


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


@dataclass(frozen=True)
class Filled:
    """Each open function is a formula in its own arguments."""

    fit: Fit
    functions: dict[str, Form]


class Template:
    def __init__(self, data: Dataset, rounds: Rounds) -> None:
        options = rounds.options
        self._rounds, self._names = rounds, data.names
        self._loss = Loss.named(options.loss, data.y)
        self._body, self._holes = read_written(str(options.template), data, options, "template")
        names = [
            name for name in self._body.variables[len(data.names) :] if name not in self._holes
        ]
        given = options.constants or {}
        for name in given:
            find_index(name, names, "constants")
        constants = {name: Constant.of(name, given.get(name, {})) for name in names}
        self._fixed = {
            name: float(each.fixed) for name, each in constants.items() if each.fixed is not None
        }
        self._free = {name: each for name, each in constants.items() if each.fixed is None}
        self._bounds = {name: as_bounds(each.bounds, name) for name, each in self._free.items()}
        self._earlier: dict[str, str] = {}
        self._rows = data.thinned()
        self._sample = data.thinned(SEARCH_ROWS if self._holes else SCREENING_ROWS)

    def fill(self, earlier: Sequence[str] = ()) -> Outcome:
        """`earlier` are the fillings of a fit before this one."""
        self._earlier = dict(zip(self._holes, earlier, strict=False))
        rounds, found = self._rounds, [self._start()]
        for turn, share in enumerate(ROUND_SHARES if self._holes else ()):
            before = _best(found)
            for hole in self._holes:
                if not rounds.is_over:
                    is_trial = turn < len(ROUND_SHARES) - 1
                    found += self._refill(_best(found), hole, share / len(self._holes), is_trial)
            if before.fit.length < EXACT * len(self._sample.y) and _best(found) is before:
                break
        worst_first = sorted((each.fit for each in found), key=lambda fit: -fit.length)
        distinct = {str(fit.form.expression): fit for fit in worst_first}.values()
        fits = sorted(distinct, key=lambda fit: fit.length)[: 3 * FILLINGS_TRIED]
        kept = [name for name, each in self._free.items() if each.shared is not None]

        def finish(fit: Fit) -> Fit:
            if fit.length <= fits[:SHARINGS_TRIED][-1].length:
                fit = share_constants(fit, self._sample, self._bounds, kept)
            return fit_constants(fit, self._rows, self._bounds)

        return replace(self._outcome(found), fits=rounds.each(finish, fits), rows=self._rows)

    def _outcome(self, found: list[Filled]) -> Outcome:
        fillings = [str(self._function(_best(found), hole)) for hole in self._holes]
        return Outcome([each.fit for each in found], self._sample, [], self._bounds, fillings)

    def _function(self, filled: Filled, hole: str) -> Expression:
        """With numbers: those of the first group, if they vary."""
        fit, function = filled.fit, filled.functions[hole]
        own = Form(
            function.expression, tuple(function.expression.variables[len(self._holes[hole]) :])
        )
        return own.bind(fit.values[[fit.form.names.index(name) for name in function.shared]])

    def _start(self) -> Filled:
        """Each open function starts as a constant."""
        functions = {
            hole: Form.of(Expression.parse("1.0", self._arguments(hole), self._body.operators))[0]
            for hole in self._holes
        }
        form, functions = self._compose(functions)
        screen = self._sample.thinned(SCREENING_ROWS)
        random = np.random.default_rng(0)
        sizes = [
            1.0,
            *np.median(np.abs(screen.X), axis=0)[
                [k for k in self._body._columns() if k < len(self._names)]
            ],
        ]
        starts = []
        for attempt in range(50 * STARTS):
            values = np.array(
                [self._draw(name, attempt, screen.y, sizes, random) for name in form.shared]
            )
            start = Fit(form, values, Loss())
            with np.errstate(all="ignore"):
                predicted = start.predict(screen)
                if math.isfinite(misfit := float(np.abs(predicted - screen.y).mean())):
                    starts.append((_unlikeness(predicted, screen.y), misfit, start))
            enough = (
                1 if self._rounds.is_late or not form.shared else STARTS * min(len(form.shared), 5)
            )
            if len(starts) >= enough:
                break
        if not starts:
            raise ValueError("the template is not finite on every row; give its constants starts")
        steps = ROUGH_STEPS if self._holes else 30
        tried = [
            starts[0],
            *sorted(starts, key=lambda each: each[0])[:STARTS_FITTED],
            *sorted(starts, key=lambda each: each[1])[: STARTS_FITTED // 2],
        ]
        best = min(
            self._rounds.each(
                lambda each: fit_constants(each[2], screen, self._bounds, steps), tried
            ),
            key=lambda fit: fit.length,
        )
        return Filled(
            fit_constants(
                self._by_group(replace(best, loss=self._loss)), self._sample, self._bounds, steps
            ),
            functions,
        )

    def _draw(
        self, name: str, attempt: int, y: Array, sizes: list[float], random: np.random.Generator
    ) -> float:
        """A constant is likely to be the size of 1, of y or of a column, or of a ratio of those."""
        start = self._free[name].start if name in self._free else None
        low, high = self._bounds.get(name, (-math.inf, math.inf))
        if start is not None:
            return start
        if math.isfinite(high - low):
            return random.uniform(low, high)
        size = (float(np.abs(y).mean()) or 1.0) ** random.choice([0, 0, 1]) * (
            random.choice(sizes) or 1.0
        ) ** random.choice([-2, -1, -1, 0, 1, 1])
        value = (
            1.0 if attempt == 0 else size * math.exp(random.normal()) * random.choice([1, 1, 1, -1])
        )
        return low + abs(value) if value <= low else high - abs(value) if value >= high else value

    def _by_group(self, fit: Fit) -> Fit:
        if self._sample.groups is None:
            return fit
        varying = [name for name, each in self._free.items() if not each.shared]
        return with_varying(fit, varying, self._sample.groups.labels)

    def _arguments(self, hole: str) -> list[str]:
        return [f"u{place}" for place in range(len(self._holes[hole]))]

    def _compose(
        self, functions: dict[str, Form], probed: str | None = None
    ) -> tuple[Form, dict[str, Form]]:
        """The template with the functions in their places, and they with their constants renamed
        to match. The `probed` one stays a variable, which comes last."""
        new = iter(
            fresh_names(sum(len(each.shared) for each in functions.values()), self._body.variables)
        )
        renamed = {hole: tuple(next(new) for _ in each.shared) for hole, each in functions.items()}
        constants = (*self._free, *(name for names in renamed.values() for name in names))
        names = [*self._names, *constants, *([probed] if probed else [])]
        parts: dict[str, float | Expression] = dict(self._fixed)
        for hole, function in functions.items():
            inner = [_core.substitute(each, self._fixed, names) for each in self._holes[hole]]
            inner += [_core.variable(name, names) for name in renamed[hole]]
            values = dict(zip(function.expression.variables, inner, strict=True))
            if hole != probed:
                parts[hole] = _core.substitute(function.expression, values, names)
        functions = {hole: Form(each.expression, renamed[hole]) for hole, each in functions.items()}
        return Form(_core.substitute(self._body, parts, names), constants), functions

    def _columns(self, fit: Fit) -> dict[str, Array]:
        """Every variable and constant, on each row."""
        data, names = self._sample, np.array(fit.form.names)
        columns = dict(zip(self._names, data.X.T, strict=True))
        for name in (*fit.form.shared, *fit.form.varying):
            rows = (
                fit.form.codes(data.groups)
                if name in fit.form.varying
                else np.zeros(len(data.y), int)
            )
            columns[name] = fit.values[names == name][rows]
        return columns | {name: np.full(len(data.y), value) for name, value in self._fixed.items()}

    def _working_table(self, filled: Filled, hole: str) -> Dataset | None:
        data, columns = self._sample, self._columns(filled.fit)

        def run(formula: Expression, names: Sequence[str]) -> Array:
            table = np.column_stack([columns.get(name, data.y) for name in names])
            values: Array = _core.evaluate((formula,), table, 1)[0]
            return values

        function = filled.functions[hole]
        arguments = np.column_stack([run(each, each.variables) for each in self._holes[hole]])
        constants = [columns[name] for name in function.shared]
        now = _core.evaluate((function.expression,), np.column_stack([arguments, *constants]), 1)[0]
        probe = self._compose(filled.functions, hole)[0].expression
        step = 1e-6 * (np.abs(now) + (np.abs(now).mean() or 1))
        sides = []
        for side in (step, -step):
            columns[hole] = now + side
            sides.append(run(probe, probe.variables))
        predicted = filled.fit.predict(data)
        with np.errstate(all="ignore"):
            slopes = np.nan_to_num((sides[0] - sides[1]) / (2 * step), posinf=0, neginf=0)
            target = now + (data.y - predicted) / slopes
            weights = (slopes / np.abs(slopes).max()) ** 2 * self._loss.search_weights(
                data, predicted
            )
        usable = np.isfinite(target) & np.isfinite(arguments).all(axis=1) & (weights > 1e-12)
        table = Dataset(arguments, target, self._arguments(hole), data.weights)
        return table.reweighted(np.where(usable, weights, 0)) if usable.any() else None

    def _refill(self, filled: Filled, hole: str, share: float, is_trial: bool) -> list[Filled]:
        if (table := self._working_table(filled, hole)) is None:
            return []
        old = dict(zip(filled.fit.form.labels, filled.fit.values, strict=True))
        guesses = [self._function(filled, hole)]
        if hole in self._earlier:
            guesses.append(Expression.parse(self._earlier[hole], table.names, self._body.operators))
        options = replace(
            self._rounds.options,
            loss="squared",
            required_variables=None,
            monotonic=None,
            bounds=None,
        )

        def try_filling(found: Fit) -> Filled:
            form, functions = self._compose(filled.functions | {hole: found.form})
            starts = dict(old)
            for name, each in functions.items():
                values = (
                    found.values
                    if name == hole
                    else [old[k] for k in filled.functions[name].shared]
                )
                starts |= zip(each.shared, values, strict=True)
            form = self._by_group(Fit(form, np.zeros(len(form.shared)), self._loss)).form
            start = Fit(form, np.array([starts[label] for label in form.labels]), self._loss)
            return Filled(fit_constants(start, self._sample, self._bounds, 30), functions)

        def so_far(found: Outcome) -> Outcome:
            return self._outcome([filled, *map(try_filling, found.fits[:1])])

        found = self._rounds.search(table, share, guesses, is_trial, options, complete=so_far)
        return self._rounds.each(try_filling, found.fits[:FILLINGS_TRIED])


def _best(found: list[Filled]) -> Filled:
    return min(found, key=lambda each: each.fit.length)


def _unlikeness(predicted: Array, y: Array) -> float:
    """What a scale and an offset would leave unexplained."""
    return float(1 - np.nan_to_num(np.corrcoef(predicted, y)[0, 1]) ** 2) if len(y) > 1 else 1
