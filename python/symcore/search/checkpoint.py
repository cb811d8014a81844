"""A model file that follows a run, and from which that run goes on if it is killed."""

from __future__ import annotations

import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from symcore.files import MODEL, require_writable
from symcore.options import Options
from symcore.result.as_json import encode
from symcore.result.front import Front
from symcore.result.model import Model
from symcore.result.model_file import read_model, write_model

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
    def __init__(self, path: Path, model: Model, say: Callable[[str], None] | None) -> None:
        """The `model` has the run's labels and options. Without `say`, a failure is a warning."""
        require_writable(path, MODEL)
        self.path = path
        self.fronts: list[Front] = []  # to resume from
        self._saved: Options | None = None
        if path.is_file() and path.stat().st_size:
            saved = read_model(path)
            self.fronts, self._saved = saved.fronts, saved.options
        self._model, self._say = model, say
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

    def resume(self, names: list[str], fingerprints: Iterable[str]) -> None:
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
        if self._say is not None:
            spent = sum(front.lineage.seconds for front in self.fronts)
            self._say(f"{self.path} holds a run of {spent:.1f} s, whose budget goes on.")

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def write(self, make_fronts: Callable[[], list[Front]]) -> None:
        """A failure leaves the last file whole, and does not end the run."""
        began = time.monotonic()
        try:
            write_model(replace(self._model, fronts=make_fronts()), self.path)
        except OSError as error:
            message = f"Could not write the checkpoint {self.path}: {error.strerror or error}"
            (self._say or _warn)(message)
        finally:
            now = time.monotonic()
            wait = min(max(RISKED_SHARE * (now - self._start), SHORTEST_WAIT), LONGEST_WAIT)
            self._due = now + max(wait, WAIT_PER_WRITE * (now - began))
