"""Spreads whole fits over a cluster, one to a thread."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from dataclasses import replace
from typing import Any, TypeVar

from distributed import Event, KilledWorker

from symcore.cluster.connection import LATE_SECONDS, POLL_SECONDS, Client, threads_of
from symcore.data.arrays import Array, Dataset

Result = TypeVar("Result")
Work = Callable[[Dataset, Callable[[object], None]], Result]  # which calls back now and then


def spread(
    client: Client,
    works: Sequence[Work[Result]],
    tables: Sequence[Dataset],
    deadline: float = math.inf,
) -> tuple[list[Result | None], bool]:
    """The result of each work on its table, and whether Ctrl-C cut them short. A result is None if
    its work had not begun by then or by the deadline, or was lost with a worker. Inputs that are
    shared go once."""
    stop = Event(client=client)
    sent: dict[int, Any] = {}
    calls: list[Any] = []
    results: list[Result | None] = []
    interrupted = False
    while len(results) < len(works):
        try:
            if len(calls) < len(works):
                table = tables[len(calls)]
                if interrupted:
                    calls.append(None)
                    continue
                if id(table.X) not in sent:
                    sent[id(table.X)] = client.scatter(table.X, hash=False)
                rest = client.scatter([replace(table, X=table.X[:0])], hash=False)[0]
                arguments = (works[len(calls)], sent[id(table.X)], rest, stop.name)
                calls.append(client.submit(_work, *arguments, pure=False))
            elif (call := calls[len(results)]) is None or (
                time.monotonic() > deadline + LATE_SECONDS and not call.done()
            ):
                results.append(None)
            else:
                results.append(call.result(POLL_SECONDS))
        except TimeoutError:
            if not threads_of(client):
                results.append(None)
        except (KilledWorker, CancelledError):
            results.append(None)
        except BaseException as error:
            stop.set()
            if interrupted or not isinstance(error, KeyboardInterrupt):
                raise
            interrupted, deadline = True, time.monotonic() + POLL_SECONDS
    return results, interrupted


def _work(work: Work[Result], X: Array, rest: Dataset, stop_name: str) -> Result | None:
    stop, looked = Event(stop_name), time.monotonic()

    def watch(progress: object) -> None:
        nonlocal looked
        if time.monotonic() > looked + POLL_SECONDS:
            looked = time.monotonic()
            if stop.is_set():
                raise KeyboardInterrupt  # which the search takes as it does Ctrl-C

    return None if stop.is_set() else work(replace(rest, X=X), watch)
