"""`symcore fit`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from symcore import _core, display
from symcore.arrays import Dataset
from symcore.commands import spellings
from symcore.commands.errors import INTERRUPTED, short_errors
from symcore.commands.reading import (
    FILE_HELP,
    DecimalOption,
    DelimiterOption,
    HeaderOption,
    Parts,
    Reading,
    SheetOption,
    read_datasets,
)
from symcore.data.table import EXAMPLE
from symcore.discovery import Interrupted, find_formulas
from symcore.dynamics import for_rates
from symcore.files import require_writable
from symcore.model import Model
from symcore.options import (
    DEFAULT_BINARY_OPERATORS,
    DEFAULT_MAXSIZE,
    DEFAULT_METHOD,
    DEFAULT_UNARY_OPERATORS,
    LOSSES,
    SELECTIONS,
    Options,
)
from symcore.settings import Settings

Texts = list[str] | None

of_data, of_search, of_law, of_results = (
    partial(typer.Option, rich_help_panel=panel)
    for panel in ("The data", "The search", "What you know", "The results")
)


def fit(
    file: Annotated[
        Path | None, typer.Argument(help=FILE_HELP, show_default="a bundled example")
    ] = None,
    target: Annotated[Texts, of_data(help="A column to explain.", show_default="the last")] = None,
    columns: Annotated[
        Texts, of_data(help='The inputs, such as "a,b".', show_default="all other measurements")
    ] = None,
    y_err: Annotated[Texts, of_data(help="The column of a target's standard errors.")] = None,
    sample_weight: Annotated[str | None, of_data(help="The column of the rows' weights.")] = None,
    groups: Annotated[
        str | None, of_data(help="A column of runs, each with its own constants.")
    ] = None,
    time: Annotated[
        str | None, of_data(help="The column of times: find the others' rates.")
    ] = None,
    series: Annotated[str | None, of_data(help="With --time, the column that labels runs.")] = None,
    unit: Annotated[Texts, of_data(help="COLUMN=UNIT, in place of those in headers.")] = None,
    units: Annotated[bool, of_data(help="Read units from headers.")] = True,
    holdout: Annotated[float | None, of_data(help="The share of the rows to hold out.")] = None,
    holdout_by: Annotated[str | None, of_data(help="Hold out whole groups of this column.")] = None,
    sheet: SheetOption = None,
    header: HeaderOption = None,
    delimiter: DelimiterOption = None,
    decimal: DecimalOption = None,
    method: Annotated[str, of_search(help="gp, pigp or dpo.")] = DEFAULT_METHOD,
    seed: Annotated[int, of_search(help="The same seed gives the same answer.")] = 0,
    time_limit: Annotated[float | None, of_search(help="The budget, in seconds.")] = None,
    max_evals: Annotated[int | None, of_search(help="The budget, in evaluations.")] = None,
    jobs: Annotated[int | None, of_search(help="Threads.", show_default="all cores")] = None,
    loss: Annotated[str, of_search(help=", ".join(LOSSES))] = "auto",
    weights: Annotated[str | None, of_search(help="A model from `symcore train`.")] = None,
    warm_start: Annotated[Path | None, of_search(help="Go on from this saved model.")] = None,
    binary_operators: Annotated[str | None, of_law(help='Such as "+,-,*,/".')] = None,
    unary_operators: Annotated[str | None, of_law(help='Such as "exp,log".')] = None,
    define: Annotated[Texts, of_law(help='An operator, as in "gauss(x) = exp(-x**2)".')] = None,
    maxsize: Annotated[int, of_law(help="The largest size of a formula.")] = DEFAULT_MAXSIZE,
    nest: Annotated[Texts, of_law(help="sin:cos=0 allows no cos inside sin.")] = None,
    require: Annotated[Texts, of_law(help="A variable that the formula must use.")] = None,
    rising: Annotated[Texts, of_law(help="A variable with which it must rise.")] = None,
    falling: Annotated[Texts, of_law(help="A variable with which it must fall.")] = None,
    bounds: Annotated[str | None, of_law(help="LOW:HIGH, of the formula's values.")] = None,
    guess: Annotated[Texts, of_law(help="A formula to start from, and to rank.")] = None,
    template: Annotated[str | None, of_law(help='Such as "A*exp(-t/f(T)) + B".')] = None,
    constant: Annotated[Texts, of_law(help="Of the template: A=5, A=0:9 or A=5,fixed.")] = None,
    model_selection: Annotated[str, of_results(help=", ".join(SELECTIONS))] = "best",
    save: Annotated[Path | None, of_results(help="Write the model to this JSON file.")] = None,
    report: Annotated[Path | None, of_results(help="Write a report to this HTML file.")] = None,
    as_json: Annotated[bool, of_results("--json", help="Print one JSON object.")] = False,
) -> None:
    """Find the formula that gives one column of a table from the others. Options that name a
    column, a variable or a formula may be repeated, unless they describe the rows."""
    with short_errors():
        own = {text: _core.read_definition(text)[1] for text in define or ()}
        unary, binary = ([text for text in own if own[text] == arity] for arity in (1, 2))
        options = Options(
            method=method,
            max_evals=max_evals,
            time_limit=time_limit,
            n_jobs=jobs,
            random_state=seed,
            binary_operators=spellings.operators(
                binary_operators, binary, DEFAULT_BINARY_OPERATORS
            ),
            unary_operators=spellings.operators(unary_operators, unary, DEFAULT_UNARY_OPERATORS),
            maxsize=maxsize,
            nested_constraints=spellings.nestings(nest),
            required_variables=require,
            monotonic=dict.fromkeys(rising or (), 1) | dict.fromkeys(falling or (), -1) or None,
            bounds=None if bounds is None else spellings.interval(bounds, "--bounds"),
            guesses=guess,
            template=template,
            constants=spellings.constants(constant),
            loss=loss,
            model_selection=model_selection,
            holdout=holdout,
            settings=Settings(weights=weights),
        )
        if set(rising or ()) & set(falling or ()):
            raise ValueError("a variable cannot be both --rising and --falling")
        _check_outputs(file, save, report)
        if time is not None:
            options = for_rates(options)
        earlier = [] if warm_start is None else Model.read(warm_start).fronts
        parts = Parts(
            target, columns, y_err, sample_weight, groups, holdout_by, time, series, unit, units
        )
        dialect = spellings.dialect(sheet, header, delimiter, decimal)
        data = read_datasets(file or EXAMPLE, parts, dialect)
        _introduce(data if file else data._replace(source="A simulated pendulum"))

        interrupted = False
        try:
            with display.show_progress() as progress:
                fronts = find_formulas(data.datasets, options, progress, earlier)
        except Interrupted as interrupt:
            fronts, interrupted = interrupt.fronts, True
            display.say("Interrupted. These are the best formulas so far.")
        _deliver(Model(fronts, data.labels, options), data.datasets, save, report, as_json)
    if interrupted:
        raise typer.Exit(INTERRUPTED)


def _check_outputs(file: Path | None, save: Path | None, report: Path | None) -> None:
    for option, path in (("--save", save), ("--report", report)):
        if path is not None:
            require_writable(path)
            if file is not None and file.exists() and path.exists() and path.samefile(file):
                raise ValueError(f"{option} would overwrite the data in {file}")
    if save is not None and report is not None and save.resolve() == report.resolve():
        raise ValueError("--save and --report name the same file")


def _introduce(data: Reading) -> None:
    targets, inputs = ", ".join(data.labels.targets), ", ".join(data.datasets[0].names)
    for line in (f"{data.source}: {targets} from {inputs}, {data.rows} rows.", *data.notes):
        display.say(line)


def _deliver(
    model: Model, targets: Sequence[Dataset], save: Path | None, report: Path | None, as_json: bool
) -> None:
    try:
        if save is not None:
            model.write(save)
    finally:  # so that neither failure loses the result
        if as_json:
            typer.echo(display.as_json(model))
        else:
            display.show_model(model)
    for target, equation in zip(model.labels.targets, model.pick(), strict=True):
        for warning in equation.warnings:
            display.say(f"Warning, for {target}: {warning}")
    if report is not None:
        from symcore.export.report import write_report

        write_report(model, model.pick(), targets, report)
