"""Spreads the islands of one search over a cluster's workers.

Islands learn of the search only through each epoch's orders. So the answer does not depend on where
they run, and a shard that is lost is rebuilt exactly by repeating its orders. The orders are
broadcast, which takes a tenth of the time that tasks spend in the scheduler's queues.
"""

from __future__ import annotations

import asyncio
import time
import uuid
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

from symcore import _core
from symcore.cluster.connection import LATE_SECONDS, POLL_SECONDS, Client, threads_of
from symcore.cluster.shard import Recipe, Request, forget, serve, serve_on_worker

SILENT_SECONDS = 1.0  # after which the scheduler is asked whether the workers are still there


class Crew:
    """A shard on each worker. If no worker is left, this process takes over."""

    def __init__(self, client: Client, recipe: Recipe, islands: int, threads: int) -> None:
        self._client, self._recipe, self._threads = client, recipe, threads
        self._name = uuid.uuid4().hex
        self._orders: list[bytes] = []
        self._lost: set[str] = set()
        self._homes = dict(enumerate(self._workers()[:islands]))  # of the shards that are not here
        self._count = max(len(self._homes), 1)

    def run_epoch(self, engine: _core.Search, most_evaluations: int, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        self._orders.append(engine.plan_epoch(most_evaluations, seconds, self._threads))
        engine.conclude_epoch(self._ask(deadline - time.monotonic(), wants_populations=False))

    def populations(self, seconds: float) -> list[bytes]:
        return self._ask(seconds, wants_populations=True)

    def close(self) -> None:
        forget(self._name)
        if (workers := set(self._homes.values())) and self._client.status == "running":
            self._broadcast(list(workers), forget, self._name)

    def _ask(self, seconds: float, wants_populations: bool) -> list[bytes]:
        """The answer of each shard that gives one in time."""
        deadline = time.monotonic() + seconds
        answers: dict[int, bytes] = {}
        from_start = len(self._orders) <= 1
        while (left := set(range(self._count)) - set(answers)) and time.monotonic() < deadline:
            request = Request(
                self._name,
                self._count,
                len(self._orders),
                self._orders if from_start else self._orders[-1:],
                self._recipe if from_start else None,
                deadline - time.monotonic(),
                wants_populations,
            )
            answers |= self._ask_workers(request, left & set(self._homes), deadline + LATE_SECONDS)
            answers |= serve(request, sorted(left - set(self._homes)), self._threads)
            self._rehouse()
            from_start = True
        return list(answers.values())

    def _ask_workers(self, request: Request, shards: set[int], deadline: float) -> dict[int, bytes]:
        numbers: dict[str, list[int]] = {}
        for number in shards:
            numbers.setdefault(self._homes[number], []).append(number)
        if self._client.status != "running":
            self._lost |= set(numbers)
        if not numbers or self._lost & set(numbers):
            return {}
        call = self._broadcast(list(numbers), serve_on_worker, request, numbers)
        looked = time.monotonic()
        while not wait([call], POLL_SECONDS).done:
            if time.monotonic() > looked + SILENT_SECONDS:
                self._lost |= set(numbers) - set(self._workers())
                looked = time.monotonic()
            if time.monotonic() > deadline or self._lost & set(numbers):
                return {}
        failure = (
            OSError() if call.cancelled() or self._client.status != "running" else call.exception()
        )
        answers: dict[int, bytes] = {}
        for worker, reply in (
            dict.fromkeys(numbers, failure) if failure else call.result()
        ).items():
            if isinstance(reply, OSError):
                self._lost.add(worker)
            elif isinstance(reply, BaseException):
                raise reply
            else:
                answers |= reply
        return answers

    def _rehouse(self) -> None:
        """Gives each shard of a lost worker to the one that has the fewest."""
        homeless = [number for number, home in self._homes.items() if home in self._lost]
        workers = self._workers() if homeless else []
        for number in homeless:
            del self._homes[number]
            if workers:
                self._homes[number] = min(workers, key=Counter(self._homes.values()).__getitem__)

    def _workers(self) -> list[str]:
        return [worker for worker in threads_of(self._client) if worker not in self._lost]

    def _broadcast(
        self, workers: list[str], function: Callable[..., Any], *arguments: Any
    ) -> Future[Any]:
        async def call() -> Any:
            return await self._client.run(function, *arguments, workers=workers, on_error="return")

        return asyncio.run_coroutine_threadsafe(call(), self._client.loop.asyncio_loop)
