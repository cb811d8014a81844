"""Fits one target, in whichever way its options call for."""

from __future__ import annotations

import hashlib
import math
from dataclasses import replace

import numpy as np

from symcore import _core
from symcore.arrays import Dataset
from symcore.expression import Expression
from symcore.fitting.all_rows import refit_on_all_rows
from symcore.fitting.direct import search_once, search_reweighted, with_likelier_noise
from symcore.fitting.fit import Fit
from symcore.fitting.form import Form
from symcore.fitting.groups import check_groups, share_shape
from symcore.fitting.losses import Loss
from symcore.fitting.ranking import build_front
from symcore.fitting.rounds import Outcome, Rounds
from symcore.fitting.screening import WIDEST
from symcore.fitting.template import Template
from symcore.fitting.written import read_written
from symcore.front import Front, Lineage
from symcore.options import Options
from symcore.task import make_task

USUAL_HOLDOUT = 0.2
MOST_MERGED_ROWS = 10_000
REWEIGHTED = ("absolute", "huber", "poisson")
FINISHING_SHARE = 0.4  # of a time limit, at the most
SECONDS_PER_ROW = 6e-7  # that the last fits and the scores take, on one thread


class Target:
    def __init__(
        self, table: Dataset, options: Options, earlier: Front | None, resumes: bool
    ) -> None:
        """If it `resumes` an earlier front, what that has spent counts as its own."""
        lineage = Lineage(options.random_state or 0) if earlier is None else earlier.lineage.next()
        data, self._held_out = _hold_out(table, options, lineage.holdout_seed)
        self._data = check_groups(data)
        self._distinct = _merge_copies(self._data)
        self.lineage = replace(lineage, fingerprint=_fingerprint(self._data, options))
        if not resumes:
            self.lineage = replace(self.lineage, evaluations=0, seconds=0)
        if options.random_state is not None:  # so that a warm start does not repeat itself
            options = replace(
                options, random_state=options.random_state + 1000 * lineage.generation
            )
        self.options = options
        self._old = [] if earlier is None else _carried_over(earlier, self._data, options)
        self._is_same = self.lineage.fingerprint == lineage.fingerprint

    def fit(self, rounds: Rounds) -> Front:
        try:
            outcome = self._find(rounds)
        except KeyboardInterrupt:  # between searches, or after them
            if rounds.latest is None:
                raise
            rounds.interrupted = True
            return self.front(rounds.latest(), rounds, is_interim=True)
        return rounds.each(lambda found: self.front(found, rounds), [outcome])[0]

    def _find(self, rounds: Rounds) -> Outcome:
        data, options = self._distinct, rounds.options
        rounds.reserve = min(
            FINISHING_SHARE * rounds.seconds_left, SECONDS_PER_ROW * len(data.y) / rounds.threads
        )

        guesses = [_read_guess(text, data, options) for text in options.guesses or ()]
        earlier = [fit.form.bind(fit.values, 0) for fit in self._old]
        if options.template is not None:
            if guesses:
                raise ValueError("a template is fitted in place of guesses; give one or the other")
            outcome = Template(data, rounds).fill(self.lineage.fillings if self._is_same else ())
        elif data.groups is not None:
            outcome = share_shape(data, rounds, guesses, earlier)
        elif options.loss in REWEIGHTED:
            outcome = search_reweighted(data, rounds, guesses, earlier)
        else:
            outcome = search_once(data, rounds, guesses, earlier)
        if (
            not self._is_direct
            and options.loss == "auto"
            and data.unit_error is None
            and outcome.fits
        ):
            outcome = with_likelier_noise(outcome, rounds)
        return refit_on_all_rows(outcome, data, rounds)

    def front(self, outcome: Outcome, rounds: Rounds, is_interim: bool = False) -> Front:
        """The outcome may be one from the middle of the work."""
        data, options = self._data, self.options
        fits = outcome.fits if self._is_direct else _obedient(outcome.fits, data, options)
        is_draft = is_interim and not (self._is_direct and len(data.names) <= WIDEST)
        if self._is_same and not self.lineage.is_draft:  # their descriptions still hold
            old = _obedient(self._old, data, options)
            fits, is_draft = (old, False) if is_draft and old else ([*fits, *old], is_draft)
        if not fits:
            raise ValueError(
                "no formula that was found is finite and obeys the constraints;"
                " loosen them, or search longer"
            )
        lineage = replace(
            self.lineage,
            evaluations=self.lineage.evaluations + rounds.evaluations,
            seconds=self.lineage.seconds + rounds.seconds,
            is_draft=is_draft,
            fillings=outcome.fillings,
        )
        seconds = 0 if is_interim else rounds.seconds_left
        return build_front(
            replace(outcome, fits=fits), data, self._held_out, lineage, rounds.threads, seconds
        )

    @property
    def _is_direct(self) -> bool:
        """Whether its formulas are the engine's own."""
        options = self.options
        return (
            options.template is None
            and self._data.groups is None
            and options.loss not in REWEIGHTED
        )


def check_target(table: Dataset, options: Options) -> None:
    """Raises now what would otherwise end a run after work on other targets."""
    make_task(table, options)
    if options.loss == "poisson":
        Loss.named(options.loss, table.y)


def fingerprint_of(table: Dataset, options: Options, holdout_seed: int) -> str:
    return _fingerprint(check_groups(_hold_out(table, options, holdout_seed)[0]), options)


def _obedient(fits: list[Fit], data: Dataset, options: Options) -> list[Fit]:
    """Of fits that were made outside the engine. A template is the user's own word, so it need not
    keep to the operators, nor to the units if it cannot."""
    task, has_template = make_task(data, options), options.template is not None

    def obeys(fit: Fit) -> bool:
        return task.obeys(fit.form.bind_each(fit.values), with_rules=not has_template)

    kept = [fit for fit in fits if math.isfinite(fit.length) and obeys(fit)]
    if not kept and has_template and data.units is not None:
        return _obedient(fits, replace(data, units=None), options)
    return kept


def _fingerprint(data: Dataset, options: Options) -> str:
    """Of all that a description length depends on. A long table is summed, and only sampled."""
    few = data.glimpse()
    digest = hashlib.sha256(
        repr([options.loss, options.template, options.constants, data.units]).encode()
    )
    for array in (few.X, few.y, few.weights, few.groups and few.groups.codes):
        digest.update(b"" if array is None else np.ascontiguousarray(array).data)
    for array in (data.X, data.y, data.weights):
        digest.update(b"" if array is None else array.view(np.uint64).sum().tobytes())
    return digest.hexdigest()[:16]


def _merge_copies(data: Dataset) -> Dataset:
    """If inputs that recur always come with the same y, those rows are copies and not new evidence.
    Each then counts as weight, or a few rows would pass for many and be interpolated."""
    if (
        data.groups is not None
        or len(data.y) > MOST_MERGED_ROWS
        or len(np.unique(data.y)) == len(data.y)
    ):
        return data
    _, firsts, copy_of = np.unique(data.X, axis=0, return_index=True, return_inverse=True)
    if len(firsts) == len(data.y) or (data.y != data.y[firsts[copy_of.ravel()]]).any():
        return data
    weights = np.zeros(len(data.y))
    weights[firsts] = np.bincount(copy_of.ravel(), data.weights)
    return replace(data, weights=None).reweighted(weights)


def _hold_out(data: Dataset, options: Options, seed: int) -> tuple[Dataset, Dataset | None]:
    """The same rows on every warm start, and for every target."""
    if options.holdout is None and data.batches is None:
        return data, None
    codes = np.arange(len(data.y)) if data.batches is None else data.batches.codes
    batches = np.random.default_rng(seed).permutation(np.unique(codes))
    fewest = 2 if data.batches is None else 1  # one row has no R²
    if len(batches) <= fewest:
        raise ValueError(
            f"there are too few {'rows' if data.batches is None else 'groups'} to hold some out"
        )
    count = np.clip(
        round((options.holdout or USUAL_HOLDOUT) * len(batches)), fewest, len(batches) - 1
    )
    held = np.isin(codes, batches[:count])
    if data.groups is not None and (
        lost := set(data.groups.codes[held]) - set(data.groups.codes[~held])
    ):
        raise ValueError(
            f"the group {data.groups.labels[min(lost)]!r} would be held out whole,"
            " and then has no constants to be scored with"
        )
    return data.take(~held), data.take(held)


def _read_guess(text: str, data: Dataset, options: Options) -> Expression:
    """A name that is not a column is a number to fit, and starts at 1."""
    formula, holes = read_written(text, data, options, "guess")
    if holes:
        raise ValueError(f"a guess has an unknown function, {next(iter(holes))!r}")
    ones = dict.fromkeys(formula.variables[len(data.names) :], 1.0)
    form, values = Form.of(_core.substitute(formula, ones, data.names))
    # Numbers in a simple ratio would be taken for one number.
    return form.bind(values * (1 + 1e-6 * np.sqrt(np.arange(len(values)) + 0.3)))


def _carried_over(earlier: Front, data: Dataset, options: Options) -> list[Fit]:
    if earlier.variables != data.names or earlier.operators != options.definitions():
        raise ValueError("warm_start needs the same columns and own operators as the last fit")
    labels = () if data.groups is None else data.groups.labels
    fits = [each.fit for each in (*earlier.equations, *earlier.alternatives)]
    return [fit for fit in fits if fit.form.groups in ((), labels)]
