"""Formulas, and their values on a table."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from symcore import _core
from symcore._core import Expression
from symcore.settings import require_whole

__all__ = ["Expression", "count_threads", "evaluate"]


def evaluate(
    expressions: Iterable[Expression], X: ArrayLike, n_jobs: int | None = 1
) -> NDArray[np.floating[Any]]:
    """The value of each formula on each row, with shape (formulas, rows).

    The columns of X are the formulas' variables, in order. The result is float32 if X is, and
    otherwise float64. Outside a formula's domain its value is NaN.
    """
    table = np.asarray(X)
    if table.dtype.kind not in "biuf":
        raise ValueError(f"X holds {table.dtype} values: not real numbers")
    precision = np.float32 if table.dtype == np.float32 else np.float64
    table = np.require(table, precision, "A")
    return _core.evaluate(tuple(expressions), table, count_threads(n_jobs))


def count_threads(n_jobs: int | None) -> int:
    """-1 means every core that this process may use, -2 all but one, and so on. None is -1, unless
    OMP_NUM_THREADS is lower: that is how joblib tells each of its workers of its share."""
    if n_jobs is not None and n_jobs > 0:
        return require_whole("n_jobs", n_jobs, 1)
    if n_jobs == 0:
        raise ValueError("n_jobs must not be 0; use None for all cores")
    cores = _count_cores(os.getpid())
    if n_jobs is None:
        share = os.environ.get("OMP_NUM_THREADS", "")
        return min(cores, max(int(share), 1)) if share.isdecimal() else cores
    return max(1, cores + 1 + int(n_jobs))


@functools.cache
def _count_cores(process: int) -> int:
    """Within its affinity and its container's quota, which take longer to read than a `predict`."""
    from joblib import cpu_count

    return int(cpu_count())
