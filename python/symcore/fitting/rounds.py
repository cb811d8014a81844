"""Shares one budget among several searches."""

from __future__ import annotations

import math
import secrets
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

import numpy as np

from symcore import _core
from symcore.arrays import Dataset
from symcore.cluster.connection import Client
from symcore.expression import Expression, count_threads
from symcore.fitting.fit import Bounds, Fit
from symcore.fitting.screening import WIDEST, Screen
from symcore.methods import run_search
from symcore.options import Options
from symcore.search import Findings, Progress, Reporter, Search

UNBUDGETED_EVALS = 1_500_000  # of which a trial gets its share, if the user has set no budget
LEAST_SECONDS = 1e-3
GRACE_SECONDS = 0.08  # past a time limit, for the last fits
SCREENING_SHARES = (0.02, 0.03, 0.05, 0.08, 0.1)  # for trials of a wide table's columns
LEADERS = 4  # that one such trial hands to the next

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass
class Outcome:
    """What any way of fitting gives."""

    fits: list[Fit]
    rows: Dataset  # that their constants were fitted to
    guesses: list[Fit] = field(default_factory=list)
    bounds: Bounds | None = None  # of named constants
    fillings: list[str] = field(default_factory=list)  # of a template's open functions


class Rounds:
    def __init__(
        self, options: Options, report: Reporter = None, client: Client | None = None
    ) -> None:
        self.options = options
        self.interrupted = False
        self.evaluations = 0  # so far
        self.reserve = 0.0  # seconds of a time limit that the searches leave
        self.keep: Callable[[Callable[[], Outcome]], object] | None = None  # the outcome so far
        self.latest: Callable[[], Outcome] | None = None  # as of the last search to end
        self.seed = secrets.randbits(62) if options.random_state is None else options.random_state
        self.threads = count_threads(options.n_jobs)
        self._report, self._client = report, client
        self._start = time.monotonic()
        self._share_left = 1.0

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._start

    @property
    def seconds_left(self) -> float:
        return 0 if self.interrupted else (self.options.time_limit or math.inf) - self.seconds

    @property
    def is_over(self) -> bool:
        """Whether it is too late for another search."""
        return self.seconds_left <= self.reserve

    @property
    def is_late(self) -> bool:
        """Whether it is too late for anything but what must be done."""
        return self.interrupted or self.seconds_left < -GRACE_SECONDS

    def each(
        self, work: Callable[[Item], Result], items: Sequence[Item], at_least: int = 1
    ) -> list[Result]:
        """The results for as many items as Ctrl-C and the time limit allow."""
        results: list[Result] = []
        while len(results) < len(items) and (len(results) < at_least or not self.is_late):
            try:
                results.append(work(items[len(results)]))
            except KeyboardInterrupt:
                if self.interrupted:
                    raise
                self.interrupted = True
        return results

    def search(
        self,
        data: Dataset,
        share: float,
        guesses: Sequence[Expression] = (),
        is_trial: bool = False,
        options: Options | None = None,
        complete: Callable[[Outcome], Outcome] = lambda found: found,
    ) -> Outcome:
        """With a `share` of what is left. A trial is short, and leaves the transformer out. The
        shortest description comes first. If the table is not the user's, `complete` turns what has
        been found into formulas for theirs, to be kept."""
        options = options or self.options
        run = partial(self._run, options=options, complete=complete)
        if len(data.names) <= WIDEST or options.settings.plain:
            return run(data, None, share, guesses, is_trial)

        named = [*(options.required_variables or ()), *(options.monotonic or ())]
        used = {column for guess in guesses for column in guess._columns()}
        screen = Screen(data, used | set(map(data.names.index, named)))
        screen.look()
        leaders: list[Fit] = []
        for part in SCREENING_SHARES:
            offered = [*guesses, *(fit.expression for fit in leaders)]
            leaders = run(screen.sample, screen.columns, part * share, offered, True).fits[:LEADERS]
            if not leaders or self.is_over:
                break
            used = {column for fit in leaders for column in fit.form.columns}
            if not screen.look(np.nan_to_num(leaders[0].predict(screen.sample)), used):
                break
        offered = [*guesses, *(fit.expression for fit in leaders)]
        return run(data, screen.columns, share, offered, is_trial)

    def _run(
        self,
        data: Dataset,
        columns: list[int] | None,
        share: float,
        guesses: Sequence[Expression],
        is_trial: bool,
        options: Options,
        complete: Callable[[Outcome], Outcome],
    ) -> Outcome:
        """One search, of some columns or of all."""
        evals, seconds = options.max_evals, options.time_limit
        if seconds is not None or self.interrupted:
            seconds = max(share * (self.seconds_left - self.reserve), LEAST_SECONDS)
        if evals is not None or (is_trial and seconds is None):
            evals = max(1, int(share * self._share_left * (evals or UNBUDGETED_EVALS)))
        own = replace(options, max_evals=evals, time_limit=seconds, random_state=self.seed)
        self._share_left *= 1 - share
        self.seed += 1
        names = None if columns is None else data.names
        searched = data if columns is None else data.select(columns)
        before = self.evaluations

        def outcome(findings: Findings) -> Outcome:
            distinct = {each.expression: each for each in (*findings.front, *findings.leaders)}
            fits = sorted(
                (Fit.of(each, names) for each in distinct.values()), key=lambda fit: fit.length
            )
            return Outcome(
                fits, data if len(findings.rows) == len(data.y) else data.take(findings.rows)
            )

        def watch(search: Search) -> None:
            self.evaluations = before + search.engine.evaluations
            if self._report is not None:
                self._report(Progress(self.seconds, self.evaluations, search.engine.best()))
            if self.keep is not None:
                self.keep(lambda: complete(outcome(search.finish(hurried=True))))

        search = Search(searched, own, watch, None if self.is_over else self._client)
        if columns is not None:
            guesses = [_core.substitute(guess, {}, searched.names) for guess in guesses]
        findings = run_search(search, "gp" if is_trial else options.method, guesses)
        self.latest = lambda: complete(outcome(findings))
        self.interrupted |= findings.interrupted
        return outcome(findings)
