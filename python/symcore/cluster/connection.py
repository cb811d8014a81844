"""Reaches a cluster from what the user gives for one."""

from __future__ import annotations

import importlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

Client = Any
"""A `distributed.Client`, which need not be installed."""

POLL_SECONDS = 0.1  # between looks at anything else, while waiting for a worker
LATE_SECONDS = 0.15  # past its time, after which a worker's answer is no longer awaited
CONNECT_SECONDS = 10


@contextmanager
def connect(given: Client | str | None) -> Iterator[Client | None]:
    """A client that is opened here, from a scheduler's address, is closed here too."""
    if given is None:
        yield None
        return
    try:
        import distributed
    except ImportError:
        raise ValueError("a cluster needs Dask: install symcore with its extra, [dask]") from None
    with ExitStack() as stack:
        client = given
        if isinstance(given, str):
            opened = distributed.Client(given, timeout=CONNECT_SECONDS, set_as_default=False)
            client = stack.enter_context(opened)
        if not isinstance(client, distributed.Client):
            raise TypeError(f"client must be a Dask Client or a scheduler's address, not {given!r}")
        if client.status != "running":
            raise ValueError("the Dask client is closed")
        if not threads_of(client):
            raise ValueError("the cluster has no workers yet; call client.wait_for_workers first")
        _require_same_version(client)
        yield client


def _require_same_version(client: Client) -> None:
    """Engines exchange raw bytes, which another version would misread."""

    def installed() -> str:  # nested, so that it travels whole to a worker of any version
        try:
            return str(importlib.import_module("symcore").__version__)
        except (ImportError, AttributeError):
            return "an older one, or none"

    for worker, theirs in client.run(installed).items():
        if theirs != installed():
            raise ValueError(
                f"this is symcore {installed()}, but the worker {worker} has {theirs};"
                " install the same one on every machine"
            )


def threads_of(client: Client) -> dict[str, int]:
    """For each worker. There are none once the client or its scheduler is gone."""
    try:
        return dict(client.nthreads()) if client.status == "running" else {}
    except OSError:
        return {}
