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
from symcore.result.front import Equation

PROBES = 2048
FACE_SHARE = 0.15  # of the probes' values, that are a column's extremes
FEWEST_ROWS = 40  # in which structure can be seen
MOST_COLUMNS = 50  # that are searched for it
MOST_BINS = 12
CLEAR = 4.0  # standard deviations, which chance gives one column in 30,000
ROUNDING_ERROR = 1e-10


class FormulaWarning(UserWarning):
    """The chosen formula may mislead."""


def diagnose(equation: Equation, sample: Dataset, ranges: Array, allows: bool) -> list[str]:
    """`ranges` has the least and the greatest value of each column. `allows` says whether the
    errors allow for residuals that are correlated."""
    estimates = equation.estimates
    findings = [_singularity(estimates, ranges), *_structure(estimates, sample, allows)]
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
    chi2 = estimates.reduced_chi2
    if chi2 is not None and chi2 > 1 + CLEAR * math.sqrt(2 / len(sample.y)):
        findings.append(
            f"The reduced chi-squared is {chi2:.3g}: y_err is too small, or the formula is wrong."
            " The constants' errors assume that y_err is right."
        )
    return [finding for finding in findings if finding]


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
    if (
        len(residuals) < FEWEST_ROWS
        or np.median(np.abs(residuals)) <= ROUNDING_ERROR * np.abs(sample.y).max()
    ):
        return []
    signs = np.sign(residuals - np.median(residuals))
    names = [*map(repr, sample.names[:MOST_COLUMNS]), "the prediction"]
    columns = np.vstack([sample.X.T[:MOST_COLUMNS], predicted])
    scores = trend_scores(sort_into_bins(columns, min(MOST_BINS, len(signs) // 10)), signs)
    worst = int(scores.argmax())
    findings = []
    if scores[worst] > CLEAR:
        findings.append(f"The residuals vary with {names[worst]}, so the formula misses something.")
    if estimates.correlation > CLEAR / math.sqrt(len(residuals)):
        findings.append(
            f"Each residual is correlated with the next ({estimates.correlation:.2f})."
            + (" The errors allow for it." if allows else ' Only loss="auto" allows for it.')
        )
    return findings
