"""What Ctrl-C does to a fit."""

from __future__ import annotations

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

DEAF_SECONDS = 2.0


@contextmanager
def one_interrupt() -> Iterator[None]:
    """A second Ctrl-C soon after the first would lose the results that are being gathered, so it is
    ignored. A program's own handler is left alone."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    last = -math.inf

    def handle(*_: object) -> None:
        nonlocal last
        if time.monotonic() > last + DEAF_SECONDS:
            last = time.monotonic()
            raise KeyboardInterrupt

    signal.signal(signal.SIGINT, handle)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
