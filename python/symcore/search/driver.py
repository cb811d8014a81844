"""One run of the engine, epoch by epoch."""

from __future__ import annotations

import math
import secrets
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from symcore import _core
from symcore.cluster.connection import Client
from symcore.data.arrays import Dataset
from symcore.expression import count_threads
from symcore.options import Options
from symcore.search.budget import Budget
from symcore.search.task import Task, make_rules

if TYPE_CHECKING:
    from symcore.cluster.crew import Crew

LEAST_SECONDS = 0.1  # for the first fits and for the last, even when time is up

Shapes = Sequence[Sequence[str]]


class Search:
    """The methods drive this: they run it, seed it and read its results."""

    def __init__(
        self,
        task: Task,
        budget: Budget,
        seed: int | None = None,
        earlier: Sequence[_core.Model] = (),
        client: Client | None = None,
    ) -> None:
        """It starts from the `earlier` models, and loses none of them."""
        self.task, self.budget, self.settings = task, budget, task.options.settings
        self.threads = count_threads(task.options.n_jobs)
        self.watch: Callable[[Search], None] | None = None  # which is called after each epoch
        self._seed = secrets.randbits(62) if seed is None else seed
        self._spent_before = budget.spent
        self._crew: Crew | None = None
        self.engine = self._start(self._seed % 2**62, earlier, client)

    def _start(self, seed: int, earlier: Sequence[_core.Model], client: Client | None) -> Any:
        task, settings = self.task, self.settings
        engine = _core.Search(
            task.core,
            task.data.extreme_rows,
            settings.islands,
            seed,
            settings.patience,
            task.guesses,
            earlier,
            max(self.budget.seconds_left / 2, LEAST_SECONDS),
            self.threads,
        )
        if client is not None and not engine.is_solved:
            from symcore.cluster import crew

            recipe = partial(make_worker, task.options)
            self._crew = crew.Crew(client, recipe, settings.islands, self.threads)
        return engine

    @cached_property
    def random(self) -> np.random.Generator:
        """For the transformer."""
        return np.random.default_rng(self._seed)

    @property
    def is_over(self) -> bool:
        """Whether the law is found, or the budget spent."""
        return self.engine.is_solved or self.budget.is_spent

    @property
    def has_stalled(self) -> bool:
        return self.budget.is_open and bool(self.engine.has_stalled)

    @property
    def hole(self) -> int:
        """Of the template, that is being searched."""
        return int(self.engine.hole)

    def view(self) -> tuple[Dataset, list[int]]:
        """The table that is being searched, and those of its columns that seem to matter."""
        data = self.task.data
        if not self.engine.is_direct:
            X, y, weights = self.engine.view()
            data = Dataset(X, y, [f"x{k}" for k in range(X.shape[1])], weights)
        return data, [] if self.task.template else self._used_columns()

    def run(self, epochs: int | None = None, share: float = 1.0, least: int = 0) -> None:
        """Run until the front stalls, but for `least` epochs anyway. Run no more than `epochs`,
        nor spend more than `share` of the budget."""
        engine, part = self.engine, self.budget.part(share)
        first_epoch = engine.epoch
        while not self.is_over and engine.epoch - first_epoch < (
            math.inf if epochs is None else epochs
        ):
            if part.is_spent or (self.has_stalled and engine.epoch >= first_epoch + least):
                return
            if self._crew is None:
                engine.run_epoch(part.evaluations_left, part.seconds_left, self.threads)
            else:
                self._crew.run_epoch(engine, part.evaluations_left, part.seconds_left)
            part.spent = self.budget.spent = self._spent_before + engine.evaluations
            if self.watch is not None:
                self.watch(self)

    def ranking(self, count: int) -> list[list[str]]:
        """The spellings of the best formulas in all the populations."""
        elsewhere = self._crew.populations(self.budget.seconds_left) if self._crew else []
        return list(self.engine.ranking(count, elsewhere))

    def seed(self, guesses: Shapes, hole: int = 0) -> None:
        """Repair the guesses, and start new populations partly from them."""
        self.engine.seed(guesses, hole, self.settings.population, self.settings.seeded_share)

    def finish(self, seconds: float) -> _core.Results:
        """The search may go on afterwards, as if this had not been called."""
        results: _core.Results = self.engine.finish(max(seconds, LEAST_SECONDS), self.threads)
        return results

    def close(self) -> None:
        """Frees what it holds on a cluster."""
        if self._crew is not None:
            self._crew.close()

    def _used_columns(self) -> list[int]:
        form, names = self.task.form_of(self.engine.best()), self.task.data.names
        return [names.index(form.variables[k]) for k in form.columns]


class PlainSearch(Search):
    """With the paper's engine."""

    def _start(self, seed: int, earlier: Sequence[_core.Model], client: Client | None) -> Any:
        if self.task.template or self.task.guesses or earlier or self.task.data.groups:
            raise ValueError(
                "the plain engine fits no numbers, so it cannot take guesses, templates or groups"
            )
        return _core.PlainSearch(self.task.core, self.settings.population, seed)

    @property
    def is_over(self) -> bool:
        return self.engine.is_exact or self.budget.is_spent

    @property
    def has_stalled(self) -> bool:
        return self.budget.is_open and self.budget.spent >= self.settings.patience

    @property
    def hole(self) -> int:
        return 0

    def view(self) -> tuple[Dataset, list[int]]:
        return self.task.data, self._used_columns()

    def ranking(self, count: int) -> list[list[str]]:
        return list(self.engine.ranking(count))

    def seed(self, guesses: Shapes, hole: int = 0) -> None:
        self.engine.seed(guesses, self.settings.seeded_share)


def make_worker(options: Options) -> _core.Worker:
    return _core.Worker(make_rules(options))
