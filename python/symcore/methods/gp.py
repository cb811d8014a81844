"""Genetic programming alone."""

from __future__ import annotations

from symcore.search import Search


def gp(search: Search) -> None:
    """The engine evolves random populations, with epsilon-lexicase selection."""
    search.run()
