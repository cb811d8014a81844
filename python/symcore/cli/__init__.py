"""The subcommands of `symcore`."""
