"""The engine starts at once, so that an easy law never waits for torch to load."""

from __future__ import annotations

import importlib
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from symcore.search import Search

if TYPE_CHECKING:
    from symcore.neural.guide import Guide

HEAD_START_SHARE = 0.2  # of the budget, at the most


def run_head_start(search: Search) -> None:
    """Run the engine up to the seed epoch."""
    weights = search.settings.weights
    if weights is not None and not Path(weights).is_file():
        raise FileNotFoundError(f"there is no weights file {weights}")
    search.run(epochs=search.settings.seed_epoch, share=HEAD_START_SHARE)


def load_guide(search: Search) -> Guide | None:
    """The transformer, unless the search is over by the time that it has loaded."""
    if not search.is_over and "torch" not in sys.modules:
        # On another thread, where Ctrl-C cannot leave torch half imported. Against the clock the
        # engine runs meanwhile. Otherwise it waits, so that seeds always come at the same epoch.
        importing = threading.Thread(target=importlib.import_module, args=["symcore.neural.guide"])
        importing.start()
        if search.time_limit is None:
            importing.join()
        while importing.is_alive() and not search.is_over:
            search.run(epochs=1)
    if search.is_over:
        return None

    from symcore.neural.guide import Guide

    return Guide(search.data, search.settings, search.random)
