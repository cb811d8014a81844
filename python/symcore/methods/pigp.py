"""Partially initialized genetic programming."""

from __future__ import annotations

from symcore.methods.head_start import run_until_guided
from symcore.search import Search


def pigp(search: Search) -> None:
    """The transformer's guesses start part of some populations, and random trees the rest."""
    if guide := run_until_guided(search):
        search.seed(guide.propose())
        search.run(epochs=search.settings.cycle_epochs)  # even if the front had stalled
    search.run()
