"""What a user writes means what they meant, and what is printed is what runs."""

import re

import numpy as np
import pandas as pd
import pytest
from conftest import gaussian, quick
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special

from symcore import Expression, evaluate

T = np.linspace(0.5, 9, 30)


@settings(max_examples=25)
@given(
    origin=st.sampled_from([0, 2000, 2_460_000.5, 1.7e9, -1.7e12]),
    span=st.sampled_from([1, 300, 86_400]),
    level=st.sampled_from([0, 20, 1e9]),
    noise=st.sampled_from([1e-4, 0.05]),
    template=st.sampled_from([None, "a*x0 + b", "a*x0**2 + b*x0 + c", "a*b*x0 + c"]),
)
def test_every_printed_formula_gives_its_fitted_values(origin, span, level, noise, template):
    share = np.linspace(0, 1, 60)
    X, y = (origin + span * share)[:, None], level + 11 * share + gaussian(noise, 60)
    model = quick(template=template, max_evals=5000, loss="squared").fit(X, y)
    for row, loss in enumerate(model.equations_.loss):
        text = model.formula(row)
        printed = evaluate([Expression.parse(text, ["x0"])], X)[0]
        assert np.abs(printed - model.predict(X, row)).max() < 0.2 * np.sqrt(loss)
        for digits in re.findall(r"\d\.?\d{5,}", text):
            assert digits.replace(".", "").rstrip("0") in model.latex(row).replace(".", "")


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ("t (s)", "t"),
        ("Time (s)", "time"),
        ("Flow Rate", "flow_rate"),
        ("t (s)", "`t (s)`"),
        ("t [s]", "t"),
        ("t [s]", "`t [s]`"),
    ],
)
def test_a_template_and_a_guess_find_a_column_as_target_does(header, name):
    X, y = pd.DataFrame({header: T}), 7.3 * np.exp(-T / 4.1)
    text = f"A*exp(-{name}/tau)"
    found = quick(template=text).fit(X, y).parameters_.value
    assert found.to_dict() == pytest.approx({"A": 7.3, "tau": 4.1})
    ranked = quick(guesses=[text], max_evals=1).fit(X, y).alternatives_
    assert ranked[ranked.is_guess].r2.item() == pytest.approx(1)


@pytest.mark.parametrize(
    ("text", "cause"), [("a*`t [ms]`", "the column 't' is in s"), ("t*`t [s]`", "a second name")]
)
def test_a_header_is_not_taken_for_a_constant(text, cause):
    with pytest.raises(ValueError, match=cause):
        quick(template=text).fit(pd.DataFrame({"t [s]": T}), T)


def test_a_letter_in_another_case_is_a_constant():
    X = pd.DataFrame({"t": T, "a": T[::-1] ** 2})
    found = quick(template="A*exp(-t/T)").fit(X, 7.3 * np.exp(-T / 4.1)).parameters_.value
    assert found.to_dict() == pytest.approx({"A": 7.3, "T": 4.1})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a*s + b", r"none of the columns, which are \['t \(s\)', 't \(h\)', 'x'\]"),
        ("a*t", r"may mean 't \(s\)' or 't \(h\)'"),
        ("a*sqtr(x)", "write sqrt"),
        ("a*Exp(x)", "write exp"),
        ("a*LN(x)", "write ln"),
        ("a*log100(x)", "write log10"),
        ("a*arcsn(x)", "write arcsin"),
    ],
)
@pytest.mark.parametrize("option", ["template", "guesses"])
def test_a_formula_that_cannot_be_what_was_meant_is_refused(option, text, cause):
    X = pd.DataFrame({"t (s)": T, "t (h)": T**2, "x": 1 / T})
    with pytest.raises(ValueError, match=cause):
        quick(**{option: text if option == "template" else [text]}).fit(X, T)


@pytest.mark.parametrize("name", ["f", "fn", "mu", "tau", "rate"])
def test_an_unknown_function_may_have_a_usual_name(name):
    model = quick(template=f"{name}(x0)", max_evals=20_000).fit(T[:, None], T**2)
    assert model.predict([[3]]) == pytest.approx(9)


USUAL = "log10 log2 log1p expm1 sign square arcsin arccos arctan arcsinh arctanh absolute fabs"


@pytest.mark.parametrize(
    ("name", "function"),
    [
        *((name, getattr(np, name)) for name in USUAL.split()),
        ("ln", np.log),
        ("erfc", special.erfc),
        ("cube", lambda x: x**3),
        ("relu", lambda x: x.clip(0)),
        ("arccosh", np.arccosh),
    ],
)
def test_the_usual_functions_are_known(name, function):
    x = np.array([-0.7, 1e-12, 0.3, 9])
    with np.errstate(invalid="ignore"):
        expected = function(x)
    found = evaluate([Expression.parse(f"{name}(x)", ["x"])], x[:, None])[0]
    np.testing.assert_allclose(found, expected, rtol=1e-14)


def test_an_own_operator_keeps_a_name_that_is_also_built_in():
    formula = Expression.parse("sign(x) + square(x)", ["x"], ["sign(u) = 2*u", "square(u) = 3*u"])
    assert evaluate([formula], [[10]])[0, 0] == 50


def test_a_search_may_use_any_known_function():
    model = quick(unary_operators=["log10", "relu"], guesses=["a*log10(x0)*relu(x0 - b)"])
    y = 2.3 * np.log10(T) * (T - 1.7).clip(0)
    np.testing.assert_allclose(model.fit(T[:, None], y).predict(T[:, None]), y, atol=1e-9)
