"""Runs the transformer beside the engine, so that an easy law never waits for torch to load."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from symcore.search.driver import Search
from symcore.search.loading import LOADING_SECONDS, is_loaded, start_loading

if TYPE_CHECKING:
    from symcore.neural.guide import Guide

HEAD_START_SHARE = 0.2  # of the budget, at the most
OVERLAP_EPOCHS = 4  # which take about as long as a proposal
GUESSES_PER_SECOND = 250  # of the time that is left, which keeps the model's share near a sixth
FEWEST_SECONDS = 0.3  # for which it is worth starting the model


class Adviser:
    """Seeds arrive at the same epoch on any number of threads, unless there is a time limit."""

    def __init__(self, search: Search) -> None:
        weights = search.settings.weights
        if weights is not None and not Path(weights).is_file():
            raise FileNotFoundError(f"there is no weights file {weights}")
        self._search = search
        self._guides: dict[int, Guide] = {}  # for each hole of a template
        self._abandoned = threading.Event()
        self._overlap = min(OVERLAP_EPOCHS, search.settings.seed_epoch)
        search.run(search.settings.seed_epoch - self._overlap, share=HEAD_START_SHARE)

    def advise(self, learn: Callable[[Guide], None] | None = None) -> None:
        """Seed the engine with the model's guesses, once it has had the lesson `learn`. The first
        come from beam search, and later ones from sampling, so that they are new."""
        search = self._search
        fewest_seconds = FEWEST_SECONDS + (0 if is_loaded() else LOADING_SECONDS)
        if self._is_needless or search.budget.seconds_left < fewest_seconds:
            return
        hole, (data, favoured) = search.hole, search.view()
        sample = hole in self._guides and not search.settings.plain

        def guess() -> list[list[str]]:
            from symcore.neural.guide import Guide

            if hole not in self._guides:
                operators = search.task.options.operators()
                self._guides[hole] = Guide(
                    data, search.settings, search.random, operators, favoured
                )
            if learn is not None:
                learn(self._guides[hole])
            width = min(
                search.settings.beam_width, 1 + GUESSES_PER_SECOND * search.budget.seconds_left
            )
            return self._guides[hole].propose(max(1, int(width)), sample, self._is_late)

        if search.threads > 1:
            self._load_torch()
            guesses = self._beside_engine(guess)
        else:
            self._run_overlap()
            self._load_torch()
            guesses = [] if self._is_needless else guess()
        if guesses:
            search.seed(guesses, hole)

    @property
    def _is_needless(self) -> bool:
        """Once a formula is exact, the engine only looks for shorter ways to write it."""
        return self._search.is_over or self._search.engine.is_exact

    def _is_late(self) -> bool:
        return self._abandoned.is_set() or self._search.budget.seconds_left <= 0

    def _run_overlap(self) -> None:
        self._search.run(self._overlap, share=HEAD_START_SHARE / 2, least=self._overlap)

    def _keep_running(self, is_busy: Callable[[], bool]) -> None:
        """Against the clock, the engine waits for nothing."""
        while self._search.budget.is_timed and is_busy() and not self._is_needless:
            self._search.run(epochs=1)

    def _load_torch(self) -> None:
        if self._is_needless or is_loaded():
            return
        importing = start_loading()
        self._keep_running(importing.is_alive)
        if not self._is_needless:
            importing.join()

    def _beside_engine(self, guess: Callable[[], list[list[str]]]) -> list[list[str]]:
        if self._is_needless:
            return []
        with ThreadPoolExecutor(1) as pool:
            guesses = pool.submit(guess)
            try:
                self._run_overlap()
                self._keep_running(lambda: not guesses.done())
                return [] if self._is_needless else guesses.result()
            finally:
                if not guesses.done():
                    self._abandoned.set()
