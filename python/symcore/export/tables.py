"""A result as rows of plain values, from which DataFrames, JSON and the report are made."""

from __future__ import annotations

from typing import Any

from symcore import _core
from symcore.result.digits import format_measurement
from symcore.result.front import Equation, Front

Row = dict[str, Any]


def equation_rows(front: Front, chosen: int) -> list[Row]:
    return [
        {
            "complexity": equation.expression.complexity,
            "loss": equation.loss,
            "score": score,
            "equation": str(equation.expression),
            **_measures(equation),
            "chosen": row == chosen,
        }
        for row, (equation, score) in enumerate(zip(front.equations, front.scores(), strict=True))
    ]


def alternative_rows(front: Front) -> list[Row]:
    return [
        {
            "weight": equation.weight,
            "equation": str(equation.expression),
            "complexity": equation.expression.complexity,
            "loss": equation.loss,
            **_measures(equation),
            "is_guess": equation.is_guess,
            "name": equation.name or "",
        }
        for equation in front.alternatives
    ]


def parameter_rows(equation: Equation, level: float = 0.95) -> list[Row]:
    estimates = equation.estimates
    labels = estimates.form.labels
    reach = estimates.reach(level) if labels else 0
    units = [{"unit": unit} for unit in estimates.units] if estimates.units else [{}] * len(labels)
    return [
        {
            "name": name,
            "value": value,
            "std_error": error,
            "low": value - reach * error,
            "high": value + reach * error,
            **unit,
        }
        for name, value, error, unit in zip(
            labels, estimates.values.tolist(), estimates.errors.tolist(), units, strict=True
        )
    ]


def consistent_numbers(equation: Equation) -> dict[str, str]:
    """For each measured constant that may well be an exact number, that number."""
    estimates = equation.estimates
    numbers = map(_core.consistent_number, estimates.values, estimates.errors)
    each = zip(estimates.form.labels, numbers, strict=True)
    return {name: str(number) for name, number in each if number is not None}


def remarks(equation: Equation) -> str:
    """For the end of a line that shows it."""
    own = ["your guess"] * equation.is_guess + [equation.name or ""] * bool(equation.name)
    return "".join(f"  ({each})" for each in own)


def describe_fit(front: Front, equation: Equation) -> list[str]:
    """What it is, and what its numbers rest on."""
    lines = [f"It is the textbook's {equation.name}."] if equation.name else []
    lines += [
        f"{name} is consistent with {number}."
        for name, number in consistent_numbers(equation).items()
    ]
    lines += [
        f"Fitted, the exponent {each.simple:.3g} of {each.variable} is"
        f" {format_measurement(each.estimate, each.std_error)}."
        for each in equation.exponents
    ]
    aside = f", with {len(front.outliers):,} of the rows set aside" * bool(front.outliers)
    return [*lines, f"The noise is taken as {equation.estimates.loss}{aside}."]


def _measures(equation: Equation) -> Row:
    held_out = {} if equation.holdout_r2 is None else {"holdout_r2": equation.holdout_r2}
    return {"r2": equation.r2, **held_out, "description_length": equation.description_length}
