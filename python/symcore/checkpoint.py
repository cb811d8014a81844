"""A model file that follows a run, and from which that run goes on if it is killed."""

from __future__ import annotations

import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from symcore.files import require_writable
from symcore.front import Front
from symcore.model import Labels, Model
from symcore.options import Options

SHORTEST_WAIT, LONGEST_WAIT = 0.2, 30  # seconds between writes
RISKED_SHARE = 0.2  # of the run so far, that a kill may cost
WAIT_PER_WRITE = 20  # so that writing takes a twentieth of the time at most


def _warn(message: str) -> None:
    warnings.warn(message, RuntimeWarning, 2)


class Checkpoint:
    def __init__(
        self, path: Path, labels: Labels, options: Options, complain: Callable[[str], None] = _warn
    ) -> None:
        require_writable(path)
        self.path = path
        self.fronts = Model.read(path).fronts if path.exists() else []  # to resume from
        self._model = Model([], labels, options)
        self._complain = complain
        self._start = self._due = time.monotonic()

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def write(self, make_fronts: Callable[[], list[Front]]) -> None:
        """A failure leaves the last file whole, and does not end the run."""
        began = time.monotonic()
        try:
            replace(self._model, fronts=make_fronts()).write(self.path)
        except OSError as error:
            self._complain(f"Could not write the checkpoint {self.path}: {error.strerror or error}")
        finally:
            now = time.monotonic()
            wait = min(max(RISKED_SHARE * (now - self._start), SHORTEST_WAIT), LONGEST_WAIT)
            self._due = now + max(wait, WAIT_PER_WRITE * (now - began))
