"""The three ways to search, and the one function that runs them."""

from __future__ import annotations

from collections.abc import Sequence

from symcore.expression import Expression
from symcore.methods.dpo import dpo
from symcore.methods.gp import gp
from symcore.methods.pigp import pigp
from symcore.search import Findings, Search


def run_search(search: Search, method: str, guesses: Sequence[Expression] = ()) -> Findings:
    """After Ctrl-C it returns the best so far."""
    try:
        if guesses:
            search.guess(guesses)
        {"gp": gp, "pigp": pigp, "dpo": dpo}[method](search)
        return search.finish()
    except KeyboardInterrupt:
        return search.finish(hurried=True)
    finally:
        search.close()
