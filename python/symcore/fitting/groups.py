"""One shape for several groups of rows, with each constant shared or fitted for each group."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from symcore import _core
from symcore.arrays import Dataset
from symcore.expression import Expression
from symcore.fitting.direct import TRIAL_ROWS
from symcore.fitting.fit import Bounds, Fit, fit_constants
from symcore.fitting.form import Form
from symcore.fitting.losses import Loss
from symcore.fitting.rounds import Outcome, Rounds
from symcore.options import Options
from symcore.search import Search

MOST_GROUPS = 100
SEARCHED_GROUPS = 3  # the largest
SHAPES_PER_SEARCH = 14
SHAPES_SHARED = 6  # the best, whose constants are tried as shared ones
SCREENING_ROWS = 1500
SEARCH_SHARE = 0.8  # of the time; fitting the shapes to every group takes the rest


def share_shape(
    data: Dataset, rounds: Rounds, guesses: Sequence[Expression], earlier: Sequence[Expression]
) -> Outcome:
    """Shapes come from searches of all the rows and of single groups. Each is then fitted to every
    group, and they are ranked by one description of all the data."""
    assert data.groups is not None
    options, codes = rounds.options, data.groups.codes
    loss = Loss.named(options.loss, data.y)
    largest = np.argsort(-np.bincount(codes), kind="stable")[:SEARCHED_GROUPS]
    screen, rows = data.thinned(SCREENING_ROWS), data.thinned()
    parts = [data.take(codes == group).thinned(TRIAL_ROWS) for group in largest]
    offered = [*guesses, *earlier]
    found = rounds.search(screen, 0.1, offered, is_trial=True).fits[:SHAPES_PER_SEARCH]
    for done, part in enumerate(parts):
        if not rounds.is_over:
            fits = rounds.search(part, SEARCH_SHARE / (len(parts) - done), offered).fits
            offered += [fit.expression for fit in fits[:4]]
            found += _spread(fits)

    fitter = _GroupFitter(screen, options, loss)
    shapes = {
        _shape(fit.expression): fit.expression for fit in (*found[SHAPES_PER_SEARCH:], *found)
    }
    separate = sorted(rounds.each(fitter.fit, list(shapes.values())), key=lambda fit: fit.length)
    fits = rounds.each(
        lambda fit: share_constants(fit, screen), separate[:SHAPES_SHARED], at_least=0
    )
    fits += [
        *separate[len(fits) :],
        fit_constants(Fit(*Form.of(found[0].expression), loss), screen),
    ]
    fits.sort(key=lambda fit: fit.length)
    ranked = [share_constants(fitter.fit(guess, loosen=False), screen) for guess in guesses]
    for guess, fit in zip(guesses, ranked, strict=True):
        if not np.isfinite(fit.predict(rows)).all():
            raise ValueError(f"the guess {guess.format(4)} is not finite on every row")
    refit = partial(fit_constants, data=rows)
    return Outcome(rounds.each(refit, fits), rows, list(map(refit, ranked)))


def check_groups(data: Dataset) -> Dataset:
    """Without the labels that have no rows."""
    if data.groups is None:
        return data
    present, codes = np.unique(data.groups.codes, return_inverse=True)
    if len(present) > MOST_GROUPS:
        raise ValueError(f"there are {len(present)} groups; the limit is {MOST_GROUPS}")
    labels = tuple(data.groups.labels[code] for code in present)
    return replace(data, groups=replace(data.groups, labels=labels, codes=codes))


def with_varying(fit: Fit, varying: Sequence[str], groups: tuple[str, ...]) -> Fit:
    """With just these constants fitted for each group. A shared one starts at a median."""
    names = np.array(fit.form.names)
    values = {name: fit.values[names == name] for name in (*fit.form.shared, *fit.form.varying)}
    order = fit.form.expression.variables[len(fit.form.variables) :]
    form = Form(
        fit.form.expression,
        tuple(name for name in order if name not in varying),
        tuple(name for name in order if name in varying),
        groups if varying else (),
    )
    middles = [np.sort(values[name])[len(values[name]) // 2] for name in form.shared]
    each = [np.broadcast_to(values[name], len(groups)) for name in form.varying]
    return Fit(form, np.concatenate([middles, *each]), fit.loss)


def share_constants(
    fit: Fit, data: Dataset, bounds: Bounds | None = None, kept: Sequence[str] = ()
) -> Fit:
    """Shares one constant after another, as long as that shortens the description."""
    for name in fit.form.varying:
        if name not in kept:
            others = [other for other in fit.form.varying if other != name]
            trial = fit_constants(
                with_varying(fit, others, fit.form.groups), data, bounds, steps=30
            )
            fit = min(fit, trial, key=lambda each: each.length)
    return fit


class _GroupFitter:
    """Fits a formula to each group on its own."""

    def __init__(self, data: Dataset, options: Options, loss: Loss) -> None:
        assert data.groups is not None
        self._data, self._labels, self._loss = data, data.groups.labels, loss
        self._parts = [data.take(data.groups.codes == code) for code in range(len(self._labels))]
        self._engine = Search(
            data, replace(options, settings=replace(options.settings, islands=1))
        ).engine

    def fit(self, formula: Expression, loosen: bool = True) -> Fit:
        assert isinstance(self._engine, _core.Engine)
        form, values = Form.of(self._engine.loosen(formula) if loosen else formula)
        start = Fit(form, values, self._loss)
        each = [fit_constants(start, part, steps=20) for part in self._parts]
        joint = with_varying(start, form.shared, self._labels)
        joint = replace(joint, values=np.column_stack([fit.values for fit in each]).ravel())
        return fit_constants(joint, self._data, steps=10)


def _shape(formula: Expression) -> str:
    return str(Form.of(formula)[0].expression)


def _spread(fits: list[Fit]) -> list[Fit]:
    """The best few, and smaller ones: what is one group's accident costs a constant in each."""
    best, rest = fits[: SHAPES_PER_SEARCH // 2], fits[SHAPES_PER_SEARCH // 2 :]
    size = fits[0].expression.complexity if fits else 0
    return (
        best + [fit for fit in rest if fit.expression.complexity < size][: SHAPES_PER_SEARCH // 2]
    )
