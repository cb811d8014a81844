"""The evidence, and what is chosen by it. Guesses or the textbook supply each law."""

import json
import math
import warnings

import numpy as np
import pytest
from conftest import gaussian, quick
from scipy.special import gammaln, logsumexp

from symcore import ExtrapolationWarning, SymbolicRegressor, _core
from symcore.search.textbook import textbook_for

x = np.linspace(0.5, 10, 30)
COLUMN = x[:, None]


def saturation(deviation=0.02):
    return 3.7 * x / (2.3 + x) + gaussian(deviation, len(x))


@pytest.mark.parametrize("rows", [12, 100])
def test_the_evidence_is_the_integral_of_the_likelihood(rows):
    t = np.linspace(0, 6, rows)
    y = 3 * np.exp(-t / 1.7) + gaussian(0.05, rows)
    model = quick(template="A*exp(-x0/tau)", loss="squared").fit(t[:, None], y)

    values, errors = model.parameters_.value, model.parameters_.std_error
    A, tau = (values[k] + errors[k] * np.linspace(-12, 12, 201) for k in ("A", "tau"))
    curves = np.exp(-t / tau[:, None])
    squares = ((y - A[:, None, None] * curves) ** 2).sum(axis=2)
    over_noise = gammaln(rows / 2) - rows / 2 * np.log(squares / 2) - math.log(2 * 12)
    of_A = np.sqrt(np.mean(curves**2, axis=1) / (2 * np.pi)) / (1.5 * y.std()) * math.exp(-2.5)
    of_tau = 0.7 / (np.pi * 1.2 * tau * (1 + (np.log(t.std() / tau) / 1.2) ** 2))
    integral = logsumexp(over_noise, b=of_A * of_tau * (A[1] - A[0]) * (tau[1] - tau[0]))
    assert model.get_best().description_length == pytest.approx(-integral, abs=0.05)


def test_weights_do_not_depend_on_units():
    guesses = ["a*x0/(b + x0)", "a*(1 - exp(-b*x0))", "a*x0**b", "a*tanh(b*x0)"]

    def odds(X, y):
        model = quick(guesses=guesses, max_evals=1, loss="squared", maxsize=8).fit(X, y)
        table = model.alternatives_.query("is_guess")
        return np.sort(np.log(table.weight / table.weight.max()))

    y = saturation(0.1)
    np.testing.assert_allclose(odds(COLUMN * 1e4, y / 77), odds(COLUMN, y), atol=0.5)


def test_a_measured_constant_stays_measured_and_says_what_it_may_be():
    model = quick(textbook=False).fit(COLUMN, 2 * x + gaussian(0.3, len(x)))
    assert model.consistent_with_ == {"c0": "2"}
    low, high = model.predict_interval(COLUMN, kind="confidence")
    assert (low < 2 * x).all()
    assert (high > 2 * x).all()
    (exponent,) = model.exponents_.itertuples()
    assert (exponent.variable, exponent.simple) == ("x0", 1)
    assert abs(exponent.estimate - 1) < 3 * exponent.std_error < 0.1


def test_a_textbook_curve_has_its_name_and_its_constants(tmp_path):
    model = quick(warm_start=True).fit(COLUMN, saturation())
    model.save(tmp_path / "law.json")
    loaded = SymbolicRegressor.load(tmp_path / "law.json")
    np.testing.assert_array_equal(loaded.predict_interval(COLUMN), model.predict_interval(COLUMN))
    for each in (model, loaded.set_params(max_evals=1).fit(COLUMN, saturation())):
        assert each.alternatives_.name[0] == "Michaelis-Menten saturation"
        assert each.parameters_.value.to_dict() == pytest.approx({"Vmax": 3.7, "K": 2.3}, rel=0.05)
    assert not any(quick(textbook=False).fit(COLUMN, saturation()).alternatives_.name)


def test_the_textbook_keeps_to_the_users_operators():
    y = 2.1 * np.maximum(x - 4.2, 0) + gaussian(0.05, len(x))
    assert quick().fit(COLUMN, y).parameters_.value.threshold == pytest.approx(4.2, abs=0.05)
    assert "max" not in quick(binary_operators=["+", "*", "/"]).fit(COLUMN, y).formula()


def test_a_threshold_beyond_the_rows_is_no_threshold():
    assert "max" not in quick().fit(COLUMN, 0.41 * x + 1.7 + gaussian(0.1, len(x))).formula()


def test_a_users_curves_are_tried_too(tmp_path):
    path = tmp_path / "ours.csv"
    path.write_bytes(b"\xef\xbb\xbfname,formula\r\n\r\nour law,top*erfc(x/depth)\r\n")
    y = 5.3 * np.vectorize(math.erfc)(x / 3.1) + gaussian(0.002, len(x))
    assert quick(textbook=path).fit(COLUMN, y).alternatives_.name[0] == "our law"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name;formula\na;b*x", "must name the columns"),
        ("name,formula\nkink,a*max(x, b)", "line 2 needs"),
        ("name,formula\nflat,a*t", "the curve 'flat'"),
        ("name,formula,share\nline,a*x,-1", "a share above 0"),
    ],
)
def test_a_bad_textbook_is_refused(tmp_path, text, cause):
    (tmp_path / "ours.csv").write_text(text)
    with pytest.raises(ValueError, match=cause):
        quick(textbook=tmp_path / "ours.csv").fit(COLUMN, x)


def test_only_narrow_tables_have_a_textbook():
    assert 50 < len(textbook_for(True, 1)) < len(textbook_for(True, 2))
    assert textbook_for(True, 3) == []


@pytest.mark.parametrize(
    ("noise", "draw"),
    [
        ("absolute", lambda law, random: law + random.normal(0, 0.02, law.shape)),
        ("relative", lambda law, random: law * random.normal(1, 0.05, law.shape)),
        ("poisson", lambda law, random: random.poisson(20 * law)),
        ("bernoulli", lambda law, random: random.random(law.shape) < law),
    ],
)
def test_the_noise_is_told_from_the_data(noise, draw):
    t = np.linspace(-4, 4, 600)
    y = draw(1 / (1 + np.exp(-t)), np.random.default_rng(0))
    model = quick(template="A/(1 + exp(-k*x0))").fit(t[:, None], y)
    assert (model.noise_, len(model.outliers_)) == (noise, 0)
    assert model.parameters_.value.k == pytest.approx(1, rel=0.2)


@pytest.mark.parametrize("rows", [40, 60_000])
def test_mistyped_values_are_named_and_set_aside(rows):
    X = np.random.default_rng(0).uniform(1, 3, (rows, 3))
    law = 2.3 * X[:, 0] ** 2 / X[:, 1]
    y = law + gaussian(0.05, rows)
    y[[5, 31]] *= [10, -1]
    weights = np.arange(rows) != 2
    model = quick().fit(X, y, sample_weight=weights)
    assert model.outliers_.tolist() == [5, 31]
    np.testing.assert_allclose(model.predict(X), law, rtol=0.02)
    assert f"{y[5]:.6g} where x0 = {X[5, 0]:.6g}" in model.warnings_[-1]
    assert not len(quick(loss="squared", template="a*x0**2/x1").fit(X, y).outliers_)


def test_a_peak_that_the_formula_misses_is_not_set_aside():
    t = np.linspace(0, 10, 200)
    y = 2.3 * t + 5 * np.exp(-(((t - 4) / 0.1) ** 2)) + gaussian(0.05)
    assert not len(quick(template="a*x0").fit(t[:, None], y).outliers_)


def test_where_no_formula_fits_the_answer_is_an_approximation_and_the_band_holds(tmp_path):
    t = np.linspace(0, 6, 60)
    law = t + np.sin(2 * t)
    model = quick(unary_operators=[], maxsize=5).fit(t[:, None], law + gaussian(0.05, 60))
    assert model.doubt_ > 0.99
    assert any("approximation" in each for each in model.warnings_)
    assert "x0" in model.formula()
    low, high = model.predict_interval(t[:, None], kind="confidence")
    assert np.mean((low <= law) & (law <= high)) > 0.9
    assert np.mean(high - low) < 1

    model.save(tmp_path / "law.json")
    content = json.loads((tmp_path / "law.json").read_text())
    content["fronts"][0]["doubts"][0]["mean"].pop()
    (tmp_path / "law.json").write_text(json.dumps(content))
    with pytest.raises(ValueError, match="smooth function"):
        SymbolicRegressor.load(tmp_path / "law.json")


def test_bands_widen_where_the_rivals_part_unless_one_is_named():
    model, far = quick().fit(COLUMN, saturation(0.1)), [[40.0]]
    row = int(model.equations_.chosen.argmax())
    assert (
        model.predict(far, return_std=True)[1] > 1.5 * model.predict(far, row, return_std=True)[1]
    )


def test_a_few_residuals_that_bend_are_noticed():
    t = np.linspace(1, 5, 12)[:, None]
    line = quick(template="a + b*x0", loss="squared")
    assert "vary with 'x0'" in line.fit(t, t[:, 0] ** 2 + gaussian(0.1, 12)).warnings_[0]
    assert not line.fit(t, t[:, 0] + gaussian(0.1, 12)).warnings_


def test_predict_warns_outside_the_range_of_the_columns_that_it_uses():
    X = np.column_stack([x - x[0], x % 3])
    model = quick(template="a*x0").fit(X, 2.1 * X[:, 0])
    with warnings.catch_warnings(action="error"):
        model.predict([*X, [-0.0, 99]])
        model.score([[50, 1], [60, 1]], [105, 126])
    for outside in (-1e-9, 50):
        with pytest.warns(ExtrapolationWarning, match="1 of 2 rows"):
            model.predict([[1, 1], [outside, 1]])


def test_only_a_precise_measurement_is_consistent_with_an_odd_number():
    assert str(_core.consistent_number(9.8696, 1e-3)) == "pi**2"
    assert _core.consistent_number(9.81, 0.01) is None
