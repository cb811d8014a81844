"""What a user asks of a search. The estimator and the command fill it in by the same names."""

from __future__ import annotations

import functools
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import Any, TypedDict

import numpy as np

from symcore import _core
from symcore.settings import Settings, as_settings, require_choice, require_positive, require_whole

METHODS = ("gp", "pigp", "dpo")
LOSSES = ("auto", "squared", "relative", "absolute", "huber", "poisson")
SELECTIONS = ("best", "accuracy", "score")
DEFAULT_BINARY_OPERATORS = ("+", "-", "*", "/", "^")
DEFAULT_UNARY_OPERATORS = ("sqrt", "exp", "log", "sin", "cos", "tanh", "asin", "acos", "atan")
LARGEST_MAXSIZE = 1000

_SYMBOLS = {"+": "add", "-": "sub", "*": "mul", "/": "div", "^": "pow", "**": "pow"}
_SYNONYMS = {text.partition("(")[0]: text for text in _core.SYNONYMS}


class ConstantFields(TypedDict, total=False):
    start: float | None
    bounds: Sequence[float | None]
    fixed: float | None
    shared: bool | None


@dataclass(eq=False, repr=False)
class Parameters:
    """As the user gives them. SymbolicRegressor describes each."""

    method: str = "pigp"
    _: KW_ONLY
    max_evals: int | None = None
    time_limit: float | None = None
    n_jobs: int | None = None
    random_state: int | np.random.RandomState | None = None
    binary_operators: Sequence[str] | None = None
    unary_operators: Sequence[str] | None = None
    maxsize: int = 60
    nested_constraints: Mapping[str, Mapping[str, int]] | None = None
    required_variables: Sequence[str] | None = None
    monotonic: Mapping[str, int] | None = None
    bounds: Sequence[float | None] | None = None
    guesses: Sequence[str] | None = None
    template: str | None = None
    constants: Mapping[str, float | Sequence[float | None] | ConstantFields] | None = None
    textbook: bool | str | os.PathLike[str] = True
    loss: str = "auto"
    model_selection: str = "best"
    holdout: float | None = None
    warm_start: bool = False
    settings: Settings | Mapping[str, Any] | None = None


@dataclass(kw_only=True)
class Options(Parameters):
    """The same, once they are checked."""

    random_state: int | None = None
    textbook: bool | str = True
    settings: Settings = field(default_factory=Settings)

    @classmethod
    def of(cls, given: Parameters) -> Options:
        options = {each.name: getattr(given, each.name) for each in fields(Parameters)}
        if isinstance(given.random_state, np.random.RandomState):
            options["random_state"] = given.random_state.randint(2**31)
        if isinstance(given.textbook, os.PathLike):
            options["textbook"] = os.fspath(given.textbook)
        return cls(**options | {"settings": as_settings(given.settings)})

    def __post_init__(self) -> None:
        require_choice("method", self.method, METHODS)
        require_choice("loss", self.loss, LOSSES)
        require_choice("model_selection", self.model_selection, SELECTIONS)
        if self.max_evals is not None:
            require_whole("max_evals", self.max_evals, 1, math.inf)
        if self.time_limit is not None:
            require_positive("time_limit", self.time_limit)
        if self.random_state is not None:
            require_whole("the random seed", self.random_state, 0, math.inf)
        require_whole("maxsize", self.maxsize, 2, LARGEST_MAXSIZE)
        if self.holdout is not None and require_positive("holdout", self.holdout) >= 1:
            raise ValueError(f"holdout is a share of the rows, below 1, not {self.holdout}")
        if not isinstance(self.textbook, bool | str):
            raise ValueError(
                f"textbook must be True, False or a file's path, not {self.textbook!r}"
            )
        if not isinstance(self.settings, Settings):
            raise TypeError(f"settings must be a symcore.Settings, not {self.settings!r}")
        for option in ("binary_operators", "unary_operators", "required_variables", "guesses"):
            given = getattr(self, option)
            if isinstance(given, str):
                raise ValueError(f"{option} must be a list, such as [{given!r}]")
            if given is not None and not all(isinstance(each, str) for each in given):
                raise ValueError(f"{option} must be a list of text, not {given!r}")
            setattr(self, option, None if given is None else list(given))
        for option in ("nested_constraints", "monotonic", "constants"):
            if not isinstance(getattr(self, option), Mapping | None):
                raise ValueError(f"{option} must be a dict, not {getattr(self, option)!r}")
        if self.constants and self.template is None:
            raise ValueError("constants belong to a template, but there is none")

    def definitions(self) -> list[str]:
        """Of the user's own operators."""
        given = [*(self.binary_operators or ()), *(self.unary_operators or ())]
        return [text for text in map(_spelled_out, given) if "=" in text]

    def operators(self) -> list[str]:
        """The engine's names for the allowed operators."""
        binary, unary = self.binary_operators, self.unary_operators
        return [
            *_resolve(
                "binary_operators", DEFAULT_BINARY_OPERATORS if binary is None else binary, 2
            ),
            *_resolve("unary_operators", DEFAULT_UNARY_OPERATORS if unary is None else unary, 1),
        ]

    def nestings(self) -> list[tuple[str, str, int]]:
        triples = []
        for outer, limits in (self.nested_constraints or {}).items():
            if not isinstance(limits, Mapping):
                raise ValueError('nested_constraints must look like {"sin": {"cos": 0}}')
            for inner, most in limits.items():
                depth = require_whole(f"nested_constraints[{outer!r}][{inner!r}]", most, 0)
                triples.append((_SYMBOLS.get(outer, outer), _SYMBOLS.get(inner, inner), depth))
        return triples


def as_bounds(given: Sequence[float | None], option: str) -> tuple[float, float]:
    try:
        low, high = given
        bounds = (
            -math.inf if low is None else float(low),
            math.inf if high is None else float(high),
        )
    except (TypeError, ValueError):
        bounds = (math.nan, math.nan)
    if not bounds[0] < bounds[1]:
        raise ValueError(
            f"{option} must be (lowest, highest), with None for no limit, not {given!r}"
        )
    return bounds


@functools.cache
def _known(arity: int) -> dict[str, str]:
    known = {name: name for name, count in _core.ARITY.items() if count == arity}
    return known | {symbol: name for symbol, name in _SYMBOLS.items() if name in known}


def _resolve(option: str, given: Sequence[str], arity: int) -> list[str]:
    known = _known(arity)

    def resolve(text: str) -> str:
        if "=" in text:
            name, operands = _core.read_definition(text)
            if operands != arity:
                raise ValueError(f"{name} has {operands} operands, so it is not one of {option}")
            return name
        if text not in known:
            raise ValueError(
                f"{option} has no {text!r}; choose from {', '.join(known)},"
                " or define one, as in 'gauss(x) = exp(-x**2)'"
            )
        return known[text]

    return [resolve(_spelled_out(text)) for text in given]


def _spelled_out(operator: str) -> str:
    """A synonym, such as `square`, stands for its definition."""
    return _SYNONYMS.get(operator, operator)
