"""Reasons to distrust a formula."""

from __future__ import annotations

import functools
import math
from itertools import compress

import numpy as np

from symcore import _core
from symcore.data.arrays import Array, Dataset
from symcore.data.dependence import sort_into_bins, trend_scores
from symcore.data.names import list_names
from symcore.result.estimates import Estimates
from symcore.result.front import Equation, Front

PROBES = 2048
FACE_SHARE = 0.15  # of the probes' values, that are a column's extremes
FEWEST_ROWS = 40  # in which structure can be seen
MOST_COLUMNS = 50  # that are searched for it
MOST_BINS = 12
CLEAR = 4.0  # standard deviations, which chance gives one column in 30,000
ROUNDING_ERROR = 1e-10
NAMED_OUTLIERS = 5
FEWEST_BENDING_ROWS = 10
BENDS = 3  # the degree of the polynomial that few residuals are tested against
BY_CHANCE = 1e-3
MISSES = "The residuals vary with {}, so the formula misses something."


class FormulaWarning(UserWarning):
    """The chosen formula may mislead."""


class ExtrapolationWarning(FormulaWarning):
    """It was asked for a value outside the range of its data."""


def diagnose(equation: Equation, front: Front, sample: Dataset, allows: bool) -> list[str]:
    """`allows` says whether the errors allow for residuals that are correlated."""
    estimates = equation.estimates
    findings = [_singularity(estimates, front.ranges)]
    if not equation.has_converged:
        findings.append(
            "The fit of the constants did not converge, so they and their errors may be far out."
            " Give starts or bounds, or more time if there is a limit."
        )
    if any(estimates.undetermined):
        names = list(dict.fromkeys(compress(estimates.form.names, estimates.undetermined)))
        findings.append(
            f"The data do not determine {list_names(names)}: one constant can stand in for another,"
            " or has run off towards a limit."
        )
    findings += _structure(estimates, sample, allows)
    chi2 = estimates.reduced_chi2
    if chi2 is not None and chi2 > 1 + CLEAR * math.sqrt(2 / len(sample.y)):
        findings.append(
            f"The reduced chi-squared is {chi2:.3g}: y_err is too small, or the formula is wrong."
            " The constants' errors assume that y_err is right."
        )
    if front.is_approximation:
        findings.append(
            f"It is an approximation: the chance is {front.doubt:.0%} that the law is none of the"
            " formulas that were found."
        )
    return [finding for finding in findings if finding]


def describe_outliers(wild: Dataset, used: list[int]) -> list[str]:
    """By their values, which find them in any file."""
    if not len(wild.y):
        return []
    rows = [
        " where ".join(
            filter(None, [f"{y:.6g}", ", ".join(f"{wild.names[k]} = {x[k]:.6g}" for k in used[:3])])
        )
        for x, y in zip(wild.X[:NAMED_OUTLIERS], wild.y, strict=False)
    ]
    more = f"; and {len(wild.y) - len(rows):,} more" * (len(wild.y) > len(rows))
    return [f"Set aside as outliers: {'; '.join(rows)}{more}. A named loss keeps every row."]


def describe_extrapolation(
    X: Array, names: list[str], ranges: Array, used: list[int]
) -> str | None:
    outside = (X[:, used] < ranges[0, used]) | (X[:, used] > ranges[1, used])
    if not outside.any():
        return None
    column = used[int(outside.sum(axis=0).argmax())]
    return (
        f"{outside.any(axis=1).sum()} of {len(X)} rows are outside the training range,"
        f" in which {names[column]!r} ran from {ranges[0, column]:.6g} to {ranges[1, column]:.6g}."
    )


@functools.lru_cache(16)
def _shares(columns: int) -> Array:
    """Of the way through each column's range, for each probe."""
    random = np.random.default_rng(0)
    return random.uniform(-FACE_SHARE / 2, 1 + FACE_SHARE / 2, (columns, PROBES)).clip(0, 1).T


def _singularity(estimates: Estimates, ranges: Array) -> str | None:
    form = estimates.form
    used = form.columns
    shares, probes = _shares(len(used)), np.zeros((PROBES, len(form.variables)), order="F")
    probes[:, used] = ranges[0, used] * (1 - shares) + ranges[1, used] * shares
    for formula in form.bind_each(estimates.values):
        divisors = _core.divisors(formula)
        values, *below = _core.evaluate((formula, *divisors), probes, 1)
        for divisor, each in zip(divisors, below, strict=True):
            if (each <= 0).any() and (each >= 0).any():
                where = f"where {divisor.format(4)} = 0"
                return f"The formula has a pole inside the data's range, {where}."
        if not np.isfinite(values).all():
            point = probes[np.isfinite(values).argmin()]
            where = ", ".join(f"{form.variables[k]} = {point[k]:.4g}" for k in used)
            return f"The formula has no value in part of the data's range, such as at {where}."
    return None


def _structure(estimates: Estimates, sample: Dataset, allows: bool) -> list[str]:
    """Whether the signs of the residuals follow a column, or the order of the rows."""
    predicted = estimates.predict(sample)
    residuals = sample.y - predicted
    if np.median(np.abs(residuals)) <= ROUNDING_ERROR * np.abs(sample.y).max():
        return []
    if len(residuals) < FEWEST_ROWS:
        bent = _bent_column(estimates, sample) if len(residuals) >= FEWEST_BENDING_ROWS else None
        return [] if bent is None else [MISSES.format(repr(sample.names[bent]))]
    signs = np.sign(residuals - np.median(residuals))
    names = [*map(repr, sample.names[:MOST_COLUMNS]), "the prediction"]
    columns = np.vstack([sample.X.T[:MOST_COLUMNS], predicted])
    scores = trend_scores(sort_into_bins(columns, min(MOST_BINS, len(signs) // 10)), signs)
    worst = int(scores.argmax())
    findings = []
    if scores[worst] > CLEAR:
        findings.append(MISSES.format(names[worst]))
    if estimates.correlation > CLEAR / math.sqrt(len(residuals)):
        findings.append(
            f"Each residual is correlated with the next ({estimates.correlation:.2f})."
            + (" The errors allow for it." if allows else ' Only loss="auto" allows for it.')
        )
    return findings


def _bent_column(estimates: Estimates, sample: Dataset) -> int | None:
    """One of which a polynomial would explain much that the constants cannot, by an F test."""
    from scipy.special import fdtrc

    form = estimates.form
    with np.errstate(all="ignore"):
        predicted, slopes = form.linearise(estimates.values, sample.X, form.codes(sample.groups))
        precisions = np.sqrt(1 if sample.weights is None else sample.weights)
        precisions = np.ones(len(predicted)) * precisions / estimates.loss.scale(predicted)
        errors = (sample.y - predicted) * precisions
        errors /= np.abs(errors).max()

        def left(terms: Array) -> tuple[float, int]:
            terms = terms * precisions[:, None]
            terms = np.nan_to_num(terms / np.abs(terms).max(axis=0), posinf=0, neginf=0)
            amounts, _, rank, _ = np.linalg.lstsq(terms, errors, rcond=1e-10)
            return float(np.sum((errors - terms @ amounts) ** 2)), len(errors) - int(rank)

        if not np.isfinite(errors).all():
            return None
        before, spare = left(slopes)
        chances = []
        for column in sample.X.T[:MOST_COLUMNS]:
            powers = np.vander((column - column.mean()) / np.ptp(column), BENDS + 1)
            after, free = left(np.hstack([slopes, powers]))
            ratio = np.divide((before - after) * free, after * (spare - free))
            chances.append(np.nan_to_num(fdtrc(spare - free, free, ratio), nan=1))
    return int(np.argmin(chances)) if min(chances) * len(chances) < BY_CHANCE else None
