"""`symcore paper`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from symcore.cli import display
from symcore.cli.errors import short_errors
from symcore.expression import count_threads


def paper(
    folder: Annotated[Path, typer.Argument(help="A new folder for the tables and figures.")],
    seeds: Annotated[int, typer.Option(min=2, help="Runs of each method on each table.")] = 5,
    jobs: Annotated[int | None, typer.Option(help="Processes.", show_default="all cores")] = None,
) -> None:
    """Rerun the experiment of Jha et al. (2024), with their settings and with symcore's."""
    from symcore.neural.paper_model import pretrain_on_equations
    from symcore.paper.experiment import list_trials, run_trials, split_equations
    from symcore.paper.tables import write_results

    def show(step: int, loss: float) -> None:
        display.say(f"Pretraining, step {step}: validation loss {loss:.2f} nats a formula")

    with short_errors():
        processes = count_threads(jobs)
        weights = folder / "model.safetensors"
        if folder.exists() and any(path != weights for path in folder.iterdir()):
            raise ValueError(f"{folder} is not empty; choose a new folder")
        folder.mkdir(parents=True, exist_ok=True)
        if not weights.exists():
            pretrain_on_equations(*split_equations()[:2], weights, show)
        trials = list_trials(seeds)
        results = list(display.track(run_trials(trials, weights, processes), len(trials)))
        write_results(results, folder)
        display.say(f"The tables and figures are in {folder}.")
