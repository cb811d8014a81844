"""`python -m symcore` is the `symcore` command."""

from symcore.cli.app import main

main()
