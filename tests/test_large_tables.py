import tracemalloc

import numpy as np
import pytest
from conftest import gaussian, quick
from scipy.signal import lfilter


def test_constants_and_their_errors_are_those_of_all_the_rows():
    X = np.random.default_rng(0).uniform(1, 3, (200_000, 2))
    ratio = X[:, 0] / X[:, 1]
    y = 2.713 * ratio + gaussian(0.3, len(X))
    model = quick().fit(X, y)

    slope = ratio @ y / (ratio @ ratio)
    error = 0.3 / np.linalg.norm(ratio)
    (row,) = model.parameters_.itertuples()
    assert row.value == pytest.approx(slope, abs=0.4 * error)
    assert row.std_error == pytest.approx(error, rel=0.05)
    assert model.get_best().loss == pytest.approx(np.mean((model.predict(X) - y) ** 2), rel=1e-9)


def test_the_errors_of_a_narrow_peak_come_from_all_the_rows():
    x = np.linspace(0, 100, 200_000)[:, None]
    shape = np.exp(-((x[:, 0] - 50.1) ** 2) / 0.1)
    model = quick(template="A*exp(-(x0 - 50.1)**2/0.1)").fit(
        x, 5.1 * shape + gaussian(0.05, len(x))
    )
    assert model.parameters_.std_error["A"] == pytest.approx(0.05 / np.linalg.norm(shape), rel=0.02)


def test_errors_allow_for_correlation_that_a_sample_would_not_show():
    noise = lfilter([1], [1, -0.5], gaussian(0.1, 200_000))  # whose mean has 4 times the variance
    model = quick(template="A + 0*x0").fit(np.ones((len(noise), 1)), 3.3 + noise)
    assert model.parameters_.std_error["A"] == pytest.approx(0.2 / len(noise) ** 0.5, rel=0.05)


def test_a_number_is_not_made_exact_if_all_the_rows_rule_that_out():
    X = np.random.default_rng(0).uniform(1, 3, (1_000_000, 1))
    y = 2.002 * X[:, 0] + gaussian(0.4, len(X))  # 10 errors from 2, but about 1 on a sample
    assert quick().fit(X, y).predict([[1]]) == pytest.approx([2.002], abs=6e-4)


def test_a_large_table_is_not_copied():
    X = np.random.default_rng(0).uniform(1, 3, (1_000_000, 5))
    y = X[:, 0] * X[:, 1] + gaussian(0.1, len(X))
    tracemalloc.start()
    quick(n_jobs=2).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2


def test_the_answer_on_a_large_table_does_not_depend_on_the_threads():
    X = np.random.default_rng(0).uniform(1, 3, (100_000, 2))
    y = 1.3 * X[:, 0] ** 2 + gaussian(0.1, len(X))
    assert quick(n_jobs=1).fit(X, y).equations_.equals(quick(n_jobs=3).fit(X, y).equations_)


@pytest.mark.parametrize(
    ("draw", "law"),
    [
        ("normal", lambda a, b, c: a * b * c),  # none has a trend of its own
        ("normal", lambda a, b, c: a + b * c / 20),  # hidden by a strong one
        ("sign", lambda a, b, c: a * b + c),  # nor does the size show them
    ],
)
def test_screening_keeps_columns_that_matter_only_in_a_product(draw, law):
    X = np.random.default_rng(0).standard_normal((1500, 150))
    X = np.sign(X) if draw == "sign" else X
    model = quick(max_evals=400_000).fit(X, law(*X[:, [7, 60, 121]].T) + gaussian(1e-3, len(X)))
    assert model.expression()._columns() == [7, 60, 121]
    assert model.score(X, law(*X[:, [7, 60, 121]].T)) > 1 - 1e-7


def test_screening_keeps_the_columns_that_the_user_names():
    X = np.random.default_rng(0).uniform(1, 3, (500, 60))
    model = quick(required_variables=["x40"], guesses=["a*x5"])
    model.fit(X, X[:, 9] ** 2 + gaussian(0.01, len(X)), X_units=["m"] * 60, y_units="m^2")
    assert {9, 40} <= set(model.expression()._columns())
    assert model.alternatives_.is_guess.sum() == 1


def test_screening_heeds_the_errors_of_the_rows():
    X = np.random.default_rng(0).uniform(1, 3, (1000, 60))
    errors = np.where(np.arange(1000) % 3 == 0, 0.01, 1e3)
    model = quick().fit(X, 3 * X[:, 7] * X[:, 40] / X[:, 55] + gaussian(errors, 1000), y_err=errors)
    assert str(model.expression()) == "3*x7*x40/x55"
