"""The user's own model is fitted from no start, under any loss, in any units."""

import numpy as np
import pandas as pd
import pytest
from conftest import gaussian, quick
from scipy import optimize

from symcore import Expression, evaluate

UNIX = 1.7e9
LORENTZIANS = " + ".join(f"a{k}/(1 + ((x - m{k})/s{k})**2)" for k in range(2))

CURVES = {  # the template, its constants, and the inputs
    "line on a far axis": ("A*exp(-(x - m)**2/(2*s**2)) + B", [9, 589.3, 0.15, 2], (585, 595)),
    "two lines": (LORENTZIANS, [5, 450, 3, 2, 610, 2], (400, 700)),
    "two decays": ("a*exp(-k*x) + b*exp(-q*x)", [3, 40, 1, 3], (0, 1)),
    "step in Unix time": ("A/(1 + exp(-(x - t)/w))", [2, UNIX + 900, 70], (UNIX, UNIX + 3000)),
    "damped wave": ("A*exp(-g*x)*cos(w*x + p)", [4, 0.3, 17.3, 0.4], (0, 10)),
    "dose and response": ("T/(1 + (K/x)**h)", [90, 3e-7, 1.3], (1e-8, 2e-6)),
    "hinge": ("b + a*max(0, x - k)", [1, 2, 6.3], (0, 10)),
    "ratio": ("(a + b*x)/(1 + c*x + d*x**2)", [1, 3e-3, -2e-3, 4e-6], (0, 1000)),
}


def fit(x, y, arguments=None, **options):
    return quick(**options).fit(pd.DataFrame({"x": x}), y, **arguments or {})


def curve(name):
    """With the sum of squares that the true constants leave."""
    template, values, span = CURVES[name]
    x = np.linspace(*span, 300)
    words = dict.fromkeys(
        filter(str.isidentifier, "".join(c if c.isalnum() else " " for c in template).split())
    )
    names = [word for word in words if word not in ("x", "exp", "cos", "max")]
    table = np.column_stack([x, np.tile(values, (len(x), 1))])
    (clean,) = evaluate([Expression.parse(template, ["x", *names])], table)
    noise = gaussian(0.01 * clean.std(), len(x))
    return template, x, clean + noise, noise @ noise


@pytest.mark.parametrize("name", CURVES)
def test_a_template_needs_no_start(name):
    template, x, y, squares = curve(name)
    model = fit(x, y, template=template, loss="squared")
    assert model.get_best().loss * len(x) <= squares
    assert model.warnings_ == []


@pytest.mark.parametrize("name", CURVES)
def test_a_guess_is_fitted_as_that_template_is(name):
    template, x, y, _ = curve(name)
    listed = fit(x, y, guesses=[template], loss="squared", max_evals=1).alternatives_
    expected = fit(x, y, template=template, loss="squared").get_best().r2
    assert listed[listed.is_guess].r2.item() == pytest.approx(expected, abs=1e-9)


def test_a_start_chooses_its_own_valley_and_keeps_its_signs():
    x = np.linspace(0, 10, 200)
    y = 5 * np.exp(-((x - 2) ** 2)) + 2 * np.exp(-((x - 7) ** 2))
    starts = {"m": 6.5, "s": -0.7}
    model = fit(x, y, template="A*exp(-((x - m)/s)**2)", constants=starts, loss="squared")
    assert model.parameters_.value.to_dict() == pytest.approx({"A": 2, "m": 7, "s": -1}, rel=1e-2)


def test_a_start_that_leads_nowhere_is_given_up():
    x = np.linspace(0, 10, 50)
    model = fit(x, 3 * np.exp(-((x - 4) ** 2)), template="A*exp(-(x - m)**2)", constants={"m": 900})
    assert model.parameters_.value.m == pytest.approx(4)


def test_a_constant_that_runs_off_is_reported():
    x = np.linspace(0, 10, 30)
    model = fit(x, 2 * x + 0.01 * x**2, template="V*x/(K + x)", constants={"K": (0, None)})
    assert "do not determine 'V', 'K'" in model.warnings_[0]


def test_squared_errors_are_the_textbooks_in_any_order_of_the_rows():
    x = UNIX + np.linspace(0, 300, 100)
    y = 0.04 * (x - UNIX) + np.sin((x - UNIX) / 20)
    expected = np.sqrt(np.polyfit(x - UNIX, y, 1, cov=True)[1][0, 0])
    for order in (np.arange(100), np.random.default_rng(0).permutation(100)):
        model = fit(x[order], y[order], template="a*x + b", loss="squared")
        assert model.parameters_.std_error.a == pytest.approx(expected, rel=1e-6)


def test_one_spare_row_is_enough():
    assert fit([1, 2, 3], [3, 5.2, 7], template="a*x + b").parameters_.value.a == pytest.approx(2)
    with pytest.raises(ValueError, match="a row to spare"):
        fit([1, 2], [3, 5.2], template="a*x + b")


@pytest.mark.parametrize("loss", ["auto", "squared", "relative", "poisson", "huber", "absolute"])
def test_given_errors_count_under_every_loss(loss):
    x = np.linspace(1, 5, 40)
    y = 2.7 * x + gaussian(0.1, 40)
    small, large = (
        fit(x, y, {"y_err": size}, template="a*x", loss=loss).parameters_.std_error.a
        for size in (0.1, 1.0)
    )
    assert large == pytest.approx(10 * small)
    assert small == pytest.approx(0.1 / np.linalg.norm(x), rel=0.3)


def test_the_poisson_fit_is_the_likeliest():
    x = np.linspace(0, 5, 80)
    y = np.random.default_rng(0).poisson(30 * np.exp(-0.9 * x))

    def misfit(constants):
        logs = constants[0] - constants[1] * x
        return np.sum(np.exp(logs) - y * logs)

    log, rate = optimize.minimize(misfit, [3, 1], tol=1e-12).x
    found = fit(x, y, template="A*exp(-k*x)", loss="poisson").parameters_.value
    assert found.tolist() == pytest.approx([np.exp(log), rate], rel=1e-4)


@pytest.mark.parametrize("options", [{}, {"template": "A*exp(-k*x)"}])
def test_an_exact_law_is_exact_beside_huge_outliers(options):
    x = np.linspace(0, 10, 100)
    y = np.where(np.arange(100) % 17, 2.87 * np.exp(-0.31 * x), 1e7)
    assert fit(x, y, loss="huber", **options).formula() == "2.87*exp(-0.31*x)"


def test_a_bound_bends_the_constants():
    x = np.linspace(0, 5, 60)
    y = 2.3 * x - 0.2 + gaussian(0.05, 60)
    found = fit(x, y, template="a*x + b", bounds=(0, None)).parameters_.value
    assert found.tolist() == pytest.approx([x @ y / (x @ x), 0], abs=1e-3)
    assert found.b >= 0


def test_a_trend_bends_a_formula_that_was_found():
    x = np.linspace(1, 5, 60)
    options = {"binary_operators": ["+", "*"], "unary_operators": [], "maxsize": 11}
    model = fit(x, 1.7 * (x - 1.2) ** 2 + gaussian(0.01, 60), monotonic={"x": 1}, **options)
    assert model.get_best().r2 > 0.9995
    assert np.diff(model.predict(x[:, None])).min() > 0


def test_each_group_finds_its_own_peak():
    x, group = np.tile(np.linspace(0, 10, 40), 8), np.repeat(np.arange(8), 40)
    y = 2.5 * np.exp(-((x - 1.5 - group) ** 2) / 0.6) + gaussian(0.02, len(x))
    found = fit(x, y, {"groups": group}, template="A*exp(-(x - m)**2/w)").parameters_.value
    assert found.to_dict() == pytest.approx(
        {"A": 2.5, "w": 0.6} | {f"m[{k}]": 1.5 + k for k in range(8)}, rel=0.02
    )


def test_errors_in_groups_are_those_of_one_large_regression():
    x, group = np.linspace(1, 5, 60), np.arange(60) % 4
    y = 2 * x + 3 * group + gaussian(0.1, 60)
    model = fit(x, y, {"groups": group}, template="a*x + b", loss="squared")
    design = np.column_stack([x, np.eye(4)[group]])
    values, (squares,), *_ = np.linalg.lstsq(design, y)
    np.testing.assert_allclose(model.parameters_.value, values)
    np.testing.assert_allclose(model.covariance_, np.linalg.inv(design.T @ design) * squares / 55)


@pytest.mark.parametrize("copies", [2, 700])
@pytest.mark.parametrize("replicates", [1, 2])
def test_a_table_that_is_repeated_is_no_more_evidence(copies, replicates):
    x, group = np.tile(np.linspace(1, 5, 18), replicates), np.arange(18 * replicates) % 3
    y = (1 + group) * x + gaussian(0.2, len(x))
    once, often = (
        fit(np.tile(x, k), np.tile(y, k), {"groups": np.tile(group, k)}, template="a*x").parameters_
        for k in (1, copies)
    )
    np.testing.assert_allclose(often, once, rtol=1e-6)


@pytest.mark.parametrize("guess", ["a*T**2", "f(u) = a*u**2", "f(u) = 0.5*u**1.5"])
def test_a_guess_fills_a_template(X, guess):
    frame = pd.DataFrame(X[:, :2], columns=["t", "T"])
    y = 7.3 * np.exp(-frame.t / (0.41 * frame["T"] ** 2))
    model = quick(template="A*exp(-t/f(T))", guesses=[guess, "k*t/T"], max_evals=1).fit(frame, y)
    np.testing.assert_allclose(model.predict(frame), y)
    assert model.alternatives_.is_guess.sum() == 2


def test_a_number_that_the_template_has_already_is_left_out_of_its_function(X):
    y = 2.37 * X[:, 0] ** 2 + 1.3 + gaussian(0.01)
    found = quick(template="A*f(x0) + B").fit(X, y).parameters_.value
    assert found.to_dict() == pytest.approx({"A": 2.37, "B": 1.3}, rel=0.01)
