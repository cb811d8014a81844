"""Which rows of a table a search is of."""

from __future__ import annotations

import hashlib
import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symcore.data.arrays import Dataset
from symcore.options import Options

USUAL_HOLDOUT = 0.2
MOST_GROUPS = 100
SOUGHT_COPIES = 400  # pairs that a sample would hold, if every row had a copy


def split_rows(data: Dataset, options: Options, seed: int) -> tuple[Dataset, Dataset | None]:
    """Those to fit, and those held out: the same on every warm start, and for every target."""
    data = _without_empty_groups(data)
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


def merge_copies(data: Dataset) -> Dataset:
    """Copies are not new evidence: a few rows would pass for many, and be interpolated. So each
    counts only as weight. Equal rows are copies if inputs that recur always come with the same y,
    and otherwise as far as the whole table is repeated."""
    sample = data.thinned(max(math.isqrt(2 * SOUGHT_COPIES * len(data.y)), 1000))
    if len(set(sample.y.tolist())) == len(sample.y) or len(set(_hash(sample))) == len(sample.y):
        return data
    _, firsts, copy_of, counts = np.unique(_hash(data), True, True, True)
    if len(np.unique(_hash(data, with_y=False))) == len(firsts):
        kept, each = firsts, np.bincount(copy_of, data.weights)
    elif (times := np.gcd.reduce(counts)) > 1:
        kept = np.argsort(copy_of, kind="stable")[::times]
        each = (np.bincount(copy_of, data.weights) * times / counts)[copy_of[kept]]
    else:
        return data
    weights = np.zeros(len(data.y))
    weights[kept] = each * len(kept) / len(data.y)
    return replace(data, weights=None).reweighted(weights)


def fingerprint(data: Dataset, options: Options) -> str:
    """Of all that a description length depends on. A long table is summed, and only sampled."""
    few = data.take(slice(None, None, 1 + len(data.y) // 1000))
    digest = hashlib.sha256(
        repr([options.loss, options.template, options.constants, data.units]).encode()
    )
    for array in (few.X, few.y, few.weights, few.groups and few.groups.codes):
        digest.update(b"" if array is None else np.ascontiguousarray(array).data)
    for array in (data.X, data.y, data.weights):
        digest.update(b"" if array is None else array.view(np.uint64).sum().tobytes())
    return digest.hexdigest()[:16]


def _hash(data: Dataset, with_y: bool = True) -> NDArray[np.uint64]:
    """Of each row, with its group."""
    columns: list[Any] = [*data.X.T, *[data.y] * with_y]
    hashes = np.zeros(len(data.y), np.uint64)
    for column in columns + ([] if data.groups is None else [data.groups.codes]):
        hashes ^= (column + 0.0).view(np.uint64)
        hashes ^= hashes >> np.uint64(32)
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    return hashes


def _without_empty_groups(data: Dataset) -> Dataset:
    if data.groups is None:
        return data
    is_present = np.bincount(data.groups.codes, minlength=len(data.groups.labels)) > 0
    if is_present.sum() > MOST_GROUPS:
        raise ValueError(f"there are {is_present.sum()} groups; the limit is {MOST_GROUPS}")
    labels = tuple(data.groups.labels[code] for code in np.flatnonzero(is_present))
    codes = (is_present.cumsum() - 1)[data.groups.codes]
    return replace(data, groups=replace(data.groups, labels=labels, codes=codes))
