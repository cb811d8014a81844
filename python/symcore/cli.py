"""The `symcore` command."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

@app.command()
def fit() -> None: ...

@app.command()
def train(
    output: Annotated[Path, typer.Argument(help="Where to write the weights (safetensors).")],
    steps: Annotated[int, typer.Option(min=1, help="Batches to train on.")] = 40_000,
    batch_size: Annotated[int, typer.Option(min=1, help="Formulas in a batch.")] = 64,
    seed: Annotated[int, typer.Option(min=0, help="Seed of the weights and the examples.")] = 0,
) -> None:
    """Pretrain a transformer on generated formulas."""
    from symcore.neural.pretraining import Report, Schedule, pretrain

    def show(report: Report) -> None:
        typer.echo(
            f"step {report.step}/{steps}, {report.seconds:.0f} s:"
            f" validation loss {report.validation_loss:.2f} nats a formula",
            err=True,
        )

    pretrain(Schedule(steps, batch_size, seed), output, show)
