"""How a command ends."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from symcore.cli import display
from symcore.search.loading import has_begun

BAD_INPUT = 2
INTERRUPTED = 130


@contextmanager
def short_errors() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # as with `| head`; typer then ends quietly
        raise
    except (ValueError, IndexError, OSError) as error:
        from_system = isinstance(error, OSError) and error.filename is not None
        cause = f"{error.filename}: {error.strerror}" if from_system else error  # type: ignore[union-attr]
        display.say(f"Error: {cause}")
        raise typer.Exit(BAD_INPUT) from None
    except MemoryError:
        display.say("Error: there is not enough memory; use fewer rows, or fewer --columns")
        raise typer.Exit(BAD_INPUT) from None


def run_to_exit(app: typer.Typer, name: str | None = None) -> None:
    """Runs the command, and does not then wait for torch to finish loading, or to unload."""
    try:
        app(prog_name=name)
    except SystemExit as stop:
        if has_begun() and isinstance(stop.code, int):
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(stop.code)
        raise
