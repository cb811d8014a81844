"""symcore finds the formula behind a table of measurements."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from symcore.expression import Expression, evaluate
from symcore.result.diagnosis import ExtrapolationWarning, FormulaWarning
from symcore.settings import Settings

if TYPE_CHECKING:
    from symcore.dynamics import System, fit_dynamics
    from symcore.regressor import SymbolicRegressor

# These load when they are first used, since scikit-learn takes a second to import.
_HOMES = {"SymbolicRegressor": "regressor", "System": "dynamics", "fit_dynamics": "dynamics"}

__all__ = [
    "Expression",
    "ExtrapolationWarning",
    "FormulaWarning",
    "Settings",
    "SymbolicRegressor",
    "System",
    "evaluate",
    "fit_dynamics",
]


def __getattr__(name: str) -> object:
    if name in _HOMES:
        return getattr(import_module(f"symcore.{_HOMES[name]}"), name)
    if name == "__version__":
        from importlib.metadata import version

        return version(__name__)
    raise AttributeError(f"module 'symcore' has no attribute {name!r}")
