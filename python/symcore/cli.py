"""The `symcore` command."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from symcore import display
from symcore.data.table import EXAMPLE, read_table
from symcore.export.model_file import FittedModel
from symcore.files import require_writable
from symcore.methods import Interrupted, find_formulas
from symcore.options import DEFAULT_MAXSIZE, DEFAULT_METHOD, Options
from symcore.settings import Settings

BAD_INPUT = 2
INTERRUPTED = 130

app = typer.Typer(
    help="Find the formula behind a table of measurements.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@contextmanager
def _short_errors() -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError) as error:
        from_system = isinstance(error, OSError) and error.filename is not None
        cause = f"{error.filename}: {error.strerror}" if from_system else error  # type: ignore[union-attr]
        display.say(f"Error: {cause}")
        raise typer.Exit(BAD_INPUT) from None


def _split(names: str | None) -> list[str] | None:
    return None if names is None else names.replace(",", " ").split()


@app.command()
def fit(
    file: Annotated[
        Path | None, typer.Argument(help="A CSV file. Without one, a bundled example is used.")
    ] = None,
    target: Annotated[
        str | None, typer.Option(help="The column to explain.", show_default="the last")
    ] = None,
    method: Annotated[str, typer.Option(help="gp, pigp or dpo.")] = DEFAULT_METHOD,
    seed: Annotated[int, typer.Option(help="The same seed gives the same answer.")] = 0,
    time_limit: Annotated[float | None, typer.Option(help="The budget, in seconds.")] = None,
    max_evals: Annotated[int | None, typer.Option(help="The budget, in evaluations.")] = None,
    jobs: Annotated[int | None, typer.Option(help="Threads.", show_default="all cores")] = None,
    binary_operators: Annotated[str | None, typer.Option(help='Such as "+,-,*,/".')] = None,
    unary_operators: Annotated[str | None, typer.Option(help='Such as "exp,log".')] = None,
    maxsize: Annotated[int, typer.Option(help="The largest size of a formula.")] = DEFAULT_MAXSIZE,
    weights: Annotated[str | None, typer.Option(help="A model from `symcore train`.")] = None,
    save: Annotated[Path | None, typer.Option(help="Write the model to this JSON file.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Find the formula that gives one column of a table from the others."""
    with _short_errors():
        options = Options(
            method=method,
            max_evals=max_evals,
            time_limit=time_limit,
            n_jobs=jobs,
            random_state=seed,
            binary_operators=_split(binary_operators),
            unary_operators=_split(unary_operators),
            maxsize=maxsize,
            settings=Settings(weights=weights),
        )
        table = read_table(file or EXAMPLE, target)
        if save is not None:
            require_writable(save)
            if file is not None and save.exists() and save.samefile(file):
                raise ValueError(f"--save would overwrite the data in {file}")
        data = table.data
        source = file or "A simulated pendulum"
        display.say(f"{source}: {table.target} from {', '.join(data.names)}, {len(data.y)} rows.")
        for note in table.notes:
            display.say(note)

        interrupted = False
        try:
            with display.show_progress() as report:
                front = find_formulas(data, options, report)
        except Interrupted as interrupt:
            front, interrupted = interrupt.front, True
            display.say("Interrupted. These are the best formulas so far.")

        try:
            if save is not None:
                FittedModel(front, table.has_header, options).write(save)
        finally:  # so that neither failure loses the result
            if as_json:
                typer.echo(display.as_json(front, table))
            else:
                display.show_front(front, table)
    if interrupted:
        raise typer.Exit(INTERRUPTED)


@app.command()
def train(
    output: Annotated[Path, typer.Argument(help="Where to write the weights (safetensors).")],
    steps: Annotated[int, typer.Option(min=1, help="Batches to train on.")] = 24_000,
    batch_size: Annotated[int, typer.Option(min=1, help="Formulas in a batch.")] = 64,
    seed: Annotated[int, typer.Option(min=0, help="Seed of the weights and the examples.")] = 0,
) -> None:
    """Pretrain a transformer on generated formulas."""
    from symcore.neural.pretraining import Report, Schedule, pretrain

    def show(report: Report) -> None:
        display.say(
            f"step {report.step}/{steps}, {report.seconds:.0f} s:"
            f" validation loss {report.validation_loss:.2f} nats a formula"
        )

    with _short_errors():
        require_writable(output)
        if output.exists():
            raise ValueError(f"{output} exists; remove it, or choose another name")
        pretrain(Schedule(steps, batch_size, seed), output, show)
