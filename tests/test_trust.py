import numpy as np
import pytest
from conftest import gaussian, quick
from scipy import optimize, signal

from symcore import Expression, FormulaWarning
from symcore.result.form import Form


def decay(X, a, b):
    return a * X[:, 0] * np.exp(-b * X[:, 1])


@pytest.mark.parametrize("errors_known", [False, True])
def test_constants_and_their_covariance_are_scipys(X, errors_known):
    sigma = 0.01 * X[:, 2]
    y = decay(X, 2.87, 0.613) + sigma * gaussian(1)
    given = {"y_err": sigma} if errors_known else {"sample_weight": sigma**-2}
    model = quick(loss="squared").fit(X, y, **given)
    values, covariance = optimize.curve_fit(decay, X, y, [3, 1], sigma, errors_known)

    np.testing.assert_allclose(model.parameters_.value, values, rtol=1e-6)
    np.testing.assert_allclose(model.covariance_, covariance, rtol=1e-4)
    chi2 = np.sum(((y - decay(X, *values)) / sigma) ** 2) / (len(y) - 2)
    assert model.reduced_chi2_ == (pytest.approx(chi2) if errors_known else None)
    assert "conditional" in str(model.parameters_)


def test_bands_around_a_line_are_the_textbook_ones():
    x = np.linspace(1, 5, 12)
    y = 1.37 * x + 7.7 + gaussian(0.1, 12)
    model = quick(template="a*x0 + b").fit(x[:, None], y)
    s = np.sqrt(np.sum((y - np.polyval(np.polyfit(x, y, 1), x)) ** 2) / 10)
    leverage = 1 / 12 + (6 - x.mean()) ** 2 / np.sum((x - x.mean()) ** 2)
    student = 2.228139  # for 10 degrees of freedom

    assert model.predict([[6]], return_std=True)[1] == pytest.approx(s * np.sqrt(leverage))
    for kind, variance in [("confidence", leverage), ("prediction", 1 + leverage)]:
        low, high = model.predict_interval([[6]], kind=kind)
        assert (high - low) / 2 == pytest.approx(student * s * np.sqrt(variance))


def test_errors_allow_for_correlated_residuals():
    x = np.linspace(1, 5, 400)[:, None]
    covered = 0
    for seed in range(40):
        y = 1.37 * x[:, 0] + 7.7 + signal.lfilter([1], [1, -0.8], gaussian(0.1, 400, seed))
        slope = quick(template="a*x0 + b").fit(x, y).parameters_.loc["a"]
        covered += slope.low < 1.37 < slope.high
    assert covered >= 35  # about 20, if the correlation is ignored


def test_errors_are_right_in_any_units(X):
    y = 2.87 * X[:, 0] * (1 + gaussian(0.01))
    plain, scaled = (quick().fit(X * unit, y).parameters_ for unit in (1, 1e-200))
    np.testing.assert_allclose(scaled, plain * 1e200, rtol=1e-6)


def test_a_constant_that_another_can_stand_in_for_has_no_finite_error(X, noisy):
    errors = quick(template="a*b*x0 + c").fit(X, noisy).parameters_.std_error
    assert np.isinf(errors).to_dict() == {"a": True, "b": True, "c": False}


def test_numbers_are_exact_or_printed_to_their_error(X):
    y = X[:, 0] / (4 * np.pi) + gaussian(1e-4)
    assert quick().fit(X, y).formula() == "x0/(4*pi)"
    model = quick().fit(X, 2.8712345 * X[:, 0] + gaussian(0.1))
    assert model.formula() == f"{model.parameters_.value.c0:.3f}*x0"


def test_runners_up_share_the_weight_and_guesses_are_always_among_them():
    x = np.linspace(0.1, 0.6, 40)[:, None]
    guesses = ["k*sinh(x0)", "1e9*x0**5"]
    model = quick(guesses=guesses).fit(x, np.sin(x[:, 0]) + gaussian(0.01, 40))
    table = model.alternatives_
    assert table.weight.sum() + model.doubt_ == pytest.approx(1)
    assert model.doubt_ < 0.2
    assert table.weight.is_monotonic_decreasing
    assert table.equation[0] == model.get_best().equation
    assert (~table.is_guess).sum() > 2
    sinh, power = table[table.is_guess].equation
    assert "sinh" in sinh
    assert float(power.split("*")[0]) < 100


def test_a_guess_that_is_right_wins(X):
    y = X[:, 0] * np.sin(3.1 * X[:, 1] * X[:, 2]) / (X[:, 1] + np.exp(X[:, 2]))
    model = quick(max_evals=1000, guesses=["x0*sin(3.09*x1*x2)/(x1 + exp(x2))"]).fit(X, y)
    np.testing.assert_allclose(model.predict(X), y)


def test_model_selection_chooses_among_the_rows(X, noisy):
    model = quick().fit(X, noisy)
    table = model.equations_
    for selection, row in [
        ("accuracy", table.loss.idxmin()),
        ("score", table.score.idxmax()),
        ("best", table.description_length.idxmin()),
    ]:
        model.set_params(model_selection=selection)
        assert model.get_best().name == row
        np.testing.assert_array_equal(model.predict(X), model.predict(X, row))


def test_held_out_groups_are_never_seen(X):
    batch = np.arange(len(X)) % 2
    model = quick(holdout=0.5).fit(X, X[:, 0] + 100 * batch, holdout_by=batch)
    assert model.get_best().r2 == pytest.approx(1)
    assert model.holdout_score_ < -1000
    assert quick(holdout=0.2).fit(X, X[:, 0]).holdout_score_ == 1


@pytest.mark.parametrize(
    ("law", "options", "warning"),
    [
        (lambda a, b: 1 / (a - b), {}, "pole inside the data's range"),
        (lambda a, b: np.sqrt(a - b), {}, "no value in part of the data's range"),
        (lambda a, b: 9 * a + np.sin(9 * b), {"maxsize": 3}, "residuals vary with 'x1'"),
    ],
)
def test_a_doubtful_formula_comes_with_a_warning(X, law, options, warning):
    X = X[X[:, 0] > X[:, 1], :2]
    with pytest.warns(FormulaWarning) as caught:
        model = quick(**options).fit(X, law(*X.T))
    assert [str(each.message) for each in caught] == model.warnings_
    assert warning in model.warnings_[0]


def test_a_sound_formula_comes_with_none(X, noisy):
    assert quick().fit(X, noisy).warnings_ == []


@pytest.mark.parametrize("rows", [10, 200])
def test_pure_noise_gives_a_constant(X, rows):
    fits = (
        quick(max_evals=20_000).fit(X[:rows], 5 + gaussian(1, rows, seed)) for seed in range(20)
    )
    assert sum("x" in model.formula() for model in fits) <= 1


@pytest.mark.parametrize("guess", ["a*x0 + b", "1.5*x0 + 1.5", "a*log(exp(x0 - b))"])
def test_every_number_of_a_guess_is_fitted(X, guess):
    table = (
        quick(guesses=[guess], max_evals=1)
        .fit(X, 2.7 * X[:, 0] + 4.4 + gaussian(0.01))
        .alternatives_
    )
    assert table[table.is_guess].r2.item() > 0.999


def test_chi_squared_counts_every_residual(X):
    x = np.sort(X[:, :1], axis=0)
    y = 2 * x[:, 0] + 0.5 * np.sin(3 * x[:, 0])
    model = quick(template="a*x0 + b").fit(x, y, y_err=0.1)
    assert model.reduced_chi2_ == pytest.approx(np.sum((y - model.predict(x)) ** 2) / 0.01 / 198)


def test_the_error_of_a_date_does_not_depend_on_the_epoch(X):
    def error(epoch):
        model = quick(template="a*exp(-(x0 - peak)**2)", constants={"peak": epoch + 2.1})
        y = np.exp(-((X[:, 0] - 2) ** 2)) + gaussian(0.02)
        return model.fit(X[:, :1] + epoch, y).parameters_.std_error.peak

    assert error(2_459_000) == pytest.approx(error(0), rel=1e-3)


def test_copies_of_a_few_rows_are_not_interpolated():
    x = np.repeat([[1.0], [2], [3], [4], [5]], 30, axis=0)
    assert "x" not in quick().fit(x, np.repeat([5.3, 4.1, 5.9, 4.4, 5.2], 30)).formula()
    assert quick().fit(x[:90], 2.37 * x[:90, 0] + 1.1).predict([[10]]) == pytest.approx(24.8)


def test_the_slopes_by_each_constant_are_those_of_the_calculus(X):
    formula = Expression.parse("a*wave(b*x) + x**a + 2.5", ["x", "a", "b"], ["wave(u) = u*sin(u)"])
    form = Form(formula, shared=("b",), varying=("a",), groups=("first", "second"))
    x, codes = X[:, 0], np.arange(len(X)) % 2
    a, b = np.array([1.5, -0.5])[codes], 0.7

    values, slopes = form.linearise(np.array([b, 1.5, -0.5]), X[:, :1], codes)
    by_a = b * x * np.sin(b * x) + x**a * np.log(x)
    by_b = a * x * (np.sin(b * x) + b * x * np.cos(b * x))
    assert values == pytest.approx(a * b * x * np.sin(b * x) + x**a + 2.5)
    assert slopes == pytest.approx(np.column_stack([by_b, by_a * (codes == 0), by_a * codes]))
