"""Values and tables as people really have them."""

import numpy as np
import pandas as pd
import pytest
from conftest import gaussian, quick

from symcore import _core


def test_a_tiny_constant_on_huge_inputs_is_recovered():
    f = np.random.default_rng(0).uniform(1e14, 9e14, (50, 1))
    model = quick().fit(f, 6.626e-34 * f[:, 0], variable_names=["f"])
    assert model.expression().format(10) == "6.626e-34*f"


def test_newtons_constant_is_recovered_from_the_masses_of_stars():
    random = np.random.default_rng(0)
    m1, m2 = random.uniform(1e30, 9e30, (2, 100))
    r = random.uniform(1e10, 1e12, 100)
    model = quick().fit(pd.DataFrame({"m1": m1, "m2": m2, "r": r}), 6.674e-11 * m1 * m2 / r**2)
    assert model.expression().format(10) == "6.674e-11*m1*m2/r**2"


@pytest.mark.parametrize("noise", [0, 1e-4])
def test_a_small_signal_is_found_on_a_large_offset(noise):
    x = np.random.default_rng(0).uniform(-3, 3, (200, 1))
    model = quick().fit(x, 1e6 + 0.01 * x[:, 0] ** 2 + gaussian(noise))
    assert model.predict([[0], [1000]]) == pytest.approx([1e6, 1e6 + 1e4], abs=20)


@pytest.mark.parametrize("law", [np.square, lambda x: x**3, np.cbrt])
def test_signed_inputs_and_zeros_keep_their_meaning(law):
    x = np.arange(-20, 21)[:, None] / 4
    model = quick(unary_operators=["cbrt", "sqrt", "exp"]).fit(x, law(x[:, 0]))
    far = np.array([[-1000.0], [0], [64]])
    assert model.predict(far) == pytest.approx(law(far[:, 0]))


def test_a_cube_root_of_signed_inputs_needs_no_option():
    x = np.arange(-20, 21)[:, None] / 4
    assert quick().fit(x, np.cbrt(x[:, 0])).predict([[-27]]) == pytest.approx([-3])


def test_predict_holds_on_signs_and_zeros_that_training_never_saw(X):
    model = quick().fit(X, X[:, 0] ** 3 * X[:, 1] + X[:, 2] ** 2)
    assert model.predict([[-2, 1, -3], [0, -5, 0]]) == pytest.approx([1, 0])
    root = quick().fit(X, np.sqrt(X[:, 0])).predict([[-1, 1, 1], [0, 1, 1]])
    assert np.isnan(root[0])
    assert root[1] == 0


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    "form",
    [
        lambda table: table.astype(np.int8),
        lambda table: table.astype(np.float32),
        lambda table: table.astype(">f8"),
        lambda table: table.tolist(),
        lambda table: read_only(table.astype(float)),
        lambda table: np.repeat(table.astype(float), 2, axis=1)[:, ::2],
        lambda table: np.asfortranarray(table[::-1].astype(float))[::-1],
        lambda table: pd.DataFrame(table).astype({0: "Int64", 1: "boolean"}),
        lambda table: pd.DataFrame(table).astype({0: "Float32", 1: bool}),
    ],
)
def test_every_kind_of_number_gives_the_law_and_is_left_as_it_was(form):
    table = np.column_stack([np.arange(1, 41), np.arange(40) % 2])
    y = read_only(table[:, 0] ** 2 + 3.0 * table[:, 1])
    given = form(table)
    model = quick().fit(given, y)
    assert model.predict(given) == pytest.approx(y)
    assert model.predict([[100, 1]]) == pytest.approx([10_003])
    assert (np.array(given, float) == table).all()


def test_a_missing_nullable_value_is_named():
    table = pd.DataFrame({"n": pd.array([1, None, 3], "Int64"), "x": [1.0, 2, 3]})
    with pytest.raises(ValueError, match="column 'n' of X holds NaN in row 1"):
        quick().fit(table, [1, 2, 3])


@pytest.mark.parametrize("order", ["C", "F"])
def test_predict_names_a_value_that_is_not_finite(X, order):
    model = quick().fit(X, X[:, 0], variable_names=["a", "b", "c"])
    table = np.ones((3000, 3), order=order)
    table[2999, 2] = np.inf
    with pytest.raises(ValueError, match="column 'c' of X holds infinity in row 2999"):
        model.predict(table)


@pytest.mark.parametrize("value", [0, -7.5, 3e-300])
def test_a_constant_target_gives_that_constant(X, value):
    model = quick().fit(X, np.full(len(X), value))
    assert model.expression()._columns() == []
    assert model.predict(X[:1]) == pytest.approx([value], abs=0)


def test_constant_and_repeated_columns_do_no_harm(X):
    table = np.column_stack([np.full(len(X), 4.2), X[:, 0], np.zeros(len(X)), X[:, 0], X[:, 1]])
    model = quick().fit(table, X[:, 0] / X[:, 1])
    assert str(model.expression()) in ("x1/x4", "x3/x4")


def test_three_rows_give_a_simple_law_or_no_law():
    x = [[1.0], [2.0], [3.0]]
    assert quick().fit(x, [2.5, 10, 22.5]).predict([[10]]) == pytest.approx([250])
    assert quick().fit(x, [0.3, -1.7, 0.9]).expression()._columns() == []


def test_more_columns_than_rows_give_the_law_and_not_one_in_noise():
    X = np.random.default_rng(0).uniform(1, 3, (40, 100))
    assert str(quick().fit(X, X[:, 17] / X[:, 60]).expression()) == "x17/x60"
    assert quick().fit(X, gaussian(1, 40)).expression()._columns() == []


def test_too_many_columns_are_refused():
    with pytest.raises(ValueError, match=f"the limit is {_core.MOST_COLUMNS}"):
        quick().fit(np.ones((2, _core.MOST_COLUMNS + 1)), [1, 2])


def test_a_template_takes_a_column_that_is_mostly_zero(X):
    table = np.column_stack([X[:, 0], np.arange(len(X)) % 5 == 0])
    model = quick(template="a*x0 + b*x1").fit(table, table @ [2.5, -4])
    assert model.parameters_.value.tolist() == pytest.approx([2.5, -4])
