"""Fitted models as versioned JSON. docs/reference.md describes the format."""

from __future__ import annotations

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from symcore.expression import Expression
from symcore.files import write_atomically
from symcore.front import Equation, Front
from symcore.options import Options
from symcore.settings import Settings

FORMAT = "symcore-model"
VERSION = 1


@dataclass(frozen=True)
class FittedModel:
    front: Front
    named_columns: bool  # whether the variables' names came from the data
    options: Options

    def write(self, path: Path) -> None:
        content = {
            "format": FORMAT,
            "version": VERSION,
            "variables": self.front.variables,
            "named_columns": self.named_columns,
            "options": asdict(self.options),
            "equations": [equation.record() for equation in self.front.equations],
        }
        text = json.dumps(content, indent=2, default=_as_plain)
        write_atomically(path, text.encode() + b"\n")

    @classmethod
    def read(cls, path: Path) -> FittedModel:
        try:
            content = json.loads(path.read_bytes())
            if content["format"] != FORMAT:
                raise ValueError(f"its format is {content['format']!r}")
            if content["version"] > VERSION:
                raise ValueError("it is from a newer symcore; upgrade to open it")
            equations = tuple(
                Equation(
                    Expression.parse(entry["formula"], content["variables"]),
                    float(entry["loss"]),
                    float(entry["r2"]),
                    float(entry["description_length"]),
                )
                for entry in content["equations"]
            )
            if not equations:
                raise ValueError("it has no equations")
            options = content["options"] | {"settings": Settings(**content["options"]["settings"])}
            return cls(Front(equations), bool(content["named_columns"]), Options(**options))
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            cause = error if isinstance(error, ValueError) else "an entry is missing or damaged"
            raise ValueError(f"cannot open {path} as a symcore model: {cause}") from error


def _as_plain(value: Any) -> object:
    """An option that is a path, a NumPy value or some other collection."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else list(value)
