"""`python -m symcore` is the `symcore` command."""

from symcore.cli import main

main()
