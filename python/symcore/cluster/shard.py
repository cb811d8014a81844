"""A worker's side of a search. What it holds is only a cache, since orders can rebuild it."""

from __future__ import annotations

import asyncio
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from symcore import _core

Recipe = Callable[[], _core.Worker]

FORGOTTEN_SECONDS = 600  # after which a shard whose search has gone silent is dropped


@dataclass(frozen=True)
class Request:
    search: str
    shards: int  # in all
    epoch: int
    orders: Sequence[bytes]  # up to that epoch's: the last alone, or all of them
    recipe: Recipe | None  # which comes only with all the orders
    seconds: float
    wants_populations: bool  # rather than the epoch's reports


class Shard:
    """Some of a search's islands."""

    def __init__(self, recipe: Recipe, number: int) -> None:
        self.used = time.monotonic()
        self._worker, self._number = recipe(), number
        self._epoch, self._reports = 0, b""
        self._lock = threading.Lock()  # a request may be repeated while it is still being served

    def serve(self, request: Request, threads: int) -> bytes | None:
        """None if the orders do not go back far enough."""
        with self._lock:
            self.used = time.monotonic()
            if (done := len(request.orders) - (request.epoch - self._epoch)) < 0:
                return None
            for orders in request.orders[done:]:
                seconds = self.used + request.seconds - time.monotonic()
                self._reports = self._worker.work(
                    orders, self._number, request.shards, seconds, threads
                )
                self._epoch += 1
            return self._worker.populations() if request.wants_populations else self._reports


_shards: dict[tuple[str, int], Shard] = {}  # of this process, by search and number


def serve(request: Request, numbers: Sequence[int], threads: int) -> dict[int, bytes]:
    """The answer of each shard that has one."""
    answers = {}
    for number in numbers:
        shard = _shards.get((request.search, number))
        if shard is None and request.recipe is not None:
            shard = _shards[request.search, number] = Shard(request.recipe, number)
        if shard is not None and (answer := shard.serve(request, threads)) is not None:
            answers[number] = answer
    return answers


async def serve_on_worker(
    request: Request, numbers: Mapping[str, Sequence[int]], dask_worker: Any
) -> dict[int, bytes]:
    own = numbers[dask_worker.address]
    return await asyncio.to_thread(serve, request, own, dask_worker.state.nthreads)


def forget(search: str) -> None:
    for key, shard in list(_shards.items()):
        if key[0] == search or time.monotonic() > shard.used + FORGOTTEN_SECONDS:
            _shards.pop(key, None)
