"""Whether a signal varies with a column, in any way that a few bins can show."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from symcore.data.arrays import Array

Bins = NDArray[np.intp]


def sort_into_bins(columns: Array, count: int) -> Bins:
    """For each column, which is a row here: the bin of each value. Equal values share a bin."""
    rows = columns.shape[1]
    edges = np.sort(columns, axis=1)[:, np.arange(1, count) * rows // count]
    # An edge at the greatest value would leave nothing above it.
    edges = np.where(
        edges < columns.max(axis=1, keepdims=True), edges, np.nextafter(edges, -np.inf)
    )
    bins = np.zeros(columns.shape, np.intp)
    for edge in edges.T:
        bins += columns > edge[:, None]
    return bins


def trend_scores(bins: Bins, signal: Array) -> Array:
    """For each column, a chi-squared test as a normal score (Wilson and Hilferty, 1931)."""
    signal = signal - signal.mean()
    shape = (len(bins), int(bins.max()) + 1)
    places = (bins + shape[1] * np.arange(shape[0])[:, None]).ravel()
    counts, sums = (
        np.bincount(places, weights, shape[0] * shape[1]).reshape(shape)
        for weights in (None, np.tile(signal, len(bins)))
    )
    freedom = np.maximum(np.count_nonzero(counts, axis=1) - 1, 1)
    statistic = (sums**2 / np.maximum(counts, 1)).sum(axis=1) / (np.mean(signal**2) or 1)
    variance = 2 / (9 * freedom)
    scores: Array = (np.cbrt(statistic / freedom) - 1 + variance) / np.sqrt(variance)
    return scores
