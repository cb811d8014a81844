"""The files that `fit` writes, and what it prints."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from symcore.cli import display
from symcore.cli.reading import Reading
from symcore.files import MODEL, REPORT, require_writable
from symcore.result.model import Model
from symcore.result.model_file import write_model


class Outputs(NamedTuple):
    save: Path | None
    report: Path | None
    checkpoint: Path | None


def name_outputs(given: Outputs, files: Sequence[Path]) -> list[Outputs]:
    """For each file, with its stem in place of {}. Call it before the work, which a mistake here
    would lose."""
    named = [
        Outputs(*(path and Path(str(path).replace("{}", file.stem)) for path in given))
        for file in files
    ]
    taken: dict[Path, str] = {}
    for outputs in named:
        for option, path in outputs._asdict().items():
            if path is None:
                continue
            require_writable(path, REPORT if option == "report" else MODEL)
            if (other := taken.get(path.resolve())) == option:
                raise ValueError(
                    f"--{option} would write {path} twice; in its name, {{}} stands for each file's"
                )
            if other is not None:
                raise ValueError(f"--{other} and --{option} name the same file")
            taken[path.resolve()] = option
    return named


def introduce(data: Reading) -> None:
    targets, inputs = ", ".join(data.labels.targets), ", ".join(data.datasets[0].names)
    for line in (f"{data.source}: {targets} from {inputs}, {data.rows} rows.", *data.notes):
        display.say(line)


def deliver(
    model: Model, data: Reading, outputs: Outputs, as_json: bool, heading: str | None
) -> None:
    """The `heading` tells one file's results from another's. No failure loses another output."""
    with ExitStack() as last_first:
        if outputs.report is not None:
            last_first.callback(_write_report, model, data, outputs.report)
        last_first.callback(_show, model, as_json, heading)
        if outputs.save is not None:
            write_model(model, outputs.save)


def _show(model: Model, as_json: bool, heading: str | None) -> None:
    if as_json:
        display.show_text(display.as_json(model, heading))
    else:
        display.show_model(model, heading)
    for target, equation in zip(model.labels.targets, model.pick(), strict=True):
        for warning in equation.warnings:
            display.say(f"Warning, for {target}: {warning}")


def _write_report(model: Model, data: Reading, path: Path) -> None:
    from symcore.export.report import write_report

    write_report(model, model.pick(), data.datasets, path)
