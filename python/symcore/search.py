"""One run of the engine, within its budget."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from symcore import _core
from symcore.arrays import Dataset
from symcore.cluster.connection import Client
from symcore.expression import Expression, count_threads
from symcore.options import Options
from symcore.task import make_task

if TYPE_CHECKING:
    from symcore.cluster.crew import Crew

DEFAULT_MAX_EVALS = 20_000_000
UNLIMITED_EVALS = 2**62
FINISHING_SECONDS = 0.05  # for the last fits, even when time is up


@dataclass(frozen=True)
class Progress:
    seconds: float
    evaluations: int
    best: Expression


Reporter = Callable[[Progress], None] | None


@dataclass(frozen=True)
class Findings:
    front: list[_core.Found]  # the best of each size
    leaders: list[_core.Found]  # the few best of any size
    rows: NDArray[np.uintp]  # that their numbers were fitted to
    interrupted: bool  # by Ctrl-C


def make_engine(sample: Dataset, options: Options, seed: int) -> _core.Engine:
    return _core.Engine(make_task(sample, options), options.settings.islands, seed)


class Search:
    """The methods drive this: they run it, seed it and read its results."""

    def __init__(
        self,
        data: Dataset,
        options: Options,
        watch: Callable[[Search], None] | None = None,
        client: Client | None = None,
    ) -> None:
        """`watch` is called after each epoch."""
        self._start = time.monotonic()
        self.data = data
        self.settings = options.settings
        self.random = np.random.default_rng(options.random_state)
        self.threads = count_threads(options.n_jobs)
        self.time_limit = options.time_limit
        self._watch = watch

        # A budget that the user sets is spent, unless the law is found.
        self._may_stall = options.max_evals is None and options.time_limit is None
        unset = DEFAULT_MAX_EVALS if self._may_stall else UNLIMITED_EVALS
        self._max_evals = min(options.max_evals or unset, UNLIMITED_EVALS)
        self.operators = options.operators()
        seed = int(self.random.integers(2**63))
        self._crew: Crew | None = None
        self.engine: _core.Engine | _core.PlainEngine
        if self.settings.plain:
            self._rows = np.arange(len(data.y), dtype=np.uintp)
            self.engine = _core.PlainEngine(
                make_task(data, options), self.settings.population, seed
            )
            return
        # Every search of a large table has one sample, so that their descriptions can be compared.
        is_large = len(data.y) > _core.SEARCH_ROWS
        self._rows = _core.choose_rows(data.X, data.y, data.extreme_rows, 0 if is_large else seed)
        sample = data.take(self._rows)
        self.engine = make_engine(sample, options, seed)
        if client is not None:
            from symcore.cluster import crew

            recipe = partial(make_engine, sample.take(slice(_core.SEARCH_ROWS)), options, seed)
            self._crew = crew.Crew(client, recipe, self.settings.islands, self.threads)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._start

    @property
    def seconds_left(self) -> float:
        return math.inf if self.time_limit is None else self.time_limit - self.seconds

    @property
    def is_over(self) -> bool:
        """Whether the law is found, or the budget spent."""
        spent = self.engine.evaluations >= self._max_evals or self.seconds_left <= 0
        return self.engine.solved or spent

    @property
    def has_stalled(self) -> bool:
        return self._may_stall and self.engine.stalled(self.settings.patience)

    def run(self, epochs: int | None = None, share: float = 1.0, least: int = 0) -> None:
        """Run until the front stalls, but for `least` epochs anyway. Run no more than `epochs`,
        nor spend more than `share` of the budget."""
        engine = self.engine
        first_epoch = engine.epoch
        last_epoch = math.inf if epochs is None else first_epoch + epochs
        evaluations = min(self._max_evals, engine.evaluations + int(share * self._max_evals))
        deadline = self.seconds + min(self.seconds_left, share * (self.time_limit or math.inf))
        while not self.is_over and engine.epoch < last_epoch:
            stalled = self.has_stalled and engine.epoch >= first_epoch + least
            if stalled or engine.evaluations >= evaluations or self.seconds >= deadline:
                return
            budget = (evaluations - engine.evaluations, deadline - self.seconds)
            if self._crew is not None and isinstance(engine, _core.Engine):
                self._crew.run_epoch(engine, *budget)
            else:
                engine.run_epoch(*budget, self.threads)
            if self._watch is not None:
                self._watch(self)

    def ranking(self, count: int) -> list[list[str]]:
        """The spellings of the best formulas in all the populations."""
        if self._crew is not None and isinstance(self.engine, _core.Engine):
            return self.engine.ranking(count, self._crew.populations(self.seconds_left))
        return self.engine.ranking(count)

    def close(self) -> None:
        """Frees what it holds on a cluster."""
        if self._crew is not None:
            self._crew.close()

    def seed(self, guesses: Sequence[Sequence[str]]) -> None:
        """Repair the guesses, and start new populations partly from them."""
        self.engine.seed(guesses, self.settings.population, self.settings.seeded_share)

    def guess(self, formulas: Sequence[Expression]) -> list[_core.Found | None]:
        """Fit whole formulas, and offer them to the front."""
        if not isinstance(self.engine, _core.Engine):
            raise ValueError("the plain engine fits no numbers, so it cannot take guesses")
        return self.engine.guess(formulas, self.seconds_left / 2, self.threads)

    def finish(self, hurried: bool = False) -> Findings:
        seconds = FINISHING_SECONDS if hurried else max(self.seconds_left, FINISHING_SECONDS)
        front, leaders = self.engine.front(seconds, self.threads)
        return Findings(front, leaders, np.sort(self._rows), hurried)
