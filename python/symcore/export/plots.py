"""Figures, through matplotlib. The user's names are never read as mathematics."""

from __future__ import annotations

import io
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from symcore.data.arrays import Array, Dataset, Groups
from symcore.export.names import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from symcore.result.bands import Bands
    from symcore.result.front import Equation, Front

MOST_POINTS = 1000
CURVE_POINTS = 300
MOST_NAMED_GROUPS = 10
LEVEL = 0.95
LEAST_ERROR = 1e-16  # where an exact fit stands, on a logarithmic axis
WIDE_RANGE = 100  # of positive values, beyond which an axis is logarithmic
AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


def new_figure(inches: tuple[float, float]) -> Figure:
    """One that needs no screen, and that pyplot does not keep."""
    from matplotlib.figure import Figure

    return Figure(inches, layout="constrained")


def as_svg(figure: Figure) -> bytes:
    import matplotlib

    image = io.BytesIO()
    style: Any = {"svg.fonttype": "none", "svg.hashsalt": "symcore"}
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser's fonts draw the text
        figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return image.getvalue()


def plot_front(axes: Axes, front: Front, chosen: Equation) -> None:
    """Accuracy against size."""

    def point(equation: Equation) -> tuple[float, float]:
        return equation.expression.complexity, max(1 - equation.r2, LEAST_ERROR)

    sizes, errors = zip(*map(point, front.equations), strict=True)
    axes.step(sizes, errors, "o-", where="post", markersize=4, label="best of each size")
    axes.plot(*point(chosen), "*", markersize=14, label="chosen")
    if chosen.holdout_r2 is not None:
        held_out = [max(1 - (each.holdout_r2 or 0), LEAST_ERROR) for each in front.equations]
        axes.plot(sizes, np.minimum(held_out, 10), "x", label="on held-out rows")
    axes.set(xlabel="size", ylabel="1 \N{MINUS SIGN} R²", yscale="log")
    axes.legend()


def plot_fit(axes: Axes, bands: Bands, data: Dataset, target: str) -> None:
    """The curve with its bands if the formula has one variable, and else y against its values."""
    equation, data = bands.equation, data.thinned(MOST_POINTS)
    name, across = _abscissa(equation, data)
    _scatter(axes, across, data.y, data)
    _label(axes, name, target)
    _widen(axes.set_xscale, across)
    _widen(axes.set_yscale, data.y)
    if (column := _only_column(equation)) is None:
        axes.plot(*[[across.min(), across.max()]] * 2, color="black", linewidth=1)
        return
    X = np.tile(np.median(data.X, axis=0), (CURVE_POINTS, 1))  # for rivals that use other columns
    space = np.geomspace if axes.get_xscale() == "log" else np.linspace
    for colour, rows, groups in _curves(equation, data):
        X[:, column] = space(across[rows].min(), across[rows].max(), CURVE_POINTS)
        _draw_curve(axes, bands, X, column, groups, colour)
    handles = dict(zip(*axes.get_legend_handles_labels()[::-1], strict=True))  # one of each label
    for entry in axes.legend(handles.values(), handles).get_texts():
        entry.set(**AS_TEXT)


def plot_residuals(axes: Axes, equation: Equation, data: Dataset, target: str) -> None:
    data = data.thinned(MOST_POINTS)
    name, across = _abscissa(equation, data)
    _scatter(axes, across, data.y - equation.estimates.predict(data), data)
    axes.axhline(0, color="black", linewidth=1)
    _label(axes, name, f"{target} \N{MINUS SIGN} formula")
    _widen(axes.set_xscale, across)


def _curves(equation: Equation, data: Dataset) -> Iterator[tuple[str, Any, Groups | None]]:
    """The colour of each curve, the rows that it spans, and the group of its points."""
    if data.groups is None or not equation.estimates.form.varying:
        yield "C1", slice(None), None
        return
    for code in np.unique(data.groups.codes):
        group = Groups(data.groups.labels, np.full(CURVE_POINTS, code))
        yield f"C{code}", data.groups.codes == code, group


def _draw_curve(
    axes: Axes, bands: Bands, X: Array, column: int, groups: Groups | None, colour: str
) -> None:
    estimates = bands.equation.estimates
    curve = estimates.form.evaluate(estimates.values, X, estimates.form.codes(groups))
    axes.plot(X[:, column], curve, color=colour, linewidth=1.5)
    for with_noise, kind, alpha in [(False, "confidence", 0.35), (True, "prediction", 0.12)]:
        low, high = bands.band(X, groups, LEVEL, with_noise)
        label = f"{LEVEL:.0%} {kind} band"
        axes.fill_between(
            X[:, column], low, high, color=colour, alpha=alpha, linewidth=0, label=label
        )


def _only_column(equation: Equation) -> int | None:
    used = equation.estimates.form.columns
    return used[0] if len(used) == 1 else None


def _abscissa(equation: Equation, data: Dataset) -> tuple[str, Array]:
    column = _only_column(equation)
    return (
        ("formula", equation.estimates.predict(data))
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
        # Without the space, matplotlib would hide a label that starts with an underscore.
        shown = f" {printable(label)}" if len(data.groups.labels) <= MOST_NAMED_GROUPS else None
        axes.plot(x[rows], y[rows], "o", color=f"C{code}", label=shown, **style)


def _label(axes: Axes, x: str, y: str) -> None:
    axes.set_xlabel(printable(x), **AS_TEXT)
    axes.set_ylabel(printable(y), **AS_TEXT)


def _widen(set_scale: Any, values: Array) -> None:
    if values.min() > 0 and values.max() > WIDE_RANGE * values.min():
        set_scale("log")
