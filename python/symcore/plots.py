"""Figures, through matplotlib. The user's names are never read as mathematics."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING, Any

import numpy as np

from symcore.arrays import Array, Dataset

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from symcore.front import Equation, Front

MOST_POINTS = 1000
CURVE_POINTS = 300
MOST_NAMED_GROUPS = 10
LEVEL = 0.95
WIDE_RANGE = 100  # of positive values, beyond which an axis is logarithmic


def new_figure(inches: tuple[float, float]) -> Figure:
    """One that needs no screen, and that pyplot does not keep."""
    from matplotlib.figure import Figure

    return Figure(inches, layout="constrained")


def as_svg(figure: Figure) -> bytes:
    import matplotlib

    image = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "symcore"}):
        figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return image.getvalue()


def plot_front(axes: Axes, front: Front, chosen: Equation) -> None:
    """Accuracy against size."""

    def point(equation: Equation) -> tuple[float, float]:
        return equation.expression.complexity, max(1 - equation.r2, 1e-16)

    sizes, errors = zip(*map(point, front.equations), strict=True)
    axes.step(sizes, errors, "o-", where="post", markersize=4, label="best of each size")
    axes.plot(*point(chosen), "*", markersize=14, label="chosen")
    if chosen.holdout_r2 is not None:
        held_out = [max(1 - (each.holdout_r2 or 0), 1e-16) for each in front.equations]
        axes.plot(sizes, np.minimum(held_out, 10), "x", label="on held-out rows")
    axes.set(xlabel="size", ylabel="1 \N{MINUS SIGN} R²", yscale="log")
    axes.legend()


def plot_fit(axes: Axes, equation: Equation, data: Dataset, target: str) -> None:
    """The curve with its bands if the formula has one variable, and else y against its values."""
    data, estimates = data.thinned(MOST_POINTS), equation.estimates
    name, across = _abscissa(equation, data)
    _scatter(axes, across, data.y, data)
    _label(axes, name, target)
    _widen(axes.set_xscale, across)
    _widen(axes.set_yscale, data.y)
    if (column := _only_column(equation)) is None:
        axes.plot(*[[across.min(), across.max()]] * 2, color="black", linewidth=1)
        return
    X = np.zeros((CURVE_POINTS, len(data.names)))
    space = np.geomspace if axes.get_xscale() == "log" else np.linspace
    groups = estimates.form.codes(data.groups)
    for place, group in enumerate([0] if groups is None else np.unique(groups)):
        own = across if groups is None else across[groups == group]
        X[:, column] = space(own.min(), own.max(), CURVE_POINTS)
        codes = None if groups is None else np.full(CURVE_POINTS, group)
        curve = estimates.form.evaluate(estimates.values, X, codes)
        colour = "C1" if groups is None else f"C{place}"
        axes.plot(X[:, column], curve, color=colour, linewidth=1.5)
        for with_noise, label, alpha in [(False, "confidence", 0.35), (True, "prediction", 0.12)]:
            reach = estimates.reach(LEVEL) * estimates.prediction_errors(X, codes, with_noise)
            text = f"{LEVEL:.0%} {label} band" if place == 0 else None
            axes.fill_between(
                X[:, column],
                curve - reach,
                curve + reach,
                color=colour,
                alpha=alpha,
                linewidth=0,
                label=text,
            )
    for entry in axes.legend().get_texts():
        entry.set_parse_math(False)


def plot_residuals(axes: Axes, equation: Equation, data: Dataset, target: str) -> None:
    data = data.thinned(MOST_POINTS)
    name, across = _abscissa(equation, data)
    _scatter(axes, across, data.y - equation.fit.predict(data), data)
    axes.axhline(0, color="black", linewidth=1)
    _label(axes, name, f"{target} \N{MINUS SIGN} formula")
    _widen(axes.set_xscale, across)


def _only_column(equation: Equation) -> int | None:
    used = equation.estimates.form.columns
    return used[0] if len(used) == 1 else None


def _abscissa(equation: Equation, data: Dataset) -> tuple[str, Array]:
    column = _only_column(equation)
    return (
        ("formula", equation.fit.predict(data))
        if column is None
        else (data.names[column], data.X[:, column])
    )


def _scatter(axes: Axes, x: Array, y: Array, data: Dataset) -> None:
    style: dict[str, Any] = {
        "markersize": 3 if len(y) > 60 else 5,
        "alpha": 0.7,
        "markeredgewidth": 0,
    }
    if data.groups is None:
        axes.plot(x, y, "o", **style)
        return
    for code, label in enumerate(data.groups.labels):
        rows = data.groups.codes == code
        named = len(data.groups.labels) <= MOST_NAMED_GROUPS
        axes.plot(
            x[rows], y[rows], "o", color=f"C{code}", label=f" {label}" if named else None, **style
        )


def _label(axes: Axes, x: str, y: str) -> None:
    axes.set_xlabel(x, parse_math=False)
    axes.set_ylabel(y, parse_math=False)


def _widen(set_scale: Any, values: Array) -> None:
    if values.min() > 0 and values.max() > WIDE_RANGE * values.min():
        set_scale("log")
