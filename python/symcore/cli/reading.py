"""From a file and the options that name its columns to the data of a search."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import typer

from symcore.cli import spellings
from symcore.data.arrays import Dataset
from symcore.data.inputs import gather
from symcore.data.labels import Labels
from symcore.data.names import find_name, list_names
from symcore.data.sheet import Dialect
from symcore.data.table import Table, read_table
from symcore.data.units import read_header, spell_out
from symcore.dynamics import tabulate_rates

FILE_HELP = "A text file such as CSV, a workbook, Parquet or npy; or - for standard input."

of_file = partial(typer.Option, rich_help_panel="The file, where it is ambiguous")
SheetOption = Annotated[str | None, of_file(help="The sheet of a workbook.")]
HeaderOption = Annotated[int | None, of_file(min=0, help="The line of names, or 0 for none.")]
DelimiterOption = Annotated[str | None, of_file(help="A character, tab or space.")]
DecimalOption = Annotated[str | None, of_file(help="The decimal mark: point or comma.")]
EncodingOption = Annotated[str, of_file(help="Of a text file, such as cp1252 or utf-16.")]
DatesOption = Annotated[str | None, of_file(help="The order in 01/02/24: dmy, mdy or ymd.")]
MissingOption = Annotated[
    str | None,
    of_file(help="Codes for a missing value, or none.", show_default="far-off nines, like -999"),
]


@dataclass(frozen=True)
class Parts:
    """The part that each column plays, in the words of `fit`'s options."""

    target: Sequence[str] | None = None
    columns: Sequence[str] | None = None
    y_err: Sequence[str] | None = None
    sample_weight: str | None = None
    groups: str | None = None
    holdout_by: str | None = None
    time: str | None = None
    series: str | None = None
    unit: Sequence[str] | None = None
    reads_units: bool = True


class Reading(NamedTuple):
    source: str
    datasets: list[Dataset]  # for each target
    labels: Labels
    rows: int
    notes: list[str]


def read_datasets(file: Path, parts: Parts, dialect: Dialect) -> Reading:
    if parts.time is None and parts.series is None:
        errors = {f"error {k}": name for k, name in enumerate(parts.y_err or ())}
        numbers = {"weight": parts.sample_weight} | errors
        texts = {"groups": parts.groups, "batches": parts.holdout_by}
        table = read_table(file, parts.target, numbers, texts, parts.columns, dialect)
        datasets, labels = _gather(table, spellings.pairs(parts.unit, "--unit"), parts.reads_units)
    elif parts.time is None or any(
        [parts.target, parts.y_err, parts.sample_weight, parts.groups, parts.unit, parts.holdout_by]
    ):
        raise ValueError(
            "--series needs --time, which takes no option that names a column but --columns"
        )
    else:
        table = read_table(
            file,
            (),
            {"time": parts.time},
            {"series": parts.series},
            parts.columns,
            dialect,
            timed="time",
        )
        clock = table.headers["time"]
        datasets, labels = tabulate_rates(
            table.numbers["time"],
            table.times.get(clock),
            table.X,
            table.labels.get("series"),
            table.inputs,
            read_header(clock)[1] if clock in table.times else None,
        )
    notes = [*table.notes, *labels.describe_times(), *_describe_units(datasets[0].names, labels)]
    return Reading(table.source, datasets, labels, len(table.X), notes)


def _describe_units(variables: list[str], labels: Labels) -> list[str]:
    if labels.X_units is None or labels.y_units is None:
        return []
    names = defaultdict(list)
    for name, unit in zip(variables + labels.targets, labels.X_units + labels.y_units, strict=True):
        names[spell_out(unit)].append(name)
    units = "; ".join(f"{list_names(each)}: {unit}" for unit, each in names.items())
    return [f"Units of {units}. See --unit and --no-units."]


def _gather(table: Table, given: dict[str, str], reads_units: bool) -> tuple[list[Dataset], Labels]:
    errors = [values for part, values in table.numbers.items() if part.startswith("error")]
    if len(errors) not in (0, len(table.targets)):
        raise ValueError("give --y-err once for each target")
    several = len(table.targets) > 1
    units = {find_name(name, table.inputs + table.targets): unit for name, unit in given.items()}
    target_units = [units.pop(name, None) for name in table.targets]
    datasets, labels = gather(
        table.X,
        table.Y if several else table.Y[:, 0],
        names=table.inputs,
        times={name: table.times[name] for name in table.inputs if name in table.times},
        targets=table.targets,
        y_err=(np.column_stack(errors) if several else errors[0]) if errors else None,
        X_units=units if units or any(target_units) else None,
        y_units=target_units if any(target_units) else None,
        reads_units=reads_units,
        sample_weight=table.numbers.get("weight"),
        groups=table.labels.get("groups"),
        holdout_by=table.labels.get("batches"),
    )
    headers = labels.headers if table.has_header else None
    return datasets, replace(labels, headers=headers, groups=table.headers.get("groups"))
