"""`symcore train`."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Annotated

import typer

from symcore.cli import display
from symcore.cli.errors import short_errors
from symcore.data.laws import read_laws
from symcore.files import WEIGHTS, require_writable


def train(
    output: Annotated[Path, typer.Argument(help="Where to write the weights (safetensors).")],
    steps: Annotated[int, typer.Option(min=1, help="Batches to train on.")] = 10_000,
    batch_size: Annotated[int, typer.Option(min=1, help="Formulas in a batch.")] = 256,
    learning_rate: Annotated[float, typer.Option(min=0, help="At its peak.")] = 3e-3,
    seed: Annotated[int, typer.Option(min=0, help="Seed of the weights and the examples.")] = 0,
    width: Annotated[int, typer.Option(min=8, help="Of a new model.")] = 128,
    layers: Annotated[int, typer.Option(min=1, help="In its encoder, and in its decoder.")] = 3,
    start: Annotated[
        str | None, typer.Option(help='Weights to fine-tune: a file, or "shipped".')
    ] = None,
    laws: Annotated[Path | None, typer.Option(help="A CSV file of laws to train on too.")] = None,
    exclude: Annotated[
        list[Path] | None, typer.Option(help="A CSV file of laws never to train on.")
    ] = None,
    minutes: Annotated[float | None, typer.Option(min=0, help="Pause after so long.")] = None,
) -> None:
    """Train a transformer on generated formulas. The same command resumes an unfinished run."""
    from symcore.neural.model import Sizes
    from symcore.neural.pretraining import Job, Report, pretrain
    from symcore.neural.training import TOP_GUESSES, Schedule
    from symcore.neural.weights import SHIPPED

    def show(report: Report) -> None:
        display.say(
            f"step {report.step}/{steps}, {report.seconds:.0f} s:"
            f" validation loss {report.validation.loss:.2f} nats a formula,"
            f" true shape in the top {TOP_GUESSES} for {report.validation.hit_rate:.1%}"
        )

    with short_errors():
        require_writable(output, WEIGHTS)
        job = Job(
            output,
            Schedule(steps, batch_size, learning_rate),
            seed,
            Sizes(width=width, hidden=width * 5 // 2, encoder_layers=layers, decoder_layers=layers),
            start=None if start is None else SHIPPED if start == "shipped" else Path(start),
            taught=[] if laws is None else list(read_laws(laws).values()),
            excluded=[law for path in exclude or [] for law in read_laws(path).values()],
            seconds=math.inf if minutes is None else 60 * minutes,
        )
        if not pretrain(job, show):
            display.say("Paused. Run the same command to go on.")
