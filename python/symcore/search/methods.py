"""The three ways to search."""

from __future__ import annotations

from symcore.search.adviser import Adviser
from symcore.search.driver import Search

RANKED = 64  # formulas to look through, since the transformer cannot write them all


def gp(search: Search) -> None:
    """Genetic programming alone: the engine evolves random populations."""
    search.run()


def pigp(search: Search) -> None:
    """Partially initialized genetic programming: the transformer's guesses start part of some
    populations, and random trees the rest."""
    adviser = Adviser(search)
    if not search.has_stalled:
        adviser.advise()
        search.run(least=search.settings.cycle_epochs)


def dpo(search: Search) -> None:
    """SymbolicDPO: in each cycle the transformer proposes, GP refines, and the best m1 results are
    preferred to the next m2. The tuned transformer then seeds the rest of the search."""
    settings = search.settings
    epochs = settings.cycle_epochs
    adviser = Adviser(search)
    adviser.advise()
    for beta in settings.betas:
        search.run(epochs, share=1 / (settings.cycles + 1), least=epochs)
        if search.is_over:
            return
        ranking = search.ranking(RANKED)
        adviser.advise(lambda guide: guide.prefer(*guide.pairs(ranking), beta))  # noqa: B023
    search.run(least=epochs)


METHODS = {"gp": gp, "pigp": pigp, "dpo": dpo}
