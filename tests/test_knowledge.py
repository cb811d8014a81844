import re

import numpy as np
import pandas as pd
import pytest
import sympy
from conftest import gaussian, quick

from symcore import Expression, SymbolicRegressor, evaluate
from symcore.data.units import Units
from symcore.options import METHODS

EARLY = {"seed_epoch": 1, "cycle_epochs": 1, "cycles": 1, "beam_width": 32}


@pytest.mark.parametrize(
    ("formula", "target", "units"),
    [
        ("d/t", "m/s", []),
        ("d + t", "m", None),
        ("sin(t)", "1", None),
        ("d + 2.0*t", "m", ["m/s"]),
        ("1.5*exp(-t/3.0) + 1.0", "N", ["N", "s", "N"]),
        ("sqrt(2.0*d + 3.0*t)", "s", ["s^2/m", "s"]),
        ("2.0*d**0.25", "s", ["s/m^0.25", "1"]),
        ("2.0*d/t", "km/h", ["s*km/m/h"]),
        ("d/t*(1 + 0.5*t)", "Hz*m", ["1/s"]),
    ],
)
def test_constants_get_the_units_that_make_a_formula_consistent(formula, target, units):
    assert Units(("m", "s"), target).of_numbers(Expression.parse(formula, ["d", "t"])) == units


def test_units_come_from_headers_and_a_constant_carries_what_is_left(X):
    frame = pd.DataFrame(X, columns=["m1 [kg]", "m2 [kg]", "r [m]"])
    force = pd.Series(X[:, 0] * X[:, 1] / X[:, 2] ** 2, name="F [N]")
    model = quick().fit(frame, force)
    assert model.formula() == "1.0*m1*m2/r**2"  # an exact 1 could not have units
    assert model.parameters_.unit.tolist() == ["m^2*N/kg^2"]
    np.testing.assert_allclose(model.predict(frame), force)


def test_brackets_that_hold_no_units_are_just_names(X):
    frame = pd.DataFrame(X, columns=["x[0]", "y[0]", "conc [old batch]"])
    assert quick().fit(frame, X[:, 0]).formula() == "`x[0]`"


@pytest.mark.parametrize("method", METHODS)
def test_every_formula_obeys_the_rules_whatever_the_method(method, X):
    y = X[:, 0] * np.sin(np.cos(2 * X[:, 1])) + gaussian(0.01)
    model = quick(
        method=method,
        settings=EARLY,
        unary_operators=["sin", "cos"],
        nested_constraints={"sin": {"cos": 0, "sin": 0}},
        required_variables=["x2"],
        maxsize=20,
    ).fit(X, y, X_units=["m", "s", "kg"], y_units="m")
    assert model.get_best().r2 > 0.99
    for text in [*model.equations_.equation, *model.alternatives_.equation]:
        formula = Expression.parse(text, ["x0", "x1", "x2"])
        assert formula.complexity <= 20
        assert "x2" in text
        assert not re.search("exp|log|sqrt|tan", text)
        assert Units(("m", "s", "kg"), "m").of_numbers(formula) is not None
        for sine in sympy.sympify(text, evaluate=False).atoms(sympy.sin):
            assert not sine.args[0].has(sympy.cos, sympy.sin)


def test_an_own_operator_is_searched_printed_saved_and_exported(tmp_path, X):
    y = X[:, 0] * np.exp(-((0.713 * X[:, 1]) ** 2)) / (1 + (0.713 * X[:, 1]) ** 2)
    model = quick(unary_operators=["bump(u) = exp(-u**2)/(1 + u**2)"]).fit(X, y)
    model.save(tmp_path / "law.json")
    model = SymbolicRegressor.load(tmp_path / "law.json")
    assert model.formula() == "x0*bump(0.713*x1)"
    np.testing.assert_allclose(sympy.lambdify(sympy.symbols("x0:3"), model.sympy())(*X.T), y)


def test_own_operators_cannot_blow_a_formula_up():
    assert evaluate([Expression.parse("f(a, 3)", ["a"], ["f(x, y) = x*x - y"])], [[2]]) == 1
    with pytest.raises(ValueError, match="limit of 10000 nodes"):
        Expression.parse("f(" * 40 + "a" + ")" * 40, ["a"], ["f(x) = x*x"])


@pytest.mark.parametrize("options", [{}, {"loss": "huber"}])
def test_a_shape_holds_between_the_rows(X, options):
    y = np.tanh(2 * X[:, 0] - 3) + 0.3 * np.sin(5 * X[:, 0])
    model = quick(monotonic={"x0": 1}, bounds=(None, 1.2), max_evals=400_000, **options).fit(
        X[:, :1], y
    )
    grid = np.linspace(X[:, 0].min(), X[:, 0].max(), 2000)[:, None]
    assert model.get_best().r2 > 0.7
    for row in model.equations_.index:
        values = model.predict(grid, row)
        assert (np.maximum.accumulate(values) - values).max() < 1e-4
        assert values.max() <= 1.2 + 1e-4


@pytest.mark.parametrize("method", METHODS)
def test_a_template_is_fitted_and_its_function_found(method, X):
    frame = pd.DataFrame(X[:, :2], columns=["t", "T"])
    y = 7.3 * np.exp(-frame["t"] / (0.41 * frame["T"] ** 2)) + 1.37
    model = quick(method=method, settings=EARLY, template="A*exp(-t/f(T)) + B").fit(frame, y)
    assert model.formula() == "7.3*exp(-t/(0.41*T**2)) + 1.37"
    assert model.parameters_.value.to_dict() == pytest.approx({"A": 7.3, "B": 1.37, "c0": 0.41})


def test_a_template_may_leave_two_functions_open(X):
    y = X[:, 0] ** 2 * X[:, 2] + np.log(X[:, 1])
    model = quick(template="x2*f(x0) + g(x1)", max_evals=400_000).fit(X, y)
    assert model.get_best().r2 > 1 - 1e-9


def test_constants_are_tied_bounded_or_fixed_as_asked(X):
    y = 2 * X[:, 0] + 2 * X[:, 1] + 5 * X[:, 2] + 1.5
    constants = {"b": (0, 4), "c": {"fixed": 1}, "a": 3}
    model = quick(template="a*x0 + a*x1 + b*x2 + c + 0.5", constants=constants).fit(X, y)
    (a,), *_ = np.linalg.lstsq(X[:, :1] + X[:, 1:2], y - 4 * X[:, 2] - 1.5, rcond=None)
    assert model.parameters_.value.to_dict() == pytest.approx({"a": a, "b": 4}, rel=1e-6)


@pytest.mark.parametrize("loss", ["huber", "absolute"])
def test_wild_outliers_do_not_hide_a_law(X, loss):
    y = X[:, 0] * np.exp(-X[:, 1] / X[:, 2])
    y[::20] += gaussian(100, 10)
    assert quick(loss=loss, max_evals=400_000).fit(X, y).formula() == "x0*exp(-x1/x2)"


def test_each_loss_has_its_own_best_slope(X):
    x = X[:, :1] ** 3
    y = np.random.default_rng(0).poisson(23.7 * x[:, 0])
    order = np.argsort(y / x[:, 0])
    median = (y / x[:, 0])[order][np.searchsorted(x[order, 0].cumsum(), x.sum() / 2)]
    for loss, slope, tolerance in [
        ("squared", (y @ x[:, 0]) / (x[:, 0] @ x[:, 0]), 1e-8),
        ("poisson", y.sum() / x.sum(), 1e-4),
        ("relative", np.mean(y / x[:, 0]), 1e-4),
        ("absolute", median, 2e-4),
    ]:
        fitted = quick(template="k*x0", loss=loss).fit(x, y).parameters_.value.k
        assert fitted == pytest.approx(slope, rel=tolerance)
    assert quick(loss="poisson").fit(X, y).formula().endswith("*x0**3")


@pytest.mark.parametrize(
    ("options", "arguments", "cause"),
    [
        ({}, {"X_units": ["m", "s"]}, "a unit for each of 3 columns"),
        ({}, {"X_units": ["m", "s", "blargs"]}, "cannot read the unit 'blargs'"),
        ({}, {"X_units": ["m", "s", "m**9**9**9"]}, "power of a power"),
        ({}, {"y_units": "m"}, "needs X_units"),
        ({}, {"y_err": 0}, "y_err must be above 0"),
        ({"monotonic": {"x0": "up"}}, {}, "must be 1 to rise"),
        ({"bounds": (2, 1)}, {}, "lowest, highest"),
        ({"guesses": ["x0 +"]}, {}, "in the guess 'x0 \\+'"),
        ({"guesses": ["log(-x0)"]}, {}, "not finite on every row"),
        ({"template": "a*x0", "constants": {"b": 1}}, {}, "names 'b'"),
        ({"template": "f(x0) - f(x1)"}, {}, "other arguments than before"),
        ({"template": "log(-x0)*a"}, {}, "not finite on every row"),
        ({"template": "a*x0", "required_variables": ["x1"]}, {}, "obeys the constraints"),
        ({"unary_operators": ["exp(x) = x"]}, {}, "already an operator"),
        ({"unary_operators": ["f(x, y) = x"]}, {}, "not one of unary_operators"),
        ({"loss": "poisson"}, {}, "for counts"),
    ],
)
def test_knowledge_that_cannot_be_used_is_explained(X, options, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        quick(**options).fit(X, X[:, 0] - 2, **arguments)
