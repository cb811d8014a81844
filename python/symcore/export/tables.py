"""A result as rows of plain values, from which DataFrames, JSON and the report are made."""

from __future__ import annotations

from typing import Any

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
            "weight": weight,
            "equation": str(equation.expression),
            "complexity": equation.expression.complexity,
            "loss": equation.loss,
            **_measures(equation),
            "is_guess": equation.is_guess,
        }
        for equation, weight in zip(front.alternatives, front.weights().tolist(), strict=True)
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


def _measures(equation: Equation) -> Row:
    held_out = {} if equation.holdout_r2 is None else {"holdout_r2": equation.holdout_r2}
    return {"r2": equation.r2, **held_out, "description_length": equation.description_length}
