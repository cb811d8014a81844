"""symcore finds the formula behind a table of measurements."""

from __future__ import annotations

from typing import TYPE_CHECKING

from symcore.dynamics import System, fit_dynamics
from symcore.expression import Expression, evaluate
from symcore.fitting.diagnosis import FormulaWarning
from symcore.settings import Settings

if TYPE_CHECKING:
    from symcore.regressor import SymbolicRegressor

__all__ = [
    "Expression",
    "FormulaWarning",
    "Settings",
    "SymbolicRegressor",
    "System",
    "evaluate",
    "fit_dynamics",
]


def __getattr__(name: str) -> object:
    if name == "SymbolicRegressor":  # only now, since scikit-learn takes a second to import
        from symcore.regressor import SymbolicRegressor

        return SymbolicRegressor
    if name == "__version__":
        from importlib.metadata import version

        return version(__name__)
    raise AttributeError(f"module 'symcore' has no attribute {name!r}")
