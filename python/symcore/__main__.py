"""`python -m symcore` is the `symcore` command."""

from symcore.cli import app

app(prog_name="symcore")
