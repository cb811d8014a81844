"""The `symcore` command."""

import typer

from symcore.cli.errors import run_to_exit
from symcore.cli.fit import fit
from symcore.cli.paper import paper
from symcore.cli.saved import export, predict, simulate
from symcore.cli.train import train

app = typer.Typer(
    help="Find the formula behind a table of measurements.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (fit, predict, export, simulate, train, paper):
    app.command()(command)


def main() -> None:
    run_to_exit(app, "symcore")
