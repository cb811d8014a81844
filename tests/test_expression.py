import pickle
import subprocess
import sys

import numpy as np
import pytest
import sympy
from conftest import quick
from hypothesis import given
from hypothesis import strategies as st

from symcore import Expression, _core, evaluate
from symcore.export.latex import to_latex
from symcore.export.to_sympy import to_sympy

NAMES = ["x0", "x1", "x2"]


@pytest.mark.parametrize(("precision", "tolerance"), [(np.float32, 1e-5), (np.float64, 1e-13)])
@pytest.mark.parametrize("rows", [0, 1, 17, 1000, 5003])
def test_evaluate_agrees_with_numpy(precision, tolerance, rows):
    X = np.random.default_rng(0).uniform(1, 2, (rows, 3)).astype(precision)
    a, b, c = X.T.astype(float)
    expected = {
        "2.5*x0*sin(x1)": 2.5 * a * np.sin(b),
        "x0**3/sqrt(x1 + x2)": a**3 / np.sqrt(b + c),
        "-x0**2 - exp(-x1)**x2": -(a**2) - np.exp(-b) ** c,
        "max(x0, x1)*pi": np.maximum(a, b) * np.pi,
        "x2": c,
        "3/2": np.full(rows, 1.5),
    }
    values = evaluate([Expression.parse(text, NAMES) for text in expected], X, n_jobs=2)
    assert values.dtype == precision
    np.testing.assert_allclose(values, list(expected.values()), rtol=tolerance)


@pytest.mark.parametrize("precision", [np.float32, np.float64])
@pytest.mark.parametrize("rows", [1, 100, 129, 700])
def test_arithmetic_is_numpys_to_the_last_bit(precision, rows):
    random = np.random.default_rng(rows)

    def draw(depth):
        if depth == 0:
            return random.choice(["a", "b", "a**2", "sqrt(b)"])
        left, right = random.permutation([draw(depth - 1), random.choice([draw(depth // 2), "3"])])
        return f"({left} {random.choice(list('+-*/'))} {right})"

    table = random.uniform(1, 3, (rows, 2)).astype(precision)
    texts = [draw(4) for _ in range(60)]
    with np.errstate(all="ignore"):
        names = {"a": table[:, 0], "b": table[:, 1], "sqrt": np.sqrt}
        expected = [eval(text, names) for text in texts]
    values = evaluate([Expression.parse(text, ["a", "b"]) for text in texts], table)
    np.testing.assert_array_equal(values, expected)


def test_evaluate_takes_any_layout(X):
    formulas = [Expression.parse("x0 - x1/x2", NAMES)]
    for table in (np.asfortranarray(X), X[::-3], X[:, ::-1], X.astype(int), X.tolist()):
        a, b, c = np.asarray(table).T
        np.testing.assert_allclose(evaluate(formulas, table)[0], a - b / c, atol=1e-14)


def test_a_domain_error_is_nan():
    formulas = [Expression.parse(text, ["x"]) for text in ("log(x)", "sqrt(x)", "asin(x)")]
    assert np.isnan(evaluate(formulas, [[-2.0]])).all()


@pytest.mark.parametrize("name", _core.ARITY)
def test_sympy_computes_what_the_engine_does(name):
    symbols = {"add": "x + y", "sub": "x - y", "mul": "x*y", "div": "x/y", "pow": "y**x"}
    call = f"{name}(x, y)" if _core.ARITY[name] == 2 else f"{name}(x)"
    formula = Expression.parse((symbols | {"neg": "-x"}).get(name, call), ["x", "y"])
    positive = dict.fromkeys(["log", "log2", "log10", "sqrt"], (0.3, 0.7)) | {"acosh": (1.3, 7)}
    for x in positive.get(name, (-0.3, 0.7)):
        exported = to_sympy(formula).subs({"x": x, "y": 0.5})
        assert evaluate([formula], [[x, 0.5]])[0, 0] == pytest.approx(float(exported), rel=1e-14)


def test_sympy_keeps_exact_numbers_exact_and_fitted_ones_whole():
    formula = to_sympy(Expression.parse("x**(3/2)/(4*pi) + 0.30000000000000004", ["x"]))
    (fitted,) = formula.atoms(sympy.Float)
    assert float(fitted) == 0.1 + 0.2
    assert formula - fitted == sympy.Symbol("x") ** sympy.Rational(3, 2) / (4 * sympy.pi)


def test_sympy_equals_what_a_user_writes():
    x, y = sympy.symbols("x y")
    formula = Expression.parse("y*x**2/(4*pi*sqrt(1 - y/x)) - 2*sin(x - y) + 1", ["x", "y"])
    root = sympy.sqrt(1 - y / x)
    assert to_sympy(formula) == y * x**2 / (4 * sympy.pi * root) - 2 * sympy.sin(x - y) + 1


def test_sympy_imports_nothing_on_first_use():
    script = """
import sys
from symcore.export.to_sympy import Expression, to_sympy
before = set(sys.modules)
to_sympy(Expression.parse("2.5*(x + 1)*exp(-x**2/2)/sqrt(2*pi) - sin(x - 0.3)", ["x"]))
print(set(sys.modules) - before)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@given(st.text())
def test_any_name_survives_printing_and_export(name):
    quoted = "`" + name.replace("`", "``") + "`"
    formula = Expression.parse(f"2*{quoted}", [name])
    assert Expression.parse(str(formula), [name]) == formula
    assert pickle.loads(pickle.dumps(formula)) == formula
    assert to_sympy(formula) == 2 * sympy.Symbol(name)


def test_latex_sets_letters_as_maths_and_words_as_text():
    formula = Expression.parse("Tabs*theta*x1", ["Tabs", "theta", "x1"])
    assert to_latex(formula) == r"\text{Tabs} \theta x_{1}"


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("x0 - (x1 + 2.5)*3", r"x_{0} - \left(x_{1} + 2.5\right) \cdot 3"),
        ("(-x0)**(3/2)/(4*pi)", r"\frac{\left(-x_{0}\right)^{3/2}}{4 \pi}"),
        (
            "cbrt(abs(x0))*asin(1.5e-7)",
            r"\sqrt[3]{\left|x_{0}\right|} \arcsin{\left(1.5 \cdot 10^{-7}\right)}",
        ),
        ("max(x0, 2e6)", r"\max{\left(x_{0}, 2 \cdot 10^{6}\right)}"),
    ],
)
def test_latex_follows_the_printed_formula(text, latex):
    assert to_latex(Expression.parse(text, NAMES)) == latex


def test_latex_escapes_names():
    formula = Expression.parse(r"`\input{50%}`", [r"\input{50%}"])
    assert to_latex(formula) == r"\text{\textbackslash{}input\{50\%\}}"
    assert to_latex(Expression.parse("Δλ", ["Δλ"])) == (
        r"\text{\ensuremath{\Delta}\ensuremath{\lambda}}"
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x0 + y", "'y'"),
        ("frobnicate(x0)", "frobnicate"),
        ("(x0", r"\)"),
    ],
)
def test_parse_names_what_is_wrong(text, cause):
    with pytest.raises(ValueError, match=cause):
        Expression.parse(text, NAMES)


def nested(function, depth):
    return f"{function}(" * depth + "x0" + ")" * depth


@pytest.mark.parametrize(
    ("text", "operators", "limit"),
    [
        ("+".join(["x0"] * 100_000), [], "1000 nodes"),
        (nested("", 100_000), [], "100"),
        (nested("sin", 100), [], "100"),
        ("-" * 60 + "x0", [], "100"),  # which is printed with brackets
        ("x0**" * 100_000 + "2", [], "100"),
        (nested("f", 60), ["f(u) = u*u"], "10000 nodes"),
        (nested("f", 99), ["f(u) = u" + " + 1" * 490], "10000 nodes"),
        ("f(x0)", [f"f(x0) = {nested('sin', 100)}"], "100"),
    ],
    ids=range(8),
)
@pytest.mark.parametrize("use", ["parse", "guess", "template"])
def test_a_formula_past_a_limit_is_refused(X, use, text, operators, limit):
    model = quick(unary_operators=operators, max_evals=1000)
    read = {
        "parse": lambda: Expression.parse(text, NAMES, operators),
        "guess": lambda: model.set_params(guesses=[text]).fit(X, X[:, 0]),
        "template": lambda: model.set_params(template=text).fit(X, X[:, 0]),
    }
    with pytest.raises(ValueError, match=f"limit of {limit}$"):
        read[use]()


@pytest.mark.parametrize(
    "text", [nested("1 + 2*cbrt", 99), "-" * 50 + "x0", "+".join(["x0"] * 500)]
)
def test_a_formula_at_a_limit_is_printed_and_read_back(text):
    formula = Expression.parse(text, NAMES)
    assert Expression.parse(str(formula), NAMES) == formula
    assert to_latex(formula).count("x_{0}") == text.count("x0")


@pytest.mark.parametrize("text", [nested("cbrt", 40), nested("deep", 20)], ids=["wide", "deep"])
def test_a_formula_that_sympy_cannot_hold_is_refused(text):
    formula = Expression.parse(f"max(1, {text})", NAMES, [f"deep(x0) = {nested('sin', 90)}"])
    with pytest.raises(ValueError, match="limit of"):
        to_sympy(formula)


def test_the_largest_number_is_not_rounded_to_infinity():
    assert float(Expression.parse("1.7e308", []).format(1)) == 1.7e308


@pytest.mark.parametrize(
    ("template", "operators", "cause"),
    [
        ("f(x0) + g(f)", [], "'f' is a function"),
        (f"f({', '.join(f'a{k}' for k in range(20_000))})", [], "limit of 1000 nodes"),
        ("g(x0, x1)", ["g(u, u) = u"], "both operands are named 'u'"),
    ],
    ids=range(3),
)
def test_a_template_that_cannot_be_filled_is_refused(template, operators, cause):
    with pytest.raises(ValueError, match=cause):
        _core.parse_template(template, NAMES, operators)


def test_repair_drops_a_variable_that_follows_a_whole_formula():
    assert _core.repair(["pi", "x0^2"], 1) == ["pi"]


def test_evaluate_refuses_a_table_of_the_wrong_width(X):
    with pytest.raises(ValueError, match="2 columns, but the formula has 3"):
        evaluate([Expression.parse("x2", NAMES)], X[:, :2])
