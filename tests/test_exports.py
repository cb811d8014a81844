import base64
import re
import runpy
from html.parser import HTMLParser
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import torch
from conftest import gaussian, quick
from matplotlib.figure import Figure

AGREEMENT = runpy.run_path(str(Path(__file__).parents[1] / "bench" / "agreement.py"))
NAMES = ["lambda", 'a "b" */ \\', "<script>$x^{$\n# coding: rot13"]
FORMULAS = [
    "a*exp(-x0/x1) - (x2 - b)/(1 + x0)**2 - -x1",
    "a*sin(x0) + cos(x1)*tan(x2/3) + tanh(b*x0) + sinh(x1) - cosh(x2)/pi",
    "a*asin(x0/4) + acos(x1/4)*atan(x2) + erf(x0 - b) + log(x1)*sqrt(x2)",
    "a*cbrt(x0 - 2) + abs(x1 - b) + min(x0, x1) - max(x1, x2)**(3/2) + twice(x0 - x1)",
    "a*log10(x0) + log2(x1)*log1p(x2) + expm1(b*x0) + erfc(x1 - 2)",
    "a*asinh(x0 - b) + acosh(x1)*atanh(x2/4) + sign(x0 - 2)",
    "a + b**2*x0",
]


@pytest.fixture
def frame(X):
    return pd.DataFrame(X, columns=NAMES)


@pytest.fixture(params=FORMULAS)
def model(request, frame, noisy):
    """Between them, the formulas have every operator."""
    template = re.sub(r"x(\d)", lambda found: f"`{NAMES[int(found[1])]}`", request.param)
    return quick(template=template, unary_operators=["twice(u) = 2.0*u"]).fit(frame, noisy)


def assert_exports_give(expected, model, X, folder):
    found = AGREEMENT["gaps"](AGREEMENT["exports"](model, None, folder), X, expected)
    assert max(found.values()) < AGREEMENT["TOLERANCE"], found


def test_each_export_computes_what_predict_does(tmp_path, model, X):
    assert_exports_give(model.predict(X), model, X, tmp_path)


def test_exports_and_the_listed_loss_agree_on_random_fitted_formulas(tmp_path):
    for each in islice(AGREEMENT["check_formulas"](tmp_path), 15):
        assert max(*each.fitted.values(), *each.unseen.values()) < AGREEMENT["TOLERANCE"], each


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("x0**2", [64, 1, 0, 0, 729]),
        ("x0**3", [-512, -1, 0, 0, 19683]),
        ("cbrt(x0)", [-2, -1, 0, 0, 3]),
        ("x0**(1/3)", [np.nan, np.nan, 0, 0, 3]),
        ("sqrt(x0)**2", [np.nan, np.nan, 0, 0, 27]),
        ("(x0**2)**(1/2)", [8, 1, 0, 0, 27]),
        ("exp(x0*(x0 + 8) - 945.0)", [0, 0, 0, 0, 1]),
    ],
)
def test_signs_and_zeros_mean_the_same_in_each_export(tmp_path, template, expected):
    model = quick(template=f"a*{template}", constants={"a": {"fixed": 1}})
    model.fit([[1.0], [2.0], [3.0]], [1, 2, 3])
    X = np.array([[-8], [-1], [-0.0], [0], [27]])
    np.testing.assert_allclose(model.predict(X), expected)
    assert_exports_give(np.array(expected, float), model, X, tmp_path)


def test_source_compiles_however_deep_own_operators_go(X):
    definition = "deep(u) = " + "sin(" * 90 + "u" + ")" * 90
    model = quick(template="a*deep(deep(deep(x0)))", unary_operators=[definition]).fit(X, X[:, 0])
    names = {}
    exec(model.source("python"), names)
    np.testing.assert_allclose(names["formula"](X), model.predict(X))


def test_the_torch_module_can_be_trained(X):
    module = quick(template="a*x0**b").fit(X, 2 * X[:, 0] ** 1.5).pytorch()
    inputs = torch.tensor(X)
    optimizer = torch.optim.LBFGS(module.parameters(), max_iter=100, line_search_fn="strong_wolfe")

    def loss():
        optimizer.zero_grad()
        error = (module(inputs) - 3 * inputs[:, 0] ** 1.2).square().mean()
        error.backward()
        return error.detach()

    optimizer.step(loss)
    assert dict(zip(module.names, module.constants.tolist(), strict=True)) == pytest.approx(
        {"a": 3, "b": 1.2}, rel=1e-3
    )


def test_latex_has_the_digits_that_are_asked_for_or_that_the_errors_allow(X):
    model = quick().fit(X, 6.6261e-34 * X[:, 0] * (1 + gaussian(0.01)))
    assert re.fullmatch(r"6\.6\d\d \\cdot 10\^\{-34\} x_\{0\}", model.latex())
    assert model.latex(precision=2) == r"6.6 \cdot 10^{-34} x_{0}"
    assert model.latex_table().count("$y = ") == len(model.equations_)


def test_the_report_stands_alone_and_keeps_names_as_text(tmp_path, model, frame, noisy):
    model.report(tmp_path / "report.html", frame, noisy)
    page = (tmp_path / "report.html").read_text("utf-8")
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(page + model._repr_html_())

    assert not {"script", "link", "a"} & {tag for tag, _ in tags}
    images = [
        each["src"].removeprefix("data:image/svg+xml;base64,") for tag, each in tags if tag == "img"
    ]
    assert [ElementTree.fromstring(base64.b64decode(each)).tag[-3:] for each in images] == [
        "svg"
    ] * 3
    for formula in re.findall("<math.*?</math>", page, re.DOTALL):
        for node in ElementTree.fromstring(formula).iter():
            assert node.tag not in ("mfrac", "msup", "msub", "mroot") or len(node) == 2


def test_plot_draws_on_the_axes_that_it_is_given(X):
    y = 2.87 * X[:, 0] ** 2 + gaussian(0.1)
    model = quick().fit(X, y)
    front, fit, residuals = Figure().subplots(3)
    assert model.plot(ax=front) is front
    assert front.lines[0].get_xdata().tolist() == model.equations_.complexity.tolist()
    across, curve = model.plot(X, y, ax=fit).lines[1].get_data()
    np.testing.assert_allclose(curve, 2.87 * across**2, rtol=0.01)
    points = model.plot(X, y, kind="residuals", ax=residuals).lines[0]
    np.testing.assert_allclose(points.get_ydata(), y - model.predict(X))
