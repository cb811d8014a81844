"""SymbolicDPO: the transformer seeds the engine, and learns from what it makes of the seeds."""

from __future__ import annotations

from symcore.methods.head_start import load_guide, run_head_start
from symcore.search import Search

RANKED = 64  # formulas to look through, since the transformer cannot write them all


def dpo(search: Search) -> None:
    """In each cycle beam search proposes, GP refines, and the best m1 results are preferred to the
    next m2. The tuned transformer then seeds the rest of the search."""
    settings = search.settings
    epochs = settings.cycle_epochs
    run_head_start(search)
    if not (guide := load_guide(search)):
        return
    for beta in settings.betas:
        search.seed(guide.propose())
        search.run(epochs, share=1 / (2 * settings.cycles), least=epochs)
        if search.is_over:
            return
        ranked = guide.writable(search.engine.ranking(RANKED))
        guide.prefer(ranked[: settings.m1], ranked[settings.m1 :][: settings.m2], beta)
    search.seed(guide.propose())
    search.run(least=epochs)
