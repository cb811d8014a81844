"""`python -m symcore.run` is `symcore fit`."""

import typer

from symcore.commands.errors import run_to_exit
from symcore.commands.fit import fit

if __name__ == "__main__":
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(fit)
    run_to_exit(app)
