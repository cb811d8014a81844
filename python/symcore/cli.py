"""The `symcore` command."""

import typer

from symcore.commands.errors import run_to_exit
from symcore.commands.fit import fit
from symcore.commands.paper import paper
from symcore.commands.saved import export, predict, simulate
from symcore.commands.train import train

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
