"""What a user asks of a search. The estimator and the command fill it in by the same names."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from symcore import _core
from symcore.settings import Settings, require_positive, require_whole

METHODS = ("gp", "pigp", "dpo")
DEFAULT_METHOD = "pigp"
DEFAULT_MAXSIZE = 60
DEFAULT_BINARY_OPERATORS = ("+", "-", "*", "/", "^")
DEFAULT_UNARY_OPERATORS = ("sqrt", "exp", "log", "sin", "cos", "tanh", "asin", "acos", "atan")
LARGEST_MAXSIZE = 1000

_SYMBOLS = {"+": "add", "-": "sub", "*": "mul", "/": "div", "^": "pow", "**": "pow"}


@dataclass(frozen=True)
class Options:
    method: str = DEFAULT_METHOD
    max_evals: int | None = None
    time_limit: float | None = None
    n_jobs: int | None = None
    random_state: int | None = None
    binary_operators: Sequence[str] | None = None
    unary_operators: Sequence[str] | None = None
    maxsize: int = DEFAULT_MAXSIZE
    settings: Settings = field(default_factory=Settings)

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise ValueError(f"method must be one of {', '.join(METHODS)}, not {self.method!r}")
        if self.max_evals is not None:
            require_whole("max_evals", self.max_evals, 1)
        if self.time_limit is not None:
            require_positive("time_limit", self.time_limit)
        if self.random_state is not None:
            require_whole("the random seed", self.random_state, 0)
        if require_whole("maxsize", self.maxsize, 2) > LARGEST_MAXSIZE:
            raise ValueError(f"maxsize is {self.maxsize}; the limit is {LARGEST_MAXSIZE}")
        if not isinstance(self.settings, Settings):
            raise TypeError(f"settings must be a symcore.Settings, not {self.settings!r}")

    def operators(self) -> list[str]:
        """The engine's names for the allowed operators."""
        binary, unary = self.binary_operators, self.unary_operators
        return [
            *_resolve(
                "binary_operators", DEFAULT_BINARY_OPERATORS if binary is None else binary, 2
            ),
            *_resolve("unary_operators", DEFAULT_UNARY_OPERATORS if unary is None else unary, 1),
        ]


def _resolve(option: str, given: Sequence[str], arity: int) -> list[str]:
    if isinstance(given, str):
        raise ValueError(f"{option} must be a list, such as [{given!r}]")
    known = {name: name for name, count in _core.ARITY.items() if count == arity}
    known |= {symbol: name for symbol, name in _SYMBOLS.items() if name in known}
    for name in given:
        if name not in known:
            raise ValueError(f"{option} has no {name!r}; choose from {', '.join(known)}")
    return [known[name] for name in given]
