"""Writes the experiment's results: every run as CSV, and a table and a figure for each noise."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from symcore.export.plots import as_svg, new_figure
from symcore.options import METHODS
from symcore.paper.experiment import Result

TITLES = {"paper": "The authors' settings", "symcore": "symcore's defaults"}
HEADING = "The paper's ten equations, on {} data"
ALL = "all ten"


def write_results(results: Sequence[Result], folder: Path) -> None:
    runs = pd.DataFrame(results)
    runs.to_csv(folder / "runs.csv", index=False, float_format="%.9g")
    # A formula that is worse than the mean counts as the mean, lest one run decide an average.
    runs["r2"] = runs["r2"].clip(lower=0)
    for noise, some in runs.groupby("noise"):
        name = "noisy" if noise else "clean"
        summary = _summarise(some)
        (folder / f"{name}.md").write_text(_table(summary, name), "utf-8")
        (folder / f"{name}.svg").write_bytes(_figure(summary, name))


def _half_width(values: pd.Series[float]) -> float:
    """Of Student's 95% interval for the mean."""
    return float(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values.to_numpy()))


def _summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """Means over the seeds, with their intervals: for each equation, and for the mean of all."""
    measures = ["r2", "recovered", "paper_measure"]
    keys = ["preset", "equation", "method"]
    overall = runs.assign(equation=ALL).groupby([*keys, "seed"], sort=False)[measures].mean()
    both = pd.concat([runs, overall.reset_index()]).astype(dict.fromkeys(measures, float))
    return both.groupby(keys, sort=False)[measures].agg(["mean", _half_width])


def _table(summary: pd.DataFrame, name: str) -> str:
    lines = [f"# {HEADING.format(name)}", ""]
    lines += ["Means over the seeds, with 95% intervals. Written by `symcore paper`."]
    for preset, of_preset in summary.groupby("preset", sort=False):
        lines += ["", f"## {TITLES[str(preset)]}", ""]
        lines += ["| Equation | Method | Held-out R² | Recovered | The paper's measure |"]
        lines += ["| --- " * 5 + "|"]
        for equation, rows in of_preset.groupby("equation", sort=False):
            for method, row in zip(METHODS, rows.to_numpy(), strict=True):
                cells = "{:.4f} ± {:.4f} | {:.0%} ± {:.0%} | {:.7f} ± {:.7f}".format(*row)
                lines += [f"| {equation} | {method} | {cells} |"]
    return "\n".join(lines) + "\n"


def _figure(summary: pd.DataFrame, name: str) -> bytes:
    figure = new_figure((10, 5.5))
    presets = list(summary.groupby("preset", sort=False))
    panels = figure.subplots(len(presets), sharex=True, squeeze=False)[:, 0]
    for axes, (preset, of_preset) in zip(panels, presets, strict=True):
        for place, (method, rows) in enumerate(of_preset.groupby("method", sort=False)):
            means, widths = rows["r2"].to_numpy().T
            errors = [np.minimum(widths, means), np.clip(widths, 0, 1 - means)]
            centres = np.arange(len(rows)) + 0.27 * (place - 1)
            axes.bar(centres, means, 0.25, yerr=errors, label=method, error_kw={"linewidth": 0.8})
        axes.set(title=TITLES[str(preset)], ylabel="held-out R²", ylim=(0, 1.03))
        axes.set_xticks(range(len(rows)), rows.index.get_level_values("equation"))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right upper")
    figure.suptitle(HEADING.format(name))
    return as_svg(figure)
