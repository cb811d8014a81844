"""Turns fits into a front: the best of each size and the rivals, scored on all rows."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from symcore.arrays import Array, Dataset
from symcore.fitting.blocks import map_blocks
from symcore.fitting.diagnosis import diagnose
from symcore.fitting.estimates import Estimates, estimate, with_digits
from symcore.fitting.fit import FARTHEST_BEHIND, Fit
from symcore.fitting.rounds import GRACE_SECONDS, Outcome
from symcore.front import Equation, Front, Lineage
from symcore.options import SELECTIONS

MOST_ALTERNATIVES = 10
DIAGNOSED_ROWS = 4096
VALUES_AT_ONCE = 4_000_000  # that are scored between looks at the clock

Score = tuple[float, float]  # the loss and R²


def build_front(
    outcome: Outcome,
    data: Dataset,
    held_out: Dataset | None,
    lineage: Lineage,
    threads: int,
    seconds: float,
) -> Front:
    """If a large table's scores would take more than the `seconds`, the worse fits are left out."""
    deadline = time.monotonic() + max(seconds, 0) + GRACE_SECONDS / 2
    scorer = _Scorer(data, threads)
    scores = dict(zip(map(id, outcome.guesses), scorer.score(outcome.guesses), strict=True))
    waiting, fits = sorted(outcome.fits, key=lambda fit: fit.length), list[Fit]()
    count = max(1, VALUES_AT_ONCE // len(data.y))
    while waiting and not (fits and time.monotonic() > deadline):
        some, waiting = waiting[:count], waiting[count:]
        scores |= zip(map(id, some), scorer.score(some), strict=True)
        fits += [fit for fit in some if math.isfinite(scores[id(fit)][0])]
    if not fits:
        raise ValueError("no formula is finite on these data; rescale the largest values")

    by_size, rivals = _best_of_each_size(fits, scores), _rivals(fits, outcome.guesses, scores)
    listed = list({id(fit): fit for fit in (*by_size, *rivals)}.values())
    tests = held_out and _Scorer(held_out, threads).score(listed)
    sample = outcome.rows.thinned(DIAGNOSED_ROWS)

    def errors_of(fit: Fit) -> Estimates:
        """Those from the sample alone are quicker, and too large."""
        has_time = time.monotonic() < deadline
        rows = data if fit.saw_all_rows and has_time else outcome.rows
        return with_digits(estimate(fit, rows, threads), sample)

    equations = {
        id(fit): Equation(
            errors_of(fit),
            *scores[id(fit)],
            fit.length,
            tests[place][1] if tests else None,
            any(fit is guess for guess in outcome.guesses),
        )
        for place, fit in enumerate(listed)
    }
    front = Front(
        tuple(equations[id(fit)] for fit in by_size),
        tuple(equations[id(fit)] for fit in sorted(rivals, key=lambda fit: fit.length)),
        data.ranges,
        len(data.y),
        lineage,
    )
    chosen = {front.choose(selection) for selection in SELECTIONS}
    diagnosed = (
        replace(each, warnings=diagnose(each.estimates, sample, front.ranges))
        if row in chosen
        else each
        for row, each in enumerate(front.equations)
    )
    return replace(front, equations=tuple(diagnosed))


class _Scorer:
    """Runs each formula as it is printed, on all rows."""

    def __init__(self, data: Dataset, threads: int) -> None:
        self._data, self._threads = data, threads
        # In units of the largest value, squares neither overflow nor vanish.
        self._unit = max(float(data.y.max()), -float(data.y.min())) or 1.0
        self._weight = len(data.y) if data.weights is None else data.weights.sum()
        mean = self._unit * self._mean(lambda block: [block.y / self._unit])[0]
        self._variance = self._mean(lambda block: [((block.y - mean) / self._unit) ** 2])[0]

    def score(self, fits: Sequence[Fit]) -> list[Score]:
        """The loss is infinite if the formula is not finite."""

        def squares(block: Dataset) -> Iterator[Array]:
            for fit in fits:
                errors = fit.predict(block)
                errors -= block.y
                errors /= self._unit
                yield np.square(errors, out=errors)

        return list(map(self._as_score, self._mean(squares))) if fits else []

    def _mean(self, values: Callable[[Dataset], Iterable[Array]]) -> list[float]:
        """Over the rows, with their weights, of each of several values."""

        def total(block: Dataset) -> list[float]:
            with np.errstate(all="ignore"):
                weights = block.weights
                return [
                    np.sum(each if weights is None else each * weights) for each in values(block)
                ]

        with np.errstate(all="ignore"):
            totals = np.sum(map_blocks(total, self._data, self._threads), axis=0)
        return list(map(float, totals / self._weight))

    def _as_score(self, error: float) -> Score:
        largest = sys.float_info.max
        if not math.isfinite(error):
            return math.inf, -largest
        r2 = 1 - error / self._variance if self._variance > 1e-30 else float(error <= 1e-30)
        return min(error * self._unit * self._unit, largest), max(r2, -largest)


def _best_of_each_size(fits: list[Fit], scores: dict[int, Score]) -> list[Fit]:
    """Each fits better than all smaller ones, but for the first of `fits`, which always stays."""

    def r2(fit: Fit) -> float:
        return scores[id(fit)][1]

    kept: list[Fit] = []
    for fit in sorted(
        fits, key=lambda fit: (fit.expression.complexity, fit is not fits[0], -r2(fit))
    ):
        is_new_size = not kept or fit.expression.complexity > kept[-1].expression.complexity
        if fit is fits[0] or (is_new_size and all(r2(fit) > r2(other) for other in kept)):
            kept.append(fit)
    return kept


def _rivals(fits: list[Fit], guesses: list[Fit], scores: dict[int, Score]) -> list[Fit]:
    rivals = list(guesses)
    for fit in fits:
        is_close = fit.length <= fits[0].length + FARTHEST_BEHIND
        if not is_close or len(rivals) == MOST_ALTERNATIVES + len(guesses):
            break
        if not any(
            _agree(scores[id(fit)], scores[id(other)]) and other.length < fit.length + 1e-3
            for other in rivals
        ):
            rivals.append(fit)
    return rivals


def _agree(a: Score, b: Score) -> bool:
    """Whether two fits are one function, written in two ways."""
    return math.isclose(a[0], b[0], rel_tol=1e-7) or min(a[1], b[1]) >= 1 - 1e-15
