"""Fits the best formulas of a sample to every row of a large table."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from symcore.arrays import Array, Dataset
from symcore.fitting.blocks import map_blocks
from symcore.fitting.fit import FARTHEST_BEHIND, Bounds, Fit
from symcore.fitting.rounds import Outcome, Rounds

CONTENDERS = 4  # that earn all the rows, if they are close to the best
MOST_STEPS = 3
RIDGE = 1e-12
SETTLED = 0.05  # nats, that another step would gain
ROUNDING_ERROR = 1e-11


def refit_on_all_rows(outcome: Outcome, data: Dataset, rounds: Rounds) -> Outcome:
    """The best few formulas of a sample are fitted to the whole table, and ranked among themselves
    by it. The best keeps the length of the sample's best, so that the others stay behind."""
    sample, fits = outcome.rows, sorted(outcome.fits, key=lambda fit: fit.length)
    if len(sample.y) == len(data.y) or not fits or rounds.is_late:
        return outcome
    if np.allclose(fits[0].predict(sample), sample.y, rtol=ROUNDING_ERROR, atol=0):
        return outcome

    def refit(fit: Fit) -> Fit:
        fitted, misfit = _descend(fit, data, outcome.bounds or {}, rounds)
        digits = 0.5 * len(fit.values) * math.log(len(data.y) / len(sample.y))
        change = misfit - _survey(fit, sample, 1)[0] + digits
        return replace(fitted, length=fit.length + change)

    close = [fit for fit in fits[:CONTENDERS] if fit.length < fits[0].length + FARTHEST_BEHIND]
    refitted = rounds.each(refit, close, at_least=0)
    others = fits[len(refitted) :]
    refitted = [fit for fit in refitted if math.isfinite(fit.length)]
    shift = fits[0].length - min((fit.length for fit in refitted), default=0)
    refitted = [replace(fit, length=fit.length + shift) for fit in refitted]
    return replace(outcome, fits=[*refitted, *others])


def _descend(start: Fit, data: Dataset, bounds: Bounds, rounds: Rounds) -> tuple[Fit, float]:
    """By Gauss-Newton steps, of which one is nearly enough from a sample's minimum. Returns the fit
    and its negative log-likelihood."""
    limits = np.array([bounds.get(name, (-math.inf, math.inf)) for name in start.form.names])
    fit = start
    misfit, step, gain = _survey(fit, data, rounds.threads)
    for _ in range(MOST_STEPS):
        trial = replace(fit, values=fit.values + step)
        if (
            not gain > SETTLED
            or rounds.is_late
            or (trial.values != trial.values.clip(*limits.T)).any()
        ):
            break
        there = _survey(trial, data, rounds.threads)
        if not there[2] < gain:
            break
        fit, (misfit, step, gain) = trial, there
    return replace(fit, saw_all_rows=True) if gain <= SETTLED else fit, misfit


def _survey(fit: Fit, data: Dataset, threads: int) -> tuple[float, Array, float]:
    """The negative log-likelihood, a Gauss-Newton step, and the nats that it should gain."""
    loss, size = fit.loss, len(fit.values)
    few = data.glimpse()
    unit = loss.deviation(few, fit.predict(few))

    def sums(block: Dataset) -> Array:
        predicted, slopes = fit.form.linearise(fit.values, block.X, fit.form.codes(block.groups))
        with np.errstate(all="ignore"):
            squares = len(block.y) * (loss.deviation(block, predicted) / unit) ** 2
            scales = np.log(loss.scale(predicted)).sum() if loss.power else 0
            precision = loss.fitting_precision(block, predicted) / unit
            slopes *= precision[:, None]
            slopes *= fit.sizes
            gradient = (precision * (block.y - predicted)) @ slopes
            return np.concatenate([[squares, scales], gradient, (slopes.T @ slopes).ravel()])

    totals = np.sum(map_blocks(sums, data, threads, size), 0)
    if not np.isfinite(totals).all():
        return math.inf, np.zeros(size), math.nan
    variance, scales = totals[0] / len(data.y), totals[1]
    gradient, curvature = totals[2 : 2 + size], totals[2 + size :].reshape(size, size)
    lengths = np.sqrt(np.where(curvature.diagonal() > 0, curvature.diagonal(), 1))
    scaled = curvature / np.outer(lengths, lengths) + RIDGE * np.eye(size)
    step = np.linalg.solve(scaled, gradient / lengths) / lengths
    misfit = len(data.y) * (math.log(unit) + 0.5 * math.log(variance)) + scales
    return misfit, step * fit.sizes, 0.5 * float(step @ gradient) / variance
