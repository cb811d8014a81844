"""What the command shows. Names from the user's file are only ever plain text here."""

from __future__ import annotations

import io
import json
import math
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path
from typing import TypeVar

from rich import box, progress
from rich.console import Console as RichConsole
from rich.table import Table as Grid
from rich.text import Text

from symcore.export import tables
from symcore.export.names import printable
from symcore.result.as_json import encode
from symcore.result.digits import format_measurement
from symcore.result.front import Equation, Front
from symcore.result.model import Model
from symcore.search.target import Progress

Item = TypeVar("Item")

LISTED_DIGITS = 4
SHOWN_DOUBT = 5e-4
LARGER_SHOWN = 3  # formulas listed after the chosen one


class Console(RichConsole):
    def on_broken_pipe(self) -> None:
        """A reader that leaves, as `head` does, ends the printing and not the work."""
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), self.file.fileno())


def plain(text: str, style: str = "") -> Text:
    """Text with no markup, and with its control characters spelled out."""
    return Text(printable(text), style)


def say(message: str) -> None:
    """A line on standard error."""
    Console(stderr=True).print(plain(message), soft_wrap=True)


@contextmanager
def show_progress() -> Iterator[Callable[[Progress], None] | None]:
    """A line on standard error that follows the search, if that is a terminal."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield None
        return
    with console.status("Searching") as status:

        def update(progress: Progress) -> None:
            best = progress.best.format(LISTED_DIGITS)
            line = plain(f"{progress.seconds:.1f} s, {progress.evaluations:,} evaluations: {best}")
            line.truncate(console.width - 3, overflow="ellipsis")
            status.update(line)

        yield update


def track(items: Iterable[Item], total: int) -> Iterable[Item]:
    """With a progress bar on standard error."""
    return progress.track(items, "Running", total, console=Console(stderr=True), transient=True)


def show_text(text: str) -> None:
    Console().out(text, highlight=False)


def spell_out_unencodable() -> None:
    """A name that standard output's encoding lacks is then no error."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def show_model(model: Model, heading: str | None = None) -> None:
    spell_out_unencodable()
    console = Console()
    if heading is not None:
        console.print(plain(f"{heading}:", "bold"), soft_wrap=True)
    for front, chosen, target in zip(model.fronts, model.pick(), model.labels.targets, strict=True):
        console.print(_sizes(front, chosen))
        if len(front.alternatives) > 1 or front.doubt > SHOWN_DOUBT:
            console.print(
                "\nThe data cannot rule these out, or you guessed them:", _alternatives(front)
            )
        if len(chosen.estimates.values):
            form = plain(f"Constants of {chosen.estimates.form.expression}, if it is the law:")
            console.print()
            console.print(form, soft_wrap=True)
            console.print(_constants(chosen), "")
        if chosen.holdout_r2 is not None:
            console.print(plain(f"R² on the held-out rows: {chosen.holdout_r2:z.6f}"))
        if chosen.estimates.reduced_chi2 is not None:
            console.print(plain(f"Reduced chi-squared: {chosen.estimates.reduced_chi2:.3g}"))
        for line in tables.describe_fit(front, chosen):
            console.print(plain(line), soft_wrap=True)
        console.print(plain(f"{target} = {chosen.estimates.format()}", "bold"), soft_wrap=True)


def as_json(model: Model, file: str | None = None) -> str:
    """With several targets, `targets` holds an object for each. What is not finite is null."""
    objects = [
        chosen.record()
        | {
            "target": target,
            "variables": front.variables,
            "rows": front.rows,
            "times": model.labels.describe_times(),
            "parameters": tables.parameter_rows(chosen),
            "reduced_chi2": chosen.estimates.reduced_chi2,
            "consistent_with": tables.consistent_numbers(chosen),
            "noise": chosen.estimates.loss.name,
            "outliers": front.outliers,
            "is_approximation": front.is_approximation,
            "doubt": front.doubt,
            "alternatives": [each.record() for each in front.alternatives],
            "equations": [each.record() for each in front.equations],
        }
        for front, chosen, target in zip(
            model.fronts, model.pick(), model.labels.targets, strict=True
        )
    ]
    content: dict[str, object] = {"targets": objects} if model.labels.several else {**objects[0]}
    content = content if file is None else {"file": file} | content
    return json.dumps(
        encode(content, {float: lambda value: value if math.isfinite(value) else None})
    )


def _grid(numbers: Sequence[str], text: str) -> Grid:
    grid = Grid(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for heading in numbers:
        grid.add_column(heading, justify="right", no_wrap=True)
    grid.add_column(text, overflow="fold")
    return grid


def _sizes(front: Front, chosen: Equation) -> Grid:
    grid = _grid(["", "size", "loss", "R²"], "formula")
    for equation in front.equations[: front.equations.index(chosen) + 1 + LARGER_SHOWN]:
        grid.add_row(
            "*" if equation is chosen else "",
            str(equation.expression.complexity),
            f"{equation.loss:.3g}",
            f"{equation.r2:z.6f}",
            plain(equation.estimates.format()),
            style="bold" if equation is chosen else None,
        )
    return grid


def _alternatives(front: Front) -> Grid:
    grid = _grid(["weight", "R²"], "formula")
    for each in front.alternatives:
        formula = each.estimates.format() + tables.remarks(each)
        grid.add_row(f"{each.weight:.1%}", f"{each.r2:z.6f}", plain(formula))
    grid.add_row(f"{front.doubt:.1%}", "", "none of these")
    return grid


def _constants(chosen: Equation) -> Grid:
    grid = _grid(["name", "value ± standard error"], "unit" if chosen.estimates.units else "")
    estimates = chosen.estimates
    each = zip_longest(
        estimates.form.labels, estimates.values, estimates.errors, estimates.units or ()
    )
    for name, value, error, unit in each:
        grid.add_row(plain(name), format_measurement(value, error), plain(unit or ""))
    return grid
