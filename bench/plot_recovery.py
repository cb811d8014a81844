"""Draws docs/recovery.svg from the measurements in docs/recovery.csv."""

from pathlib import Path

import pandas as pd

from symcore.export.plots import as_svg, new_figure

DOCS = Path(__file__).parents[1] / "docs"

figure = new_figure((6.4, 3.4))
axes = figure.subplots()
for method, runs in pd.read_csv(DOCS / "recovery.csv").groupby("method", sort=False):
    axes.plot(runs.budget, runs.recovered, "o-", label=method, clip_on=False)
axes.set(xscale="log", ylim=(0, 100), xlabel="seconds allowed for each law, on one thread")
axes.set(ylabel="Feynman equations recovered, of 100")
axes.set_xticks([0.01, 0.05, 0.2, 1, 5], ["0.01", "0.05", "0.2", "1", "5"])
axes.spines[["top", "right"]].set_visible(False)
axes.legend(loc="lower right", frameon=False)
(DOCS / "recovery.svg").write_bytes(as_svg(figure))
