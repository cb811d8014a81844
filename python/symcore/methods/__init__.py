"""The three ways to search, and the one function that runs them."""

from __future__ import annotations

from collections.abc import Callable

from symcore.arrays import Dataset
from symcore.front import Front
from symcore.methods.dpo import dpo
from symcore.methods.gp import gp
from symcore.methods.pigp import pigp
from symcore.options import Options
from symcore.search import Progress, Search


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended a search. `front` is the best that it had found."""

    def __init__(self, front: Front) -> None:
        super().__init__()
        self.front = front


def find_formulas(
    data: Dataset, options: Options, report: Callable[[Progress], None] | None = None
) -> Front:
    search = Search(data, options, report)
    try:
        {"gp": gp, "pigp": pigp, "dpo": dpo}[options.method](search)
        return search.finish()
    except KeyboardInterrupt:
        raise Interrupted(search.finish(hurried=True)) from None
