"""How a command ends when something is wrong."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import typer

from symcore import display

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
