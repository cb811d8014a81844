"""Finds the front for one target."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from symcore import _core
from symcore.cluster.connection import Client
from symcore.data.arrays import Dataset
from symcore.expression import Expression, count_threads
from symcore.options import SELECTIONS, Options
from symcore.result.bands import LEAST_WEIGHT
from symcore.result.diagnosis import describe_outliers, diagnose
from symcore.result.estimates import with_digits
from symcore.result.front import Equation, Front, Lineage
from symcore.search.budget import Budget
from symcore.search.driver import PlainSearch, Search
from symcore.search.methods import METHODS
from symcore.search.rows import fingerprint, merge_copies, split_rows
from symcore.search.screening import WIDEST, Screen
from symcore.search.task import Task, named_columns

FINISHING_SHARE = 0.4  # of a time limit, at the most
SECONDS_PER_ROW = 4e-7  # that the last fits and the scores take, on one thread
SCREENING_SHARES = (0.02, 0.03, 0.05, 0.08, 0.1)  # for trials of a wide table's columns
LEADERS = 4  # that one such trial hands to the next
DIAGNOSED_ROWS = 4096


@dataclass(frozen=True)
class Progress:
    seconds: float
    evaluations: int
    best: Expression


Reporter = Callable[[Progress], None] | None


class Target:
    def __init__(
        self, table: Dataset, options: Options, earlier: Front | None, resumes: bool
    ) -> None:
        """If it `resumes` an earlier front, what that has spent counts as its own."""
        lineage = Lineage(options.random_state or 0) if earlier is None else earlier.lineage.next()
        self._table, self._held_out = split_rows(table, options, lineage.holdout_seed)
        self._data = merge_copies(self._table)
        self.lineage = replace(lineage, fingerprint=fingerprint(self._table, options))
        if not resumes:
            self.lineage = replace(self.lineage, evaluations=0, seconds=0)
        if earlier and (earlier.variables, earlier.operators) != (
            table.names,
            options.definitions(),
        ):
            raise ValueError("warm_start needs the same columns and own operators as the last fit")
        self._options, self._earlier = options, earlier
        self._is_same = self.lineage.fingerprint == lineage.fingerprint
        # So that a warm start does not repeat itself.
        self._seed = options.random_state
        if self._seed is not None:
            self._seed += 1000 * lineage.generation
        self.interrupted = False
        self.watch: Callable[[Callable[[], Front]], None] | None = None  # given the front so far

    def fit(self, budget: Budget, report: Reporter = None, client: Client | None = None) -> Front:
        """After Ctrl-C it is `interrupted`, and gives the best so far, if there is any yet."""
        options = self._options
        finishing = SECONDS_PER_ROW * len(self._data.y) / count_threads(options.n_jobs)
        reserve = min(FINISHING_SHARE * max(budget.seconds_left, 0), finishing)
        budget.deadline -= reserve

        def watch(search: Search) -> None:
            if report is not None:
                best = search.task.expression_of(search.engine.best())
                report(Progress(budget.seconds, search.budget.spent, best))
            if self.watch is not None and search.task.data.y is self._data.y:
                self.watch(lambda: self._front(search, 0))

        earlier = (self._earlier.equations + self._earlier.alternatives) if self._earlier else ()
        columns, leaders = self._screen(budget, earlier, watch)
        task = Task(self._data, options, self._held_out, columns)
        starts = [*self._starts(task, earlier), *map(task.model_of, leaders)]
        search = self._make_search(task, budget, starts, None if budget.is_spent else client)
        search.watch = watch
        try:
            METHODS[options.method](search)
            return self._front(search, budget.seconds_left + reserve)
        except KeyboardInterrupt:
            self.interrupted = True
            return self._front(search, 0)
        finally:
            search.close()

    def _make_search(
        self, task: Task, budget: Budget, starts: list[_core.Model], client: Client | None = None
    ) -> Search:
        kind = PlainSearch if self._options.settings.plain else Search
        return kind(task, budget, self._seed, starts, client)

    def _starts(self, task: Task, earlier: Sequence[Equation]) -> list[_core.Model]:
        """Formulas from another template, or from this one on other data, only fill this one."""
        if task.template is None or self._earlier is None:
            return [*map(task.model_of, earlier)]
        best = self._earlier.equations[self._earlier.choose()]
        filled = task.template.filled(self._earlier.lineage.fillings, task.values_of(best))
        kept = [each for each in earlier if self._is_same and not each.is_guess]
        return [*filled, *map(task.model_of, kept)]

    def _screen(
        self, budget: Budget, earlier: Sequence[Equation], watch: Callable[[Search], None]
    ) -> tuple[list[int] | None, list[Equation]]:
        """The columns of a wide table that are worth a search, and formulas in them."""
        data, options = self._data, self._options
        if len(data.names) <= WIDEST or options.settings.plain:
            return None, []
        kept = named_columns(data, options) | _columns_of(earlier)
        if options.template is not None:
            return sorted(kept), []
        screen, leaders = Screen(data, kept), list[Equation]()
        screen.look()
        try:
            for share in SCREENING_SHARES:
                task = Task(screen.sample, options, None, screen.columns)
                trial = self._make_search(task, budget.trial(share), [*map(task.model_of, leaders)])
                trial.watch = watch
                trial.run()
                budget.spent = trial.budget.spent
                found = map(task.equation_of, trial.finish(0).listed)
                leaders = sorted(found, key=lambda each: each.description_length)[:LEADERS]
                if not leaders or budget.is_spent:
                    break
                predicted = np.nan_to_num(leaders[0].estimates.predict(screen.sample))
                if not screen.look(predicted, _columns_of(leaders)):
                    break
        except KeyboardInterrupt:
            self.interrupted, budget.deadline = True, budget.start
        return sorted({*screen.columns, *_columns_of(leaders)}), leaders

    def _front(self, search: Search, seconds: float) -> Front:
        results, task, budget = search.finish(seconds), search.task, search.budget
        if not (listed := results.listed):
            raise ValueError(
                "no formula that was found is finite on every row, leaves a row to spare and obeys"
                " the constraints; loosen them, or search longer"
            )
        sample = self._data.thinned(DIAGNOSED_ROWS)
        wild = self._data.take(np.array(results.wild, np.intp))
        if len(wild.y):
            sample = sample.take(~np.isin(sample.rows, wild.rows))
        equations = [task.equation_of(each) for each in listed]
        equations = [
            replace(each, estimates=with_digits(each.estimates, sample)) for each in equations
        ]
        best = min(results.by_size, key=lambda k: equations[k].description_length)
        lineage = replace(
            self.lineage,
            evaluations=self.lineage.evaluations + budget.spent,
            seconds=self.lineage.seconds + budget.seconds,
            fillings=task.template.fillings(listed[best].model) if task.template else [],
        )
        front = Front(
            tuple(equations[k] for k in results.by_size),
            tuple(equations[k] for k in results.rivals),
            self._data.ranges,
            len(self._table.y),
            lineage,
            tuple(
                task.doubt_of(each) for each in results.doubts if each.base.weight > LEAST_WEIGHT
            ),
            results.is_approximation,
            tuple(wild.rows.tolist()),
        )
        chosen = set(map(front.choose, SELECTIONS)) if len(front.equations) > 1 else {0}
        allows = self._options.loss == "auto"

        def findings(equation: Equation) -> list[str]:
            used = equation.estimates.form.columns
            return diagnose(equation, front, sample, allows) + describe_outliers(wild, used)

        diagnosed = (
            replace(each, warnings=findings(each)) if row in chosen else each
            for row, each in enumerate(front.equations)
        )
        return replace(front, equations=tuple(diagnosed))


def _columns_of(equations: Sequence[Equation]) -> set[int]:
    return {column for each in equations for column in each.estimates.form.columns}
