"""Finds the columns of a wide table that are worth a search.

A column that matters only in a product has no trend of its own, so the target's size is tested as
well as its value, and pairs of columns as well as single ones. Strong columns hide weak ones, so
the tests are repeated on what each search leaves unexplained.
"""

from __future__ import annotations

import math
from collections.abc import Collection

import numpy as np

from symcore.data.arrays import Array, Dataset
from symcore.data.dependence import sort_into_bins, trend_scores

WIDEST = 24  # columns that are searched together
MOST_ROWS = 8000
MOST_VALUES = 4_000_000
MOST_PAIRED = 1000  # columns, the likeliest
NEW_COLUMNS = 6  # from each look
FEW_ROWS = 300  # on which the tests miss much, so that likely columns are taken with the clear ones
LIKELY_COLUMNS = 16
BINS = 12
CLEAR = 1.0  # standard deviations above the highest score that chance is expected to give


class Screen:
    def __init__(self, data: Dataset, kept: Collection[int]) -> None:
        """The `kept` columns are chosen, whatever the tests say."""
        self.sample = data.thinned(min(MOST_ROWS, max(MOST_VALUES // len(data.names), FEW_ROWS)))
        self.columns = sorted(kept)
        self._kept = set(kept)
        self._bins = sort_into_bins(np.ascontiguousarray(self.sample.X.T), BINS)

    def look(self, predicted: Array | None = None, used: Collection[int] = ()) -> bool:
        """Chooses more columns, to explain what a formula in the `used` ones leaves. Returns
        whether any were clear."""
        y, weights = self.sample.y, self.sample.weights
        precision = np.ones(len(y)) if weights is None else np.sqrt(weights / weights.max()) + 1e-12
        residuals = y - (_median(y, precision) if predicted is None else predicted)
        signals = [residuals, np.abs(residuals)]
        if predicted is not None:  # which shows a missing factor
            signals.append(residuals * np.sign(predicted))
        scores = np.max([self._score(_ranks(signal, precision)) for signal in signals], axis=0)
        order = [k for k in np.argsort(-scores, kind="stable").tolist() if k not in self.columns]
        clear = [k for k in order[:NEW_COLUMNS] if scores[k] > CLEAR]
        least = LIKELY_COLUMNS if len(y) < FEW_ROWS else 1
        new = order[: max(len(clear), least - len(self.columns))]
        needed = self._kept | set(used)
        spare = sorted(set(self.columns) - needed, key=lambda k: -scores[k])
        self.columns = sorted({*needed, *new, *spare[: max(WIDEST - len(needed) - len(new), 0)]})
        return bool(clear)

    def _score(self, signal: Array) -> Array:
        """Of each column, above what chance gives the best of so many."""
        bins = self._bins
        alone = np.maximum(trend_scores(bins, signal), trend_scores(bins // (BINS // 3), signal))
        scores: Array = alone - _highest_by_chance(len(bins))

        paired = np.argsort(-scores, kind="stable")[:MOST_PAIRED]
        centred = bins[paired] - bins[paired].mean(axis=1, keepdims=True)
        weighted = centred * signal
        spreads = np.sqrt(weighted**2 @ centred.T**2)
        together = np.abs(weighted @ centred.T) / np.where(spreads > 0, spreads, 1)
        np.fill_diagonal(together, 0)
        best = together.max(axis=1) - _highest_by_chance(len(paired) ** 2)
        scores[paired] = np.maximum(scores[paired], best)
        return scores


def _ranks(values: Array, weights: Array) -> Array:
    """About their mean, and times the weights, by which rows also count. Ties rank equally."""
    order = np.argsort(values)
    below = np.concatenate([[0], np.cumsum(weights[order])])
    ranks = below[np.searchsorted(values[order], values, "left")]
    ranks += below[np.searchsorted(values[order], values, "right")]
    centred: Array = weights * (ranks - np.average(ranks, weights=weights))
    return centred


def _median(values: Array, weights: Array) -> float:
    return float(values[np.abs(_ranks(values, weights) / weights).argmin()])


def _highest_by_chance(tests: int) -> float:
    return math.sqrt(2 * math.log(tests))
