"""From tables to their formulas: the one function that every interface calls.

`python -m symcore.run` is `symcore fit`.
"""

from __future__ import annotations

import math
import runpy
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from symcore.cluster.connection import Client, threads_of
from symcore.data.arrays import Dataset
from symcore.data.labels import Labels
from symcore.options import Options
from symcore.result.front import Front
from symcore.result.model import Model
from symcore.search.budget import Budget
from symcore.search.checkpoint import Checkpoint
from symcore.search.interrupts import one_interrupt
from symcore.search.rows import fingerprint, split_rows
from symcore.search.target import Reporter, Target
from symcore.search.task import Task

LEAST_SECONDS = 1e-3


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended a search. The `model` has the best that it had found."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model


@one_interrupt()
def find_model(
    tables: Sequence[Dataset],
    options: Options,
    labels: Labels | None = None,
    *,
    earlier: Sequence[Front] = (),
    checkpoint: Path | None = None,
    client: Client | None = None,
    start: float | None = None,
    report: Reporter = None,
    say: Callable[[str], None] | None = None,
) -> Model:
    """A front for the target of each table. They share any time limit, which runs from `start`. A
    search goes on from an `earlier` front, or the checkpoint's, and loses none of its formulas."""
    budget = Budget.of(options, start)
    model = Model([], labels or Labels(None, ["y"] * len(tables), len(tables) > 1), options)
    check_tables(tables[1:], options)
    file = None if checkpoint is None else Checkpoint(checkpoint, model, say)
    resumes = file is not None and _should_resume(file, tables, options, earlier)
    if file is not None and resumes:
        earlier = file.fronts
    if earlier and len(earlier) != len(tables):
        raise ValueError(f"a warm start needs {len(earlier)} targets, as the last fit had")
    run = _Run(tables, options, earlier, file, resumes, budget)
    if client is not None and file is None and len(tables) >= max(2, _slots(client)):
        run.spread(client)
    with nullcontext() if file is None else file.held():
        model = replace(model, fronts=run.finish(report, client))
    if run.interrupted:
        raise Interrupted(model)
    return model


def check_tables(tables: Sequence[Dataset], options: Options) -> None:
    """Raises now what would otherwise end a run after work on other targets."""
    for table in tables:
        Task(table, options)


def spread_tables(
    groups: Sequence[Sequence[Dataset]], options: Options, client: Client
) -> tuple[list[list[Front] | None], bool]:
    """The fronts for each group of tables, if there are enough groups to give each thread of the
    cluster one; and whether Ctrl-C ended it. None is for one that is still to do."""
    from symcore.cluster.batch import spread

    if len(groups) < max(2, _slots(client)):
        return [None] * len(groups), False
    limit = options.time_limit
    works = [
        partial(_fit_alone, replace(options, time_limit=limit and limit / len(group)), None)
        for group in groups
        for _ in group
    ]
    results, interrupted = spread(client, works, [table for group in groups for table in group])
    each = iter(results)
    found = [[front for front in islice(each, len(group)) if front] for group in groups]
    return [
        fronts if len(fronts) == len(group) else None
        for fronts, group in zip(found, groups, strict=True)
    ], interrupted


def _should_resume(
    checkpoint: Checkpoint, tables: Sequence[Dataset], options: Options, earlier: Sequence[Front]
) -> bool:
    """Not if the file is new, or is only that of the fit which a warm start goes on from."""
    if [front.lineage for front in checkpoint.fronts] in ([], [each.lineage for each in earlier]):
        return False
    seed = checkpoint.fronts[0].lineage.holdout_seed
    fitted = (split_rows(table, options, seed)[0] for table in tables)
    checkpoint.resume(tables[0].names, (fingerprint(data, options) for data in fitted))
    return True


class _Run:
    def __init__(
        self,
        tables: Sequence[Dataset],
        options: Options,
        earlier: Sequence[Front],
        checkpoint: Checkpoint | None,
        resumes: bool,
        budget: Budget,
    ) -> None:
        self.interrupted = False
        self._tables, self._options, self._checkpoint = tables, options, checkpoint
        self._earlier: list[Front | None] = [*earlier] if earlier else [None] * len(tables)
        self._resumes, self._budget = resumes, budget
        self._spent = [front.lineage.seconds if front and resumes else 0 for front in self._earlier]
        budget.deadline -= sum(self._spent)
        self._fronts: dict[int, Front] = {}
        self._drafts = dict(enumerate(earlier)) if resumes else {}

    def spread(self, client: Client) -> None:
        """Targets that the cluster does not finish are left for `finish`."""
        from symcore.cluster.batch import spread

        options = self._options
        if self._budget.is_timed:
            left = self._budget.seconds_left / math.ceil(len(self._tables) / _slots(client))
            options = replace(options, time_limit=max(left, LEAST_SECONDS))
        works = [partial(_fit_alone, options, front) for front in self._earlier]
        fronts, self.interrupted = spread(client, works, self._tables, self._budget.deadline)
        self._fronts = {number: front for number, front in enumerate(fronts) if front is not None}

    def finish(self, report: Reporter, client: Client | None) -> list[Front]:
        while left := [k for k in range(len(self._tables)) if k not in self._fronts]:
            try:
                self._fit(left, report, client)
            except KeyboardInterrupt:  # before this target had a result, so it gets a hurried one
                if self.interrupted:
                    raise
                self.interrupted = True
        fronts = [self._fronts[number] for number in range(len(self._tables))]
        if self._checkpoint is not None:
            self._checkpoint.write(lambda: fronts)
        return fronts

    def _fit(self, left: list[int], report: Reporter, client: Client | None) -> None:
        """The first of the targets that are `left`. Each has its own evaluations."""
        number = left[0]
        if self.interrupted:
            self._fronts[number] = self._hurried(number)
            return
        target, spent = self._target(number), [self._spent[k] for k in left]
        share = (self._budget.seconds_left + sum(spent)) / len(left) - spent[0]
        limit = self._budget.limit and self._budget.limit - target.lineage.evaluations
        if self._checkpoint is not None:
            target.watch = partial(self._keep, self._checkpoint, number)
        self._fronts[number] = target.fit(Budget(time.monotonic() + share, limit), report, client)
        self.interrupted = target.interrupted

    def _keep(self, checkpoint: Checkpoint, number: int, so_far: Callable[[], Front]) -> None:
        def drafts() -> list[Front]:
            self._drafts |= {number: so_far()} | self._fronts
            for later in set(range(len(self._tables))) - set(self._drafts):
                self._drafts[later] = self._hurried(later)
            return [self._drafts[k] for k in range(len(self._tables))]

        if checkpoint.is_due:
            with suppress(ValueError):  # as when no formula obeys the constraints yet
                checkpoint.write(drafts)

    def _hurried(self, number: int) -> Front:
        return self._target(number).fit(Budget(time.monotonic() + LEAST_SECONDS))

    def _target(self, number: int) -> Target:
        return Target(self._tables[number], self._options, self._earlier[number], self._resumes)


def _fit_alone(
    options: Options, earlier: Front | None, table: Dataset, watch: Callable[[object], None]
) -> Front:
    alone, fronts = replace(options, n_jobs=1), [earlier] if earlier else []
    try:
        return find_model([table], alone, earlier=fronts, report=watch).fronts[0]
    except Interrupted as interrupt:
        return interrupt.model.fronts[0]


def _slots(client: Client) -> int:
    return max(sum(threads_of(client).values()), 1)


if __name__ == "__main__":
    runpy.run_module("symcore.cli.fit", run_name="__main__")
