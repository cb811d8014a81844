"""The usual ways to fit: one search, or for some losses a few that reweight the rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from symcore import _core
from symcore.arrays import Dataset
from symcore.expression import Expression
from symcore.fitting.fit import Fit, fit_constants
from symcore.fitting.losses import Loss
from symcore.fitting.rounds import Outcome, Rounds
from symcore.options import LARGEST_MAXSIZE, Options
from symcore.search import Search

TRIAL_SHARES = (0.03, 0.04, 0.06, 0.1)
TRIAL_ROWS = 2000
SETTLED_SHARE = 0.003  # of the rows, whose weight may still change much

CLEARLY_SHORTER = 2  # nats
GUESSES_KEPT = 8  # from one round for the next


def search_once(
    data: Dataset, rounds: Rounds, guesses: Sequence[Expression], earlier: Sequence[Expression]
) -> Outcome:
    """`guesses` are the user's. They and the `earlier` formulas are offered to the search."""
    ranked = _fit_guesses(guesses, data, rounds)
    return replace(rounds.search(data, 1, [*guesses, *earlier]), guesses=ranked)


def search_reweighted(
    data: Dataset, rounds: Rounds, guesses: Sequence[Expression], earlier: Sequence[Expression]
) -> Outcome:
    """The engine fits by least squares. Short trials find the weights under which that is the loss
    that was asked for, and the constants are then refitted under the loss itself."""
    loss = Loss.named(rounds.options.loss, data.y)
    middle = np.median(data.y)
    weights = loss.search_weights(
        data, np.full_like(data.y, middle) if loss.tails else (data.y + data.y.mean()) / 2
    )
    earlier = list(earlier)
    for share in TRIAL_SHARES:
        sample = data.reweighted(weights).thinned(TRIAL_ROWS)
        fits = rounds.search(sample, share, [*guesses, *earlier], True).fits
        earlier += [fit.expression for fit in fits[:GUESSES_KEPT]]
        predicted = next(
            (each for fit in fits if np.isfinite(each := fit.predict(data)).all()), None
        )
        if predicted is None or rounds.is_over:
            break
        weights, before = loss.search_weights(data, predicted), weights
        if np.mean(~np.isclose(weights, before, rtol=0.3)) <= SETTLED_SHARE:
            break
    if rounds.interrupted:
        outcome = Outcome(fits, data)
    else:
        outcome = search_once(
            data.reweighted(weights).thinned(), rounds, guesses, earlier[-3 * GUESSES_KEPT :]
        )

    rows = data.thinned()

    def refit(fit: Fit) -> Fit:
        return replace(fit_constants(replace(fit, loss=loss), rows, steps=30), length=fit.length)

    return Outcome(rounds.each(refit, outcome.fits), rows, list(map(refit, outcome.guesses)))


def with_likelier_noise(outcome: Outcome, rounds: Rounds) -> Outcome:
    """Refits to relative errors, if those describe the best formula's data more briefly."""
    loss = Loss.named("relative", outcome.rows.y)

    def refit(fit: Fit) -> Fit:
        return fit_constants(replace(fit, loss=loss), outcome.rows, outcome.bounds, steps=30)

    fits = sorted(outcome.fits, key=lambda fit: fit.length)
    if rounds.is_late or refit(fits[0]).length > fits[0].length - CLEARLY_SHORTER:
        return outcome
    relative = rounds.each(refit, fits)
    return replace(
        outcome, fits=[*relative, *fits[len(relative) :]], guesses=list(map(refit, outcome.guesses))
    )


def _fit_guesses(guesses: Sequence[Expression], data: Dataset, rounds: Rounds) -> list[Fit]:
    """On the rows of the next search. A guess is ranked even if it may not be the answer."""
    if not guesses:
        return []
    options = rounds.options

    def everything(arity: int, given: Sequence[str] | None) -> list[str]:
        return [*(name for name, count in _core.ARITY.items() if count == arity), *(given or ())]

    anything = Options(
        time_limit=options.time_limit,
        n_jobs=options.n_jobs,
        random_state=rounds.seed,
        binary_operators=everything(2, options.binary_operators),
        unary_operators=everything(1, options.unary_operators),
        maxsize=LARGEST_MAXSIZE,
        loss=options.loss,
    )
    consistent = Search(data, anything).guess(guesses)
    fits = []
    for guess, found in zip(guesses, consistent, strict=True):
        fitted = found or Search(replace(data, units=None), anything).guess([guess])[0]
        if fitted is None:
            raise ValueError(
                f"the guess {guess.format(4)} is not finite on every row,"
                " or has more numbers than they can fix"
            )
        fits.append(
            replace(
                Fit.of(fitted), length=fitted.length + (0 if found else _core.INCONSISTENT_LENGTH)
            )
        )
    return fits
