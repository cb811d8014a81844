"""SymbolicDPO: the transformer seeds the engine, and learns from what it makes of the seeds."""

from __future__ import annotations

from symcore.methods.adviser import Adviser
from symcore.search import Search

RANKED = 64  # formulas to look through, since the transformer cannot write them all


def dpo(search: Search) -> None:
    """In each cycle the transformer proposes, GP refines, and the best m1 results are preferred to
    the next m2. The tuned transformer then seeds the rest of the search."""
    settings = search.settings
    epochs = settings.cycle_epochs
    adviser = Adviser(search)
    adviser.advise()
    for beta in settings.betas:
        search.run(epochs, share=1 / (settings.cycles + 1), least=epochs)
        ranking = search.ranking(RANKED)
        adviser.advise(lambda guide: guide.prefer(*guide.pairs(ranking), beta))  # noqa: B023
    search.run(least=epochs)
