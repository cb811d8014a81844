"""Spreads the islands of one search over a cluster's workers.

Islands learn of the search only through each epoch's orders. So the answer does not depend on where
they run, and a shard that is lost is rebuilt exactly by repeating its orders.
"""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from typing import Any

from distributed import KilledWorker

from symcore import _core
from symcore.cluster.connection import POLL_SECONDS, Client

Recipe = Callable[[], _core.Engine]

LATE_SECONDS = 0.1  # past its time, after which an epoch goes on without a worker


class Shard:
    """Some of the islands, in the memory of one process."""

    def __init__(self, recipe: Recipe, number: int, count: int, threads: int) -> None:
        self._arguments = (recipe, number, count, threads)
        self._engine = recipe()
        self._epoch = 0

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy that Dask makes starts afresh, and then asks for the orders that it has missed."""
        return Shard, self._arguments

    def work(self, epoch: int, orders: Sequence[bytes], seconds: float) -> bytes | None:
        """`orders` run up to those of `epoch`. None means that they do not go back far enough."""
        _, number, count, threads = self._arguments
        if not 0 < (missed := epoch - self._epoch) <= len(orders):
            return None
        deadline = time.monotonic() + seconds
        for each in orders[-missed:]:
            reports = self._engine.work(each, number, count, deadline - time.monotonic(), threads)
            self._epoch += 1
        return reports

    def populations(self, epoch: int, orders: Sequence[bytes], seconds: float) -> bytes | None:
        is_current = self._epoch == epoch or self.work(epoch, orders, seconds) is not None
        return self._engine.populations() if is_current else None


class Crew:
    """A shard on each worker. If no worker is left, this process takes over."""

    def __init__(self, client: Client, recipe: Recipe, islands: int, threads: int) -> None:
        self._client, self._recipe, self._threads = client, recipe, threads
        self._orders: list[bytes] = []
        workers = client.nthreads()
        self._count = max(1, min(len(workers), islands))
        self._homes: dict[int, str] = {}  # the worker of each shard that is not in this process
        self._shards = [self._place(number, workers) for number in range(self._count)]

    def run_epoch(self, engine: _core.Engine, most_evaluations: int, seconds: float) -> None:
        self._orders.append(engine.plan_epoch(most_evaluations))
        engine.conclude_epoch(self._ask(Shard.work, seconds))

    def populations(self, seconds: float) -> list[bytes]:
        return self._ask(Shard.populations, seconds)

    def _ask(self, method: Callable[..., bytes | None], seconds: float) -> list[bytes]:
        """The answer of each shard that gives one in time."""
        deadline = time.monotonic() + seconds
        answers: list[bytes] = []
        numbers, orders = list(range(self._count)), self._orders[-1:]
        while numbers and time.monotonic() < deadline:
            arguments = (len(self._orders), orders, deadline - time.monotonic())
            calls = {
                number: self._submit(self._homes[number], method, self._shards[number], *arguments)
                for number in numbers
                if number in self._homes
            }
            found = {k: method(self._shards[k], *arguments) for k in numbers if k not in calls}
            found |= self._collect(calls, deadline + LATE_SECONDS)
            answers += [answer for answer in found.values() if answer is not None]
            numbers, orders = [k for k in numbers if found.get(k) is None], self._orders
            workers = self._client.nthreads() if numbers else {}
            for number in numbers:
                self._shards[number] = self._place(number, workers)
        return answers

    def _collect(self, calls: dict[int, Any], deadline: float) -> dict[int, bytes | None]:
        """A worker may be lost at any moment, even with its answer ready, and a call to it would
        then wait for ever."""
        answers: dict[int, bytes | None] = {}
        while calls and time.monotonic() < deadline:
            number = next(iter(calls))
            try:
                answers[number] = calls[number].result(POLL_SECONDS)
                del calls[number]
            except (KilledWorker, CancelledError):
                del calls[number]
            except TimeoutError:
                if self._homes[number] not in self._client.nthreads():
                    del calls[number]
        return answers

    def _place(self, number: int, workers: dict[str, int]) -> Any:
        """A new shard, on the worker that has the fewest."""
        self._homes.pop(number, None)
        if not workers:
            return Shard(self._recipe, number, self._count, self._threads)
        loads = Counter(self._homes.values())
        home = self._homes[number] = min(workers, key=loads.__getitem__)
        return self._submit(home, Shard, self._recipe, number, self._count, workers[home])

    def _submit(self, worker: str, function: Callable[..., Any], *arguments: Any) -> Any:
        return self._client.submit(function, *arguments, workers=[worker], pure=False)
