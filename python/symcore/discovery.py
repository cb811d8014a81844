"""From tables to their formulas: the one function that the estimator and the command call."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from itertools import islice

from symcore.arrays import Dataset
from symcore.checkpoint import Checkpoint
from symcore.cluster.connection import Client, threads_of
from symcore.fitting.rounds import LEAST_SECONDS, Outcome, Rounds
from symcore.fitting.target import Target, check_target, fingerprint_of
from symcore.front import Front
from symcore.interrupts import one_interrupt
from symcore.options import Options
from symcore.search import Reporter


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended a search. `fronts` has the best that it had found, for each target."""

    def __init__(self, fronts: list[Front]) -> None:
        super().__init__()
        self.fronts = fronts


@one_interrupt()
def find_formulas(
    tables: Sequence[Dataset],
    options: Options,
    report: Reporter = None,
    earlier: Sequence[Front] = (),
    *,
    client: Client | None = None,
    checkpoint: Checkpoint | None = None,
    start: float | None = None,
) -> list[Front]:
    """A front for the target of each table. They share any time limit, which runs from `start`. A
    search goes on from an `earlier` front, or the checkpoint's, and loses none of its formulas."""
    for table in tables:
        check_target(table, options)
    resumes = checkpoint is not None and _should_resume(checkpoint, tables, options, earlier)
    if checkpoint is not None and resumes:
        earlier = checkpoint.fronts
    if earlier and len(earlier) != len(tables):
        raise ValueError(f"a warm start needs {len(earlier)} targets, as the last fit had")
    run = _Run(tables, options, earlier, checkpoint, resumes, start or time.monotonic())
    if client is not None and checkpoint is None and len(tables) >= max(2, _slots(client)):
        run.spread(client)
    with nullcontext() if checkpoint is None else checkpoint.held():
        fronts = run.finish(report, client)
    if run.interrupted:
        raise Interrupted(fronts)
    return fronts


def spread_tables(
    groups: Sequence[Sequence[Dataset]], options: Options, client: Client
) -> tuple[list[list[Front] | None], bool]:
    """What `find_formulas` gives for each group of tables, if there are enough groups to give each
    thread of the cluster one; and whether Ctrl-C ended it. None is for one that is still to do."""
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
    checkpoint.require_same_run(
        tables[0].names, (fingerprint_of(each, options, seed) for each in tables)
    )
    return True


class _Run:
    def __init__(
        self,
        tables: Sequence[Dataset],
        options: Options,
        earlier: Sequence[Front],
        checkpoint: Checkpoint | None,
        resumes: bool,
        start: float,
    ) -> None:
        self.interrupted = False
        self._tables, self._options, self._checkpoint = tables, options, checkpoint
        self._earlier: list[Front | None] = [*earlier] if earlier else [None] * len(tables)
        self._resumes = resumes
        self._spent = [front.lineage.seconds if self._resumes else 0 for front in earlier]
        self._deadline = start + (options.time_limit or math.inf) - sum(self._spent)
        self._fronts: dict[int, Front] = {}
        self._drafts = dict(enumerate(earlier)) if self._resumes else {}

    def spread(self, client: Client) -> None:
        """Targets that the cluster does not finish are left for `finish`."""
        from symcore.cluster.batch import spread

        options = self._options
        if options.time_limit is not None:
            waves = math.ceil(len(self._tables) / _slots(client))
            left = (self._deadline - time.monotonic()) / waves
            options = replace(options, time_limit=max(left, LEAST_SECONDS))
        works = [partial(_fit_alone, options, front) for front in self._earlier]
        fronts, self.interrupted = spread(client, works, self._tables, self._deadline)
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
        """The first of the targets that are `left`."""
        number = left[0]
        if self.interrupted:
            self._fronts[number] = self._hurried(number)
            return
        target = self._target(number)
        options = target.options
        if options.max_evals is not None:
            unspent = options.max_evals - target.lineage.evaluations
            options = replace(options, max_evals=max(unspent, 1))
        if options.time_limit is not None:
            spent = [self._spent[k] for k in left] if self._spent else [0.0]
            share = (self._deadline - time.monotonic() + sum(spent)) / len(left) - spent[0]
            options = replace(options, time_limit=max(share, LEAST_SECONDS))
        rounds = Rounds(options, report, client)
        if self._checkpoint is not None:
            rounds.keep = partial(self._keep, number, target, rounds)
        self._fronts[number] = target.fit(rounds)
        self.interrupted = rounds.interrupted

    def _keep(
        self, number: int, target: Target, rounds: Rounds, so_far: Callable[[], Outcome]
    ) -> None:
        def drafts() -> list[Front]:
            self._drafts[number] = target.front(so_far(), rounds, is_interim=True)
            self._drafts |= self._fronts
            for later in set(range(len(self._tables))) - set(self._drafts):
                self._drafts[later] = self._hurried(later)
            return [self._drafts[k] for k in range(len(self._tables))]

        if self._checkpoint is not None and self._checkpoint.is_due:
            with suppress(ValueError):  # as when no formula obeys the constraints yet
                self._checkpoint.write(drafts)

    def _hurried(self, number: int) -> Front:
        target = self._target(number)
        return target.fit(Rounds(replace(target.options, method="gp", time_limit=LEAST_SECONDS)))

    def _target(self, number: int) -> Target:
        return Target(self._tables[number], self._options, self._earlier[number], self._resumes)


def _fit_alone(options: Options, earlier: Front | None, table: Dataset, report: Reporter) -> Front:
    try:
        return find_formulas(
            [table], replace(options, n_jobs=1), report, [earlier] if earlier else []
        )[0]
    except Interrupted as interrupt:
        return interrupt.fronts[0]


def _slots(client: Client) -> int:
    return max(sum(threads_of(client).values()), 1)
