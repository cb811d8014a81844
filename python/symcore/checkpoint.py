"""A model file that follows a run, and from which that run goes on if it is killed."""

from __future__ import annotations

import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from symcore.files import MODEL, require_writable
from symcore.front import Front
from symcore.model import Labels, Model
from symcore.options import Options
from symcore.typed_json import encode

SHORTEST_WAIT, LONGEST_WAIT = 0.2, 30  # seconds between writes
RISKED_SHARE = 0.2  # of the run so far, that a kill may cost
WAIT_PER_WRITE = 20  # so that writing takes a twentieth of the time at most


# The options that may change when a run resumes.
ADJUSTABLE = (
    "method",
    "max_evals",
    "time_limit",
    "n_jobs",
    "random_state",
    "model_selection",
    "warm_start",
    "settings",
)


def _warn(message: str) -> None:
    warnings.warn(message, RuntimeWarning, 2)


class Checkpoint:
    def __init__(
        self, path: Path, labels: Labels, options: Options, complain: Callable[[str], None] = _warn
    ) -> None:
        require_writable(path, MODEL)
        self.path = path
        self.fronts: list[Front] = []  # to resume from
        self._saved: Options | None = None
        if path.is_file() and path.stat().st_size:
            saved = Model.read(path)
            self.fronts, self._saved = saved.fronts, saved.options
        self._model = Model([], labels, options)
        self._complain = complain
        self._start = self._due = time.monotonic()

    @contextmanager
    def held(self) -> Iterator[None]:
        """Two runs with one file would replace each other's formulas. The system lets go of the
        lock when a run is killed."""
        from filelock import FileLock, Timeout

        path = self.path.resolve()
        mark = path.with_name(f".{path.name}.lock")
        try:
            lock = FileLock(mark).acquire(blocking=False)
        except Timeout:
            raise ValueError(
                f"another run is using the checkpoint {self.path}; give each run its own"
            ) from None
        with lock:
            try:
                yield
            finally:
                with suppress(OSError):  # Windows removes no file that is open
                    mark.unlink()

    def require_same_run(self, names: list[str], fingerprints: Iterable[str]) -> None:
        """Another run would drop the file's formulas, and take its budget as spent."""
        before, now = (encode(each, {}) for each in (self._saved, self._model.options))
        changes = [name for name in now if name not in ADJUSTABLE and before[name] != now[name]]
        if names != self.fronts[0].variables:
            changes.append("columns")
        elif not changes and [each.lineage.fingerprint for each in self.fronts] != [*fingerprints]:
            changes.append("data")
        if changes:
            raise ValueError(
                f"the checkpoint {self.path} is of a run with other {' and '.join(changes)};"
                " name a new file, and to go on from this one give it as a warm start"
            )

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
