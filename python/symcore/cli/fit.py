"""`symcore fit`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from symcore import _core
from symcore.cli import display, spellings
from symcore.cli.errors import INTERRUPTED, run_to_exit, short_errors
from symcore.cli.outputs import Outputs, deliver, introduce, name_outputs
from symcore.cli.reading import (
    FILE_HELP,
    DatesOption,
    DecimalOption,
    DelimiterOption,
    EncodingOption,
    HeaderOption,
    MissingOption,
    Parts,
    Reading,
    SheetOption,
    read_datasets,
)
from symcore.cluster.connection import Client, connect
from symcore.data.table import EXAMPLE
from symcore.dynamics import for_rates
from symcore.options import (
    DEFAULT_BINARY_OPERATORS,
    DEFAULT_UNARY_OPERATORS,
    LOSSES,
    SELECTIONS,
    Options,
)
from symcore.result.front import Front
from symcore.result.model import Model
from symcore.result.model_file import read_model
from symcore.run import Interrupted, check_tables, find_model, spread_tables
from symcore.search.interrupts import one_interrupt
from symcore.settings import Settings

Texts = list[str] | None

of_data, of_search, of_law, of_results = (
    partial(typer.Option, rich_help_panel=panel)
    for panel in ("The data", "The search", "What you know", "The results")
)


def fit(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            help=f"{FILE_HELP} Each is fitted on its own.", show_default="a bundled example"
        ),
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
    unit: Annotated[Texts, of_data(help="COLUMN=UNIT, in place of any in its header.")] = None,
    units: Annotated[bool, of_data(help="Read units from headers.")] = True,
    holdout: Annotated[float | None, of_data(help="The share of the rows to hold out.")] = None,
    holdout_by: Annotated[str | None, of_data(help="Hold out whole groups of this column.")] = None,
    sheet: SheetOption = None,
    header: HeaderOption = None,
    delimiter: DelimiterOption = None,
    decimal: DecimalOption = None,
    encoding: EncodingOption = "UTF-8",
    dates: DatesOption = None,
    missing: MissingOption = None,
    method: Annotated[str, of_search(help="gp, pigp or dpo.")] = Options.method,
    seed: Annotated[int, of_search(help="The same seed gives the same answer.")] = 0,
    time_limit: Annotated[float | None, of_search(help="The budget, in seconds.")] = None,
    max_evals: Annotated[int | None, of_search(help="The budget, in evaluations.")] = None,
    jobs: Annotated[int | None, of_search(help="Threads.", show_default="all cores")] = None,
    loss: Annotated[str, of_search(help=", ".join(LOSSES))] = Options.loss,
    weights: Annotated[str | None, of_search(help="A model from `symcore train`.")] = None,
    warm_start: Annotated[Path | None, of_search(help="Go on from this saved model.")] = None,
    checkpoint: Annotated[
        Path | None, of_search(help="Keep the run in this file, and resume from it.")
    ] = None,
    scheduler: Annotated[str | None, of_search(help="The address of a Dask scheduler.")] = None,
    binary_operators: Annotated[str | None, of_law(help='Such as "+,-,*,/".')] = None,
    unary_operators: Annotated[str | None, of_law(help='Such as "exp,log".')] = None,
    define: Annotated[Texts, of_law(help='An operator, as in "gauss(x) = exp(-x**2)".')] = None,
    maxsize: Annotated[int, of_law(help="The largest size of a formula.")] = Options.maxsize,
    nest: Annotated[Texts, of_law(help="sin:cos=0 allows no cos inside sin.")] = None,
    require: Annotated[Texts, of_law(help="A variable that the formula must use.")] = None,
    rising: Annotated[Texts, of_law(help="A variable with which it must rise.")] = None,
    falling: Annotated[Texts, of_law(help="A variable with which it must fall.")] = None,
    bounds: Annotated[str | None, of_law(help="LOW:HIGH, of the formula's values.")] = None,
    guess: Annotated[Texts, of_law(help="A formula to start from, and to rank.")] = None,
    template: Annotated[str | None, of_law(help='Such as "A*exp(-t/f(T)) + B".')] = None,
    constant: Annotated[Texts, of_law(help="Of the template: A=5, A=0:9 or A=5,fixed.")] = None,
    textbook: Annotated[bool, of_law(help="Try curves from handbooks.")] = True,
    curves: Annotated[Path | None, of_law(help="A CSV file of more such curves.")] = None,
    model_selection: Annotated[
        str, of_results(help=", ".join(SELECTIONS))
    ] = Options.model_selection,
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
            textbook=textbook and (curves is None or str(curves)),
            loss=loss,
            model_selection=model_selection,
            holdout=holdout,
            settings=Settings(weights=weights),
        )
        if set(rising or ()) & set(falling or ()):
            raise ValueError("a variable cannot be both --rising and --falling")
        if [str(file) for file in files or ()].count("-") > 1:
            raise ValueError("standard input can be read only once")
        outputs = name_outputs(Outputs(save, report, checkpoint), files or [EXAMPLE])
        if time is not None:
            options = for_rates(options)
        earlier = [] if warm_start is None else read_model(warm_start).fronts
        parts = Parts(
            target, columns, y_err, sample_weight, groups, holdout_by, time, series, unit, units
        )
        dialect = spellings.dialect(sheet, header, delimiter, decimal, encoding, dates, missing)
        readings = [read_datasets(file, parts, dialect) for file in files or [EXAMPLE]]
        if not files:
            readings = [readings[0]._replace(source="A simulated pendulum")]
        with connect(scheduler) as client:
            interrupted = _fit_each(readings, outputs, options, earlier, client, as_json)
    if interrupted:
        raise typer.Exit(INTERRUPTED)


@one_interrupt()
def _fit_each(
    readings: Sequence[Reading],
    outputs: Sequence[Outputs],
    options: Options,
    earlier: Sequence[Front],
    client: Client | None,
    as_json: bool,
) -> bool:
    """Returns whether Ctrl-C ended it."""
    for data in readings:
        check_tables(data.datasets, options)
    spread: list[list[Front] | None] = [None] * len(readings)
    interrupted = False
    if client is not None and not earlier and outputs[0].checkpoint is None:
        spread, interrupted = spread_tables([each.datasets for each in readings], options, client)
    for data, paths, fronts in zip(readings, outputs, spread, strict=True):
        if fronts is None and interrupted:
            continue
        introduce(data)
        model = Model(fronts or [], data.labels, options)
        try:
            with display.show_progress() as progress:
                if fronts is None:
                    model = find_model(
                        data.datasets,
                        options,
                        data.labels,
                        earlier=earlier,
                        checkpoint=paths.checkpoint,
                        client=client,
                        report=progress,
                        say=display.say,
                    )
        except Interrupted as interrupt:
            model, interrupted = interrupt.model, True
        if interrupted:
            display.say("Interrupted. These are the best formulas so far.")
        heading = data.source if len(readings) > 1 else None
        deliver(model, data, paths, as_json, heading)
    return interrupted


if __name__ == "__main__":
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(fit)
    run_to_exit(app, "python -m symcore.run")
