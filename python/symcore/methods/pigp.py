"""Partially initialized genetic programming."""

from __future__ import annotations

from symcore.methods.head_start import load_guide, run_head_start
from symcore.search import Search


def pigp(search: Search) -> None:
    """The transformer's guesses start part of some populations, and random trees the rest."""
    run_head_start(search)
    if not search.has_stalled and (guide := load_guide(search)):
        search.seed(guide.propose())
        search.run(least=search.settings.cycle_epochs)
