"""Work on every row of a large table, a block at a time, so that it needs little memory."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from symcore.arrays import Dataset

Result = TypeVar("Result")

BLOCK_ROWS = 32_768
BLOCK_VALUES = 2**19


def map_blocks(
    work: Callable[[Dataset], Result], data: Dataset, threads: int, width: int = 1
) -> list[Result]:
    """On blocks of equal length, which do not depend on the number of threads. The work holds
    `width` values for each row."""
    count = len(data.y) // min(BLOCK_ROWS, BLOCK_VALUES // max(width, 1))
    if count < 2:
        return [work(data)]
    ends = np.linspace(0, len(data.y), count + 1).astype(int).tolist()
    pool = ThreadPoolExecutor(threads)
    try:
        return list(pool.map(lambda rows: work(data.take(rows)), map(slice, ends, ends[1:])))
    finally:
        pool.shutdown(cancel_futures=True)
