"""The commands that use a saved model."""

from __future__ import annotations

import csv
import math
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from symcore.cli import display, spellings
from symcore.cli.errors import short_errors
from symcore.cli.reading import (
    FILE_HELP,
    DatesOption,
    DecimalOption,
    DelimiterOption,
    EncodingOption,
    HeaderOption,
    MissingOption,
    SheetOption,
)
from symcore.data.arrays import Array, Groups, as_groups
from symcore.data.formats import open_sheet
from symcore.data.frames import match_column, measure_times
from symcore.data.names import find_columns, find_name
from symcore.data.sheet import Sheet
from symcore.dynamics import System
from symcore.export.latex import to_latex, to_latex_table
from symcore.export.names import printable
from symcore.export.source import LANGUAGES, to_source
from symcore.result.bands import Bands
from symcore.result.diagnosis import describe_extrapolation
from symcore.result.model import Model
from symcore.result.model_file import read_model
from symcore.settings import require_choice

FORMATS = (*LANGUAGES, "latex", "latex-table", "sympy")
MOST_STEPS = 10_000_000
PRINTED_ROWS = 10_000  # at a time

Saved = Annotated[Path, typer.Argument(help="A model from `symcore fit --save`.")]
Row = Annotated[
    int | None, typer.Option(help="A row of the front, from 0.", show_default="the chosen")
]


def predict(
    model: Saved,
    file: Annotated[Path, typer.Argument(help=FILE_HELP)],
    index: Row = None,
    std: Annotated[bool, typer.Option("--std", help="Add each value's standard error.")] = False,
    band: Annotated[str | None, typer.Option(help="Add a band: confidence or prediction.")] = None,
    level: Annotated[float, typer.Option(help="The band's probability.")] = 0.95,
    groups: Annotated[
        str | None, typer.Option(help="The column of groups.", show_default="as in fit")
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option(help="The model's inputs, in its order.", show_default="matched by name"),
    ] = None,
    sheet: SheetOption = None,
    header: HeaderOption = None,
    delimiter: DelimiterOption = None,
    decimal: DecimalOption = None,
    encoding: EncodingOption = "UTF-8",
    dates: DatesOption = None,
    missing: MissingOption = None,
) -> None:
    """Print a formula's value for each row of a file, as CSV. It is empty where there is none."""
    with short_errors():
        require_choice("--band", band or "prediction", ("confidence", "prediction"))
        saved = read_model(model)
        equations = saved.pick(index)
        used = {column for each in equations for column in each.estimates.form.columns}
        groups = groups or saved.labels.groups
        if not any(each.estimates.form.varying for each in equations):
            groups = None
        elif groups is None:
            raise ValueError(
                "this formula has constants for each group; name their column with --groups"
            )
        dialect = spellings.dialect(sheet, header, delimiter, decimal, encoding, dates, missing)
        table = open_sheet(file, dialect, keeps_empty=True)
        X, labels = _read_inputs(saved, table, used, columns, groups)
        results: dict[str, Array] = {}
        for target, front, bands in zip(
            saved.labels.targets, saved.fronts, saved.bands(index), strict=True
        ):
            results |= _predictions(target, bands, X, labels, std, band, level)
            own = bands.equation.estimates.form.columns
            if warning := describe_extrapolation(X, saved.variables, front.ranges, own):
                display.say(f"Warning, for {target}: {warning}")
            if lost := np.sum(~np.isfinite(results[target])):
                display.say(
                    f"Warning, for {target}: {lost} of {len(X)} rows lack an input,"
                    " or are outside the formula's domain."
                )
        _print_csv(results)


def export(
    model: Saved,
    form: Annotated[str, typer.Option("--format", help=", ".join(FORMATS))] = "python",
    index: Row = None,
    group: Annotated[str | None, typer.Option(help="Use the constants of this group.")] = None,
) -> None:
    """Print a formula as source code, LaTeX or sympy's text."""
    with short_errors():
        require_choice("--format", form, FORMATS)
        saved = read_model(model)
        equations, targets = saved.pick(index), saved.labels.targets
        formulas = [each.in_group(group) for each in equations]
        if form in LANGUAGES:
            typer.echo(to_source(formulas, saved.labels, form), nl=False)
        elif form == "latex":
            for equation in equations:
                typer.echo(to_latex(equation.rounded(group=group)))
        elif form == "latex-table":
            for front, target in zip(saved.fronts, targets, strict=True):
                typer.echo(to_latex_table(front, target, None))
        else:
            from sympy import srepr

            from symcore.export.to_sympy import to_sympy

            for formula in formulas:
                typer.echo(srepr(to_sympy(formula)))


def simulate(
    model: Annotated[Path, typer.Argument(help="A model from `symcore fit --time ... --save`.")],
    start: Annotated[list[str], typer.Option(help="STATE=VALUE, once for each state.")],
    until: Annotated[float, typer.Option(help="The last time. The first is 0.")],
    steps: Annotated[int, typer.Option(min=1, max=MOST_STEPS, help="Rows after the first.")] = 100,
) -> None:
    """Solve a system of differential equations, and print its states as CSV."""
    with short_errors():
        system, given = System.load(model), spellings.pairs(start, "--start")
        if sorted(given) != sorted(system.states):
            raise ValueError(f"give --start once for each of {', '.join(system.states)}")
        times = np.linspace(0, until, steps + 1)
        states = system.simulate(
            [spellings.number(given[name], "--start") for name in system.states], times
        )
        for note in system.model.labels.describe_times():
            display.say(note)
        clock = "time" + "_" * sum(name.startswith("time") for name in system.states)
        _print_csv({clock: times, **dict(zip(system.states, states.T, strict=True))})


def _read_inputs(
    saved: Model, sheet: Sheet, used: set[int], columns: list[str] | None, groups: str | None
) -> tuple[Array, Groups | None]:
    """The file need not have the columns that no formula uses."""
    variables, scales = saved.variables, saved.labels.times
    if columns:
        given = find_columns(columns, sheet.names)
        if len(given) != len(variables):
            raise ValueError(f"--columns needs a column for each of {', '.join(variables)}")
        names = [given[k] for k in used]
    elif saved.labels.headers is not None and not sheet.has_header:
        raise ValueError(
            f"{sheet.source} has no header, so its columns cannot be matched by name; list those"
            f" for {', '.join(variables)} with --columns, as in x0,x1"
        )
    else:
        names = [_find_input(saved, k, sheet) for k in used]
    timed = {place: scales[variables[k]] for place, k in enumerate(used) if variables[k] in scales}
    numbers, labels, times = sheet.read(
        names,
        [find_name(groups, sheet.names)] if groups else [],
        {names[place]: scale.order for place, scale in timed.items()},
    )
    measure_times(numbers, names, times, timed)
    plain = [f"{names[k]!r} is taken as {timed[k]}." for k in timed if names[k] not in times]
    for note in sheet.notes + plain:
        display.say(note)
    X = np.full((len(numbers), len(variables)), math.nan, order="F")
    X[:, list(used)] = numbers
    return X, as_groups(labels[0], f"the column {groups!r}", len(X)) if groups else None


def _find_input(saved: Model, column: int, sheet: Sheet) -> str:
    header = (saved.labels.headers or saved.variables)[column]
    if (name := match_column(header, saved.variables[column], sheet.names)) is None:
        raise ValueError(f"{sheet.source} has no column {header!r}")
    return name


def _predictions(
    target: str,
    bands: Bands,
    X: Array,
    groups: Groups | None,
    with_errors: bool,
    band: str | None,
    level: float,
) -> dict[str, Array]:
    """The columns that `predict` prints for one target."""
    estimates = bands.equation.estimates
    form = estimates.form
    codes = form.codes(groups)
    columns = {target: form.evaluate(estimates.values, X, codes)}
    columns[target][np.isnan(X[:, form.columns]).any(axis=1)] = math.nan
    if with_errors:
        columns[f"{target} std"] = bands.errors(X, groups)
    if band:
        low, high = bands.band(X, groups, level, band == "prediction")
        columns |= {f"{target} low": low, f"{target} high": high}
    return columns


def _print_csv(columns: Mapping[str, Array]) -> None:
    """A name has its control characters spelled out, and an apostrophe if a spreadsheet would run
    it as a formula."""
    display.spell_out_unencodable()
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(
        "'" * name.startswith(("=", "+", "-", "@")) + printable(name) for name in columns
    )
    blank = "" if len(columns) > 1 else '""'  # readers skip a line with nothing on it
    for start in range(0, len(next(iter(columns.values()))), PRINTED_ROWS):
        cells = [_spell(values[start : start + PRINTED_ROWS], blank) for values in columns.values()]
        sys.stdout.write("\n".join(map(",".join, zip(*cells, strict=True))) + "\n")


def _spell(values: Array, blank: str) -> list[str]:
    cells = list(map(repr, values.tolist()))
    for row in np.flatnonzero(~np.isfinite(values)):
        cells[row] = blank
    return cells
